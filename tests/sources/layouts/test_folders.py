import json
import os
import sys
from itertools import permutations
from pathlib import Path

import pytest

from semalign.media.reading import facts_of
from semalign.sources.loading import list_source, load_dataset
from semalign.sources.options import SourceOptions


@pytest.mark.parametrize(
    "expected",
    [
        {"a.png": ("", ""), "b.JPG": ("", "")},
        {"a.png": ("", ""), "cat/2024/b.png": ("cat", ""), "dog/c.png": ("dog", "")},
        {"all/cat/a.png": ("cat", ""), "all/dog/b.png": ("dog", "")},
        {"Test/cat/a.png": ("cat", "test"), "train/cat/b.png": ("cat", "train")},
        {"new/a.png": ("", ""), "test/x/b.png": ("x", "test"), "train/x/c.png": ("x", "train")},
        {"bus/a.png": ("bus", ""), "train/b.png": ("train", "")},
        {"bullet_train/a.png": ("bullet_train", ""), "test tube/b.png": ("test tube", "")},
        {"seg_test/seg_test/x/a.png": ("x", "test"), "seg_train/seg_train/y/b.png": ("y", "train")},
        {"Test Set/x/a.png": ("x", "test"), "training_data/x/b.png": ("x", "train")},
        {"train2017/a.png": ("", "train"), "val2017/b.png": ("", "train")},
        {"test/images/a.png": ("", "test"), "train/images/b.png": ("", "train")},
        {"new/a.png": ("", ""), "test/b.png": ("", "test"), "train/c.png": ("", "train")},
        {"evaluation/x/a.png": ("x", "test"), "training/x/b.png": ("x", "train")},
        {"x/test/a.png": ("x", "test"), "y/train/b.png": ("y", "train")},
        {
            "test/bus/a.png": ("bus", "test"),
            "train/bus/b.png": ("bus", "train"),
            "train/train/c.png": ("train", "train"),
        },
        {"2021/a.png": ("", ""), "_unlabeled/b.png": ("", ""), "cat/c.png": ("cat", "")},
    ],
)
def test_folders_give_labels_and_splits(tmp_path, draw, expected):
    items = load_dataset(draw(tmp_path, *expected)).items
    assert {item.id: (item.label, item.split) for item in items.itertuples()} == expected


@pytest.mark.parametrize(
    "names",
    [
        ["2019", "2020", "Rome"],
        ["2020-07-14 Birthday", "20200801", "14.07.2020", "Summer 2019", "Photos from 2021"],
        ["At sea 2019", "At sea 2020"],
        ["Italy 2019", "Oslo, 7 May 2021", "Wedding"],
        ["Photos from 2020", "Oslo", "Rome"],
        ["train-00000", "train-00001"],
        ["2021/01", "2021/02"],
        ["January", "02 Feb"],
        ["00000", "00001"],
        ["shard_1", "shard_2"],
        ["100CANON", "101CANON"],
        ["Camera", "Screenshots", "Rome"],
    ],
)
def test_dates_shards_and_camera_folders_are_classes_only_if_asked(tmp_path, draw, caplog, names):
    draw(tmp_path, *(f"{name}/a.png" for name in names))
    pictures = load_dataset(tmp_path, min_class_size=1).pictures()
    assert (pictures.classes, set(pictures.items["folder"])) == ([], set(names))
    assert "not read as labels: set ingest.folder_labels" in caplog.text
    asked = load_dataset(tmp_path, min_class_size=1, folder_labels=True)
    assert set(asked.classes) == {name.rpartition("/")[2] for name in names}


@pytest.mark.parametrize(
    "names",
    [
        ["0", "1"],
        ["001", "002"],
        ["2001", "3005", "4711"],
        ["camera", "laptop"],
        ["glass", "recycled", "trash"],
        ["Audi S4 2012", "Ford GT 2006"],
        ["summer", "winter"],
    ],
)
def test_classes_may_look_a_little_like_those(tmp_path, draw, names):
    draw(tmp_path, *(f"{name}/a.png" for name in names))
    assert load_dataset(tmp_path, min_class_size=1).classes == names
    assert load_dataset(tmp_path, min_class_size=1, folder_labels=False).classes == []


