import hashlib
import sqlite3
from pathlib import Path

import pytest

from semalign.core.errors import InputError
from semalign.index.edits import ACCEPTED, Change, Edits
from semalign.sources.items import Item


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    """Files a, b and twin, of which the last is a copy of the first."""
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for name, content in {"a": "1", "b": "2", "twin": "1"}.items():
        Path("photos", name).write_text(content)


def items(folder="photos"):
    files = {str(p.relative_to(folder)): p for p in sorted(Path(folder).rglob("*")) if p.is_file()}
    return {
        name: Item(
            name,
            path=str(path),
            digest=hashlib.sha256(path.read_bytes()).hexdigest(),
            captions=("first", "second"),
            labels=("old",),
        )
        for name, path in files.items()
    }


def edited(folder="photos"):
    edits = Edits(Path(folder))
    keys = edits.keys()
    return edits.overlay(item for item in items(folder).values() if {item.id, item.digest} & keys)


def record(name, *change, tab="one"):
    item = items()[name]
    twins = [other for other in items().values() if other.digest == item.digest]
    Edits(Path("photos")).record(tab, [(item, Change(*change))], twins)


def test_reading_creates_no_file():
    assert (Edits(Path("photos")).version, edited()) == (0, {})
    assert not Path("home").exists()


def test_changes_apply_in_order_and_an_accepted_suggestion_is_marked():
    for change in [("add", "cat"), ("accept", "pet"), ("remove", "old"), ("reject", "dog")]:
        record("b", *change)
    record("b", "caption", "new", "first")
    record("b", "caption", "", "second")
    record("b", "caption", "added")
    item = edited()["b"]
    assert (item.labels, item.captions) == (("cat", "pet"), ("new", "added"))
    assert item.columns == {ACCEPTED: "pet"}
    assert Edits(Path("photos")).rejected() == {("b", "old"), ("b", "dog")}
    record("b", "remove", "pet")
    assert edited()["b"].columns == {}


def test_a_tab_undoes_only_its_own_steps():
    edits = Edits(Path("photos"))
    record("b", "add", "cat")
    record("b", "add", "pet")
    record("b", "add", "pet", tab="two")
    before = edits.version
    assert [edits.undo("one") for _ in range(3)] == [True, True, False]
    assert edited()["b"].labels == ("old", "pet")
    assert edits.version > before


def test_later_steps_name_their_items_unless_another_source_has_had_one():
    edits = Edits(Path("photos"))
    record("a", "add", "cat")
    record("b", "add", "cat", tab="two")
    assert (edits.touched(0), edits.touched(1), edits.touched(2)) == ({"a", "b"}, {"b"}, set())
    edits.undo("one")
    assert edits.touched(2) == {"a"}
    Edits(Path()).record("one", [(items()["b"], Change("add", "dog"))])
    assert edits.touched(2) == set()


def test_edits_follow_a_picture_that_is_saved_anew_and_then_renamed():
    record("b", "add", "cat")
    Path("photos/b").write_text("retouched")
    assert list(edited()) == ["b"]
    Path("photos/b").rename("photos/c")
    Path("photos/b").write_text("another")
    assert list(edited()) == ["c"]


def test_identical_files_keep_their_own_edits_even_when_their_folder_moves():
    record("twin", "add", "delete")
    assert list(edited()) == ["twin"]
    Path("photos").rename("moved")
    assert list(edited("moved")) == ["twin"]
    Path("moved/twin").unlink()
    assert edited("moved") == {}


def test_a_folder_around_the_source_shows_its_edits_and_a_copy_of_it_does_not():
    record("b", "add", "cat")
    Path("copy").mkdir()
    Path("copy/b").write_text("2")
    assert edited("copy") == {}
    assert list(edited(".")) == ["photos/b"]


def test_a_lone_texts_edits_stay_with_it():
    edits, text = Edits(Path("photos")), Item("7", captions=("words",))
    edits.record("one", [(text, Change("caption", "other words", "words"))])
    edits.record("one", [(edits.overlay([text])["7"], Change("add", "cat"))])
    assert edits.overlay([text]) == {"7": Item("7", captions=("other words",), labels=("cat",))}
    assert Edits(Path("elsewhere")).overlay([text]) == {}


def test_a_newer_or_damaged_file_is_refused_and_kept():
    record("b", "add", "cat")
    path = Edits(Path("photos")).path
    sqlite3.connect(path).execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(InputError, match="upgrade semalign"):
        edited()
    path.write_text("not a database")
    with pytest.raises(InputError, match=r"edits\.sqlite"):
        record("b", "add", "cat")
    assert path.read_text() == "not a database"
