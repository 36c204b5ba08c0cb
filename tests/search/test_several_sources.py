"""A library on two disks, with dates and places."""

import json
import shutil
from pathlib import Path

import pytest
from search.patterns import write_rows
from tiny import draw_collection

from semalign import Searcher
from semalign.index.folder import index_folder
from semalign.search.editing import edit

PHONE, CAMERA = Path("phone/DCIM"), Path("camera/DCIM")
BOTH = "--in", PHONE, "--in", CAMERA


@pytest.fixture
def ask(tmp_path, monkeypatch, run, tiny_model):
    """Each disk has 000.png to 011.png, of which 002.png is the red bar."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path / "home"))
    for disk, start, year, city in ((PHONE, 0, 2019, "Lisbon"), (CAMERA, 12, 2021, "Leeds")):
        rows = []
        for number, one in enumerate(draw_collection(disk, 12, start=start)):
            name = one.path.rename(disk / f"{number:03}.png").name
            rows.append({"image": name, "date": f"{year}-{number + 1:02}-01", "city": city})
        write_rows(disk / "manifest.csv", rows)
    return lambda *arguments: json.loads(run(*arguments, "--encoder", tiny_model, "--json").out)


def ids(found):
    return [one["id"] for one in found]


def test_equal_ids_in_two_sources_do_not_clash(ask):
    found = ask("search", "a red bar", *BOTH, "-k", 2)
    assert sorted(ids(found)) == ["camera/DCIM:002.png", "phone/DCIM:002.png"]
    files = {str(disk.resolve() / "002.png") for disk in (PHONE, CAMERA)}
    assert {one["image"] for one in found} == files
    alike = ask("search", "--like", "phone/DCIM:002.png", *BOTH, "-k", 1)
    assert ids(alike) == ["camera/DCIM:002.png"]
    assert len(ask("search", "--where", "source=camera/DCIM", *BOTH, "-k", 99)) == 12


@pytest.mark.parametrize("other", ["phone/../phone/DCIM", "phone"])
def test_a_source_that_another_holds_counts_once(ask, other):
    assert len(ask("search", "red", "--in", PHONE, "--in", other, "-k", 99)) == 12


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_an_unplugged_source_loses_nothing(ask, run, leaves_mount_point):
    ask("search", "red", *BOTH)
    CAMERA.rename("away")
    if leaves_mount_point:
        CAMERA.mkdir()
        (CAMERA / ".DS_Store").touch()
    found = ask("search", "a red bar", *BOTH, "-k", 2)
    assert {one["id"]: one["offline"] for one in found} == {
        "camera/DCIM:002.png": True,
        "phone/DCIM:002.png": False,
    }
    index = Searcher(index_folder(PHONE), index_folder(CAMERA)).index
    edit(index, "tab", ["camera/DCIM:005.png", "phone/DCIM:006.png"], "add", "mine")
    assert ask("index", CAMERA)["removed"] == 0

    shutil.move("away", "elsewhere")
    run("store", "--empty")
    counts = json.loads(run("index", "elsewhere", "--json").out)  # It keeps its encoder, too.
    assert (counts["unchanged"], counts["encoded"]) == (12, 0)
    labelled = ask("search", "--where", "label=mine", "--in", PHONE, "--in", "elsewhere")
    assert ids(labelled) == ["DCIM:006.png", "elsewhere:005.png"]


def test_sources_with_different_encoders_are_refused(ask, run, tiny_model):
    ask("index", PHONE)
    run("index", CAMERA, "--encoder", shutil.copytree(tiny_model, "other"))
    assert "different encoders" in run("search", "red", *BOTH, status=1).err


def test_matches_are_ordered_by_date(ask):
    newest = ask("search", "Lisbon", *BOTH, "--sort", "newest", "--matches")
    assert ids(newest) == [f"phone/DCIM:{number:03}.png" for number in reversed(range(12))]
    assert {one["reason"] for one in newest} == {"place"}
    assert ids(ask("search", *BOTH, "--sort", "oldest", "-k", 1)) == ["phone/DCIM:000.png"]


def test_a_typed_place_and_date_filter_and_the_command_says_so(ask, run):
    ask("search", "red", *BOTH)
    printed = run("search", "red bar Leeds spring 2021", *BOTH, "--json")
    assert ids(json.loads(printed.out))[0] == "camera/DCIM:002.png"
    assert len(json.loads(printed.out)) == 3
    assert 'city="Leeds"' in printed.err
    assert "date=2021-03..2021-05" in printed.err