def test_what_is_passed_over_is_counted_and_named(tmp_path, draw, caplog):
    draw(tmp_path, "a.png", "#recycle/b.png", "x/$Recycle.Bin/c.png")
    for name in ("1.PSD", "2.psd", "film.wav", "gone.txt", "README.md", "cost.csv", "junk.npy"):
        (tmp_path / name).write_text("month,cost\nMay,3\n")
    assert load_dataset(tmp_path).items["id"].tolist() == ["a.png"]
    assert "(2 .psd, 1 .csv, 1 .wav, 1 .npy): 1.PSD, 2.psd, cost.csv," in caplog.text
    assert "no picture's caption are passed over (1): gone.txt" in caplog.text
    assert "folders are passed over (2): #recycle/" in caplog.text


def test_links_in_a_tangle_give_each_picture_once(tmp_path, draw):
    names = [f"{name}/1.png" for name in "abcdef"]
    folder = draw(tmp_path / "in", *names, "../beside/2.png")
    for here, there in permutations("abcdef", 2):
        (folder / here / f"0{there}").symlink_to(folder / there)
    (folder / "up").symlink_to("..")
    (folder / "itself").symlink_to("itself")
    assert load_dataset(folder).items["id"].tolist() == names


def test_a_text_file_beside_a_picture_is_its_text(tmp_path, draw):
    draw(tmp_path, "a.v2.png", "b.png", "c.png")
    (tmp_path / "a.v2.txt").write_bytes("\ufeffUn\xa0cafe\u0301\r\nnoir\r\n".encode())
    (tmp_path / "b.png.txt").write_text("A boat")
    assert load_dataset(tmp_path).items["text"].tolist() == ["Un café\nnoir", "A boat", ""]


def test_system_files_are_passed_over_and_links_are_followed_once(tmp_path, draw):
    folder = draw(tmp_path / "in", "a.png", "._a.png", ".cache/b.png", "__MACOSX/a.png")
    (folder / "more").symlink_to(draw(tmp_path / "out", "c.png"))
    (folder / "loop").symlink_to(folder)
    (folder / "index.html").write_bytes(b"<p>Caf\xe9 <img src='a.png'>")
    assert load_dataset(folder).items["id"].tolist() == ["a.png", "more/c.png"]


