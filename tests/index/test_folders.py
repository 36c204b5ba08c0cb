"""Searching a folder with no project and no trained model, under a tiny pretrained network."""

import errno
import json
import shutil
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageFile
from search.patterns import write_rows
from tiny import draw_collection

from semalign import Searcher
from semalign.core.digests import file_digest
from semalign.core.errors import InputError
from semalign.encoders.pretrained import pretrained_encoders
from semalign.index import encoder_choice
from semalign.index.folder import index_folder
from semalign.index.index import Index
from semalign.index.item_table import ItemTable
from semalign.media.thumbnails import thumbnail

PHOTOS = Path("photos")


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path / "home"))
    return draw_collection(PHOTOS, 24)


@pytest.fixture
def ask(run, tiny_model):
    return lambda *arguments: json.loads(run(*arguments, "--encoder", tiny_model, "--json").out)


def describe(drawn, *columns):
    cells = {"text": lambda one: one.caption, "label": lambda one: one.shape}
    rows = [{"image": one.path.name} | {c: cells[c](one) for c in columns} for one in drawn]
    write_rows(PHOTOS / "manifest.csv", rows)


@pytest.mark.parametrize("columns", [None, ["text"], ["label"], ["text", "label"]])
def test_any_folder_is_searched_and_trains_nothing(drawn, ask, columns):
    if columns:
        describe(drawn, *columns)
    before = sorted(PHOTOS.iterdir())
    found = ask("search", "a red bar", "--in", PHOTOS, "-k", 2)
    assert {one["id"] for one in found} == {"002.png", "014.png"}
    assert sorted(PHOTOS.iterdir()) == before
    searcher = Searcher(index_folder(PHOTOS))
    assert searcher.methods("image", "images") == ["match", "zero_shot"]
    for method in searcher.methods("image", "images"):
        assert int(searcher.search(like="002.png", method=method)[0].id[:3]) % 3 == 2
    assert searcher.search("red bar", method="zero_shot")[0].id in {"002.png", "014.png"}


def test_only_new_pictures_are_encoded(drawn, ask):
    def index(source=PHOTOS):
        counts = ask("index", source)
        return [counts[name] for name in ("pictures", "added", "removed", "encoded")]

    assert index() == [24, 24, 0, 24]
    assert index() == [24, 0, 0, 0]
    drawn[0] = drawn[0]._replace(path=drawn[0].path.rename(PHOTOS / "renamed.png"))
    assert index() == [24, 1, 1, 0]
    for columns in (["text"], ["text", "label"]):
        describe(drawn, *columns)
        assert index() == [24, 0, 0, 0]
    (PHOTOS / "manifest.csv").unlink()
    (PHOTOS / "2019").mkdir()
    drawn[1].path.rename(PHOTOS / "2019/moved.png")
    assert index() == [24, 1, 1, 0]
    assert index(shutil.copytree(PHOTOS, "copy")) == [24, 24, 0, 0]
    draw_collection(PHOTOS, 10, start=24)
    assert index() == [34, 10, 0, 10]


def test_a_table_of_a_few_captions_does_not_hide_the_other_pictures(drawn, ask):
    describe(drawn[:3], "text")
    assert ask("index", PHOTOS)["pictures"] == 24
    assert ask("index", PHOTOS / "manifest.csv")["pictures"] == 3
    assert ask("index", PHOTOS, "--no-add-unlisted")["pictures"] == 3
    assert ask("index", PHOTOS)["pictures"] == 3


def test_a_bad_file_is_skipped_and_named_each_time(drawn, ask, caplog):
    drawn[3].path.write_text("not a picture")
    for _ in range(2):
        caplog.clear()
        counts = ask("index", PHOTOS)
        assert (counts["pictures"], counts["skipped"]) == (23, 1)
        assert "003.png is not a picture" in caplog.text


def test_a_picture_with_several_captions_is_found_once(drawn, ask):
    rows = [{"file": one.path.name, "says": text} for one in drawn for text in (one.caption, "a")]
    write_rows(PHOTOS / "list.csv", rows)
    ask("index", PHOTOS / "list.csv", "--image-column", "file", "--text-column", "says")
    found = ask("search", "red", "--in", PHOTOS / "list.csv", "-k", 100)
    assert sorted(one["id"] for one in found) == [one.path.name for one in drawn]