def test_files_that_cannot_be_read_are_reported(tmp_path, draw):
    draw(tmp_path, "a.png", "b.png")
    (tmp_path / "b.txt").write_bytes(b"caf\xe9")
    (tmp_path / "c.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    text, picture = load_dataset(tmp_path, on_bad_item="skip").skipped
    assert "b.txt is not utf-8 text" in text.reason
    assert "c.HEIC is not a picture or video in a known format" in picture.reason


def rescan(folder, decided, **options):
    inventory = list_source(folder, SourceOptions(**options), decided=decided)
    collection = inventory.collection(facts_of(inventory.paths))
    labels = {Path(item.id).stem: item.labels for item in collection.items if item.labels}
    return labels, json.loads(json.dumps(collection.decided)), "\n".join(collection.notes)


def test_new_folders_do_not_become_labels_until_the_flag_says_so(tmp_path, draw):
    _, decided, _ = rescan(draw(tmp_path, "a.png"), None)
    labels, decided, notes = rescan(draw(tmp_path, "Best/b.png", "To print/c.png"), decided)
    assert labels == {}
    assert "Best, To print are not read as labels" in notes
    labels, _, _ = rescan(tmp_path, decided, folder_labels=True)
    assert labels == {"b": ("Best",), "c": ("To print",)}


def test_folders_that_are_labels_stay_so_whatever_joins_them(tmp_path, draw, put):
    expected = {"a": ("cat",), "b": ("dog",)}
    labels, decided, notes = rescan(draw(tmp_path, "all/cat/a.png", "all/dog/b.png"), None)
    assert labels == expected
    assert "read as labels; --no-folder-labels changes that" in notes
    changes = [
        lambda: draw(tmp_path / "all", "2019/c.png", "2020/d.png", "2021/e.png"),
        lambda: draw(tmp_path, "inbox/f.png"),
        lambda: (tmp_path / "all").rename(tmp_path / "Archive"),
        lambda: put({"captions.csv": "image,text\nArchive/cat/a.png,Asleep\n"}),
    ]
    for change in changes:
        change()
        labels, decided, _ = rescan(tmp_path, decided, add_unlisted=True)
        assert labels == expected
    assert rescan(tmp_path, decided, folder_labels=False)[0] == {}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_read_under_a_valid_id(tmp_path, draw, put, scan):
    latin = os.fsdecode("Noël".encode("latin-1"))
    draw(tmp_path, f"{latin}/1.png", "Noël/1.png", "Easter/1.png")
    put({f"{latin}/1.txt": "Snow", f"{latin}/stray.txt": ""})
    found = scan()
    item = found.items["Noël/1.png#2"]
    assert (item.text, item.labels, item.columns) == ("Snow", ("Noël",), {"folder": "Noël"})
    assert item.path == str(tmp_path / latin / "1.png")
    assert "Noël/stray.txt" in found.notes


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not tell cases apart")
def test_a_listed_picture_does_not_hide_one_in_another_case(tmp_path, draw, put, scan):
    put({"manifest.csv": "image,text\nIMG.jpg,Big\n"})
    assert scan(draw(tmp_path, "IMG.jpg", "img.jpg")).captions == {"IMG.jpg": "Big", "img.jpg": ""}


def test_a_faulty_row_costs_a_folders_picture_only_its_words(tmp_path, draw, put, scan):
    put({"manifest.csv": "image,text\na.png,Boats, dusk\nb.png,B\n"})
    found = scan(draw(tmp_path, "a.png", "b.png"))
    assert (found.captions, len(found.skipped)) == ({"a.png": "", "b.png": "B"}, 1)


PETS = ["cats/a.png", "cats/b.png", "cats/c.png", "dogs/d.png"]


@pytest.mark.parametrize("is_there_first", [True, False])
@pytest.mark.parametrize(
    ("name", "table", "changed"),
    [
        ("captions.csv", "image,text\ncats/a.png,Asleep\n", {}),
        ("manifest.csv", "image,text\ncats/a.png,Asleep\n", {}),
        ("captions.csv", "image,label\ncats/a.png,lion\ncats/a.png,\ncats/b.png,", {"a": "lion"}),
        ("notes.csv", "path,caption,label\ncats/a.png,,lion\ncats/b.png,Asleep,", {"a": "lion"}),
        ("manifest.csv", "image,label\ncats/a.png,lion\ncats/b.png,", {"a": "lion", "b": ""}),
        ("edited.csv", "id,image,text,label,split\nb,cats/b.png,,,\n", {"b": ""}),
    ],
)
def test_a_table_changes_only_the_labels_that_it_gives(
    tmp_path, draw, put, name, table, changed, is_there_first
):
    draw(tmp_path, *PETS)
    decided = None if is_there_first else rescan(tmp_path, None, add_unlisted=True)[1]
    put({name: table})
    labels, _, notes = rescan(tmp_path, decided, add_unlisted=True)
    expected = {"a": "cats", "b": "cats", "c": "cats", "d": "dogs"} | changed
    assert labels == {stem: (label,) for stem, label in expected.items() if label}
    said = f"the table overrules the folders' labels ({len(changed)}): cats/"
    assert (said in notes) == bool(changed)


@pytest.mark.parametrize("add_unlisted", [False, True])
def test_in_a_dataset_the_table_alone_gives_labels(tmp_path, draw, put, add_unlisted):
    put({"captions.csv": "image,label\ncats/a.png,lion\ncats/b.png,\n"})
    dataset = load_dataset(draw(tmp_path, *PETS), min_class_size=1, add_unlisted=add_unlisted)
    assert dataset.items["label"].tolist() == ["lion", "", "", ""][: 4 if add_unlisted else 2]