def test_year_folders_are_a_filter_and_not_classes(drawn, ask):
    for number, one in enumerate(drawn):
        (folder := PHOTOS / str(2019 + number // 12)).mkdir(exist_ok=True)
        one.path.rename(folder / one.path.name)
    [found] = ask("search", "red bar", "--in", PHOTOS, "--where", "folder=2020", "-k", 1)
    assert (found["id"], found["label"], found["concepts"]) == ("2020/014.png", "", {})


def test_a_shrunk_copy_finds_its_original_first(drawn, ask):
    ask("index", PHOTOS)
    searcher = Searcher(index_folder(PHOTOS))
    for one in drawn:
        Image.open(one.path).resize((48, 48)).save("copy.jpg", quality=85)
        first, second = searcher.search(image="copy.jpg", k=2)
        assert first.id == one.path.name
        assert int(second.id[:3]) % 12 == int(first.id[:3]) % 12


def test_flags_add_up_and_say_when_they_are_in_the_way(drawn, ask, run):
    rows = [{"image": one.path.name, "Notes": "Leeds", "Kind": one.shape} for one in drawn]
    write_rows(PHOTOS / "manifest.csv", rows)
    ask("index", PHOTOS, "--text-column", "Notes")
    [found] = ask("search", "red bar", "--in", PHOTOS, "--label-column", "Kind", "-k", 1)
    assert (found["text"], found["label"]) == ("Leeds", "bar")
    describe(drawn, "text")
    assert "earlier flags said" in run("search", "red", "--in", PHOTOS, status=1).err


def test_a_bad_file_stops_the_run_if_asked_to(drawn, run, tiny_model):
    drawn[3].path.write_text("not a picture")
    flags = "--encoder", tiny_model, "--on-bad-item", "fail"
    assert "003.png is not a picture" in run("index", PHOTOS, *flags, status=1).err


def test_a_damaged_model_is_not_replaced_by_another(drawn, ask, run, tiny_model, monkeypatch):
    ask("index", PHOTOS)
    next(index_folder(PHOTOS).glob("encoders-*/image_encoder.npz")).write_text("damaged")
    default = str(shutil.copytree(tiny_model, "default"))
    with monkeypatch.context() as patch:
        patch.setattr(encoder_choice, "pretrained_encoders", lambda _: pretrained_encoders(default))
        assert "name the model again" in run("index", PHOTOS, status=1).err
    assert ask("index", PHOTOS)["encoded"] == 0


def test_in_may_name_an_index(drawn, ask, run):
    ask("index", PHOTOS, "--out", "index")
    assert run("search", "red bar", "--in", "index", "-k", 1, "--paths").out.endswith(".png\n")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"manifest.csv": b""}, "manifest.csv"),
        ({"manifest.csv": b"picture no.,words\n000.png,red"}, "--image-column"),
        ({"a.csv": b"image\n000.png", "b.csv": b"image\n001.png"}, "several manifests"),
        ({"000.txt": "café".encode("cp1252")}, "--encoding"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_costs_no_picture(drawn, ask, caplog, files, cause):
    for name, content in files.items():
        (PHOTOS / name).write_bytes(content)
    assert ask("index", PHOTOS)["pictures"] == len(drawn)
    assert cause in caplog.text


def test_a_trained_method_is_refused_with_the_way_to_get_it(drawn, run, tiny_model):
    arguments = "search", "red", "--in", PHOTOS, "--encoder", tiny_model, "--method", "pfar"
    assert "semalign init" in run(*arguments, status=1).err


def test_with_nothing_named_the_source_is_the_current_folder(drawn, ask, monkeypatch):
    monkeypatch.chdir(PHOTOS)
    assert {one["id"] for one in ask("search", "a red bar", "-k", 2)} == {"002.png", "014.png"}


@pytest.mark.parametrize(("is_terminal", "message"), [(False, "with --in"), (True, "[y/N]")])
def test_the_home_folder_is_not_indexed_by_a_slip(drawn, run, monkeypatch, is_terminal, message):
    monkeypatch.setattr(Path, "home", Path.cwd)
    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: is_terminal, readline=str))
    assert message in run("search", "red", status=1).err
    assert not index_folder(Path()).exists()


def test_a_new_picture_is_decoded_once_and_a_rescan_decodes_nothing(drawn, ask, monkeypatch):
    decoded = []
    load = ImageFile.ImageFile.load

    def counting_load(picture):
        if picture.tile:  # Pillow empties it when it has decoded the pixels.
            decoded.append(picture.size)
        return load(picture)

    monkeypatch.setattr(ImageFile.ImageFile, "load", counting_load)
    ask("index", PHOTOS, "--no-ocr")
    assert len(decoded) == len(drawn)
    drawn[0].path.rename(PHOTOS / "renamed.png")
    for _ in range(2):
        ask("index", PHOTOS, "--no-ocr")
    assert len(decoded) == len(drawn)


def test_regions_are_stored_and_survive_a_rename(drawn, ask):
    def regions_of(item_id):
        index = Index.read(index_folder(PHOTOS))
        return index.images.parts(np.array([index.catalogue.row(item_id)]))

    ask("index", PHOTOS)
    before = regions_of("003.png")
    assert before.counts[0] > 1
    drawn[3].path.rename(PHOTOS / "z.png")
    ask("index", PHOTOS)
    np.testing.assert_array_equal(regions_of("z.png").vectors(), before.vectors())
    np.testing.assert_array_equal(regions_of("z.png").boxes, before.boxes)


def test_thumbnails_go_with_their_pictures_unless_another_source_has_them(drawn, ask, run):
    def has_thumbnail(digest):
        with suppress(InputError):
            return bool(thumbnail(digest, "absent.png"))
        return False

    digests = [file_digest(one.path) for one in drawn]
    Path("disk").mkdir()
    shutil.copy(drawn[1].path, "disk")
    for source in (PHOTOS, "disk"):
        ask("index", source)
    for one in drawn[:2]:
        one.path.unlink()
    ask("index", PHOTOS)
    assert list(map(has_thumbnail, digests[:3])) == [False, True, True]
    Path("home/cache/mine").mkdir()
    run("store", "--empty")
    assert not has_thumbnail(digests[2])
    assert [path.name for path in Path("home/cache").glob("m*")] == ["mine"]


def test_the_users_folders_are_closed_to_other_accounts_even_old_ones(drawn, ask):
    folders = [Path("home/data"), Path("home/cache")]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o755)
    ask("index", PHOTOS)
    ask("index", PHOTOS, "--out", "mine")
    assert {folder.stat().st_mode & 0o777 for folder in [*folders, Path("mine")]} == {0o700}


def test_a_full_disk_gets_a_plain_message_and_the_old_index_answers(drawn, ask, run, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    ask("index", PHOTOS)
    draw_collection(PHOTOS, 2, start=24)
    monkeypatch.setattr(ItemTable, "save", fail)
    assert "the disk is full" in run("index", PHOTOS, status=1).err
    assert len(ask("search", "red bar", "--in", PHOTOS, "-k", 99)) == 24
