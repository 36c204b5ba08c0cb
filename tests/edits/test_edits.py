"""Edits follow their picture, and no other."""

import json
import os
import shutil
from pathlib import Path

import pytest
from edits.library import captions, invoice, label, labels, move, photo, retag, waiting
from PIL import Image, ImageDraw, ImageEnhance

from semalign.index.edit_log import EditLog
from semalign.index.folder import index_folder
from semalign.index.index import Index
from semalign.search import editing


def test_reading_creates_no_log(scan):
    photo("photos/a.jpg", 1)
    assert editing.history(scan(), "tab") == (None, None)
    assert not EditLog().exists()


def test_another_card_with_the_same_names_gets_no_labels(scan, run, caplog):
    names = [f"IMG_{number}.jpg" for number in range(3)]
    for number, name in enumerate(names):
        photo(f"photos/{name}", number)
    label(scan(), names, "cat")
    move("photos", "away")
    for number, name in enumerate(names):
        photo(f"photos/{name}", 12 + number)
    assert labels(scan()) == {}
    assert "3 edits wait" in caplog.text
    listed = json.loads(run("edits", "waiting", "--in", "photos", "--json").out)
    assert [(edit["id"], edit["labels"]) for edit in listed] == [(name, ["cat"]) for name in names]
    assert "IMG_2.jpg\tcat\n" in run("edits", "waiting", "--in", "photos").out

    for name in names:
        move(f"away/{name}", f"photos/back-{name}")
    assert labels(scan()) == {f"back-{name}": "cat" for name in names}
    assert waiting(scan()) == []


def test_waiting_edits_can_be_forgotten(scan, run):
    photo("photos/a.jpg", 1)
    photo("photos/b.jpg", 2)
    label(scan(), ["a.jpg", "b.jpg"], "cat")
    move("photos/a.jpg", "a.jpg")
    assert run("edits", "forget", "--in", "photos").out.endswith(": 1\n")
    assert (waiting(scan()), labels(scan())) == ([], {"b.jpg": "cat"})


@pytest.mark.parametrize("order", [("card", "day1"), ("day1", "card")])
def test_a_moved_folder_keeps_its_labels_when_the_old_one_is_refilled(scan, order):
    photo("card/1.jpg", 1)
    label(scan("card"), ["1.jpg"], "cat")
    move("card", "day1")
    photo("card/1.jpg", 2)
    assert {name: labels(scan(name)) for name in order} == {"card": {}, "day1": {"1.jpg": "cat"}}
    assert waiting(scan("card")) == []


def save_again(path):
    with Image.open(path) as picture:
        picture.load()
    picture.save(path, quality=70)


def turn(path):
    with Image.open(path) as picture:
        turned = picture.transpose(Image.Transpose.ROTATE_90)
    turned.save(path)


@pytest.mark.parametrize("rewrite", [retag, save_again, turn])
def test_a_picture_is_renamed_and_rewritten_between_two_scans(scan, rewrite):
    photo("photos/a.jpg", 1)
    photo("photos/other.jpg", 13)
    label(scan(), ["a.jpg"], "cat")
    move("photos/a.jpg", "photos/b.jpg")
    photo("photos/a.jpg", 25)
    rewrite("photos/b.jpg")
    assert labels(scan()) == {"b.jpg": "cat"}


def darken(path):
    with Image.open(path) as picture:
        darker = ImageEnhance.Brightness(picture).enhance(0.85)
    darker.save(path)


@pytest.mark.parametrize("rewrite", [retag, save_again, darken])
def test_a_backup_does_not_take_the_label(scan, rewrite):
    photo("photos/x.jpg", 1)
    label(scan(), ["x.jpg"], "cat")
    shutil.copy("photos/x.jpg", "photos/x_original.jpg")
    rewrite("photos/x.jpg")
    assert labels(scan()) == {"x.jpg": "cat"}
    Path("photos/x.jpg").unlink()
    assert (labels(scan()), waiting(scan())) == ({}, [("x.jpg", ("cat",))])


def with_a_spot(picture):
    ImageDraw.Draw(picture).ellipse([20, 20, 28, 28], "white")
    return picture


@pytest.mark.parametrize(
    "change",
    [
        lambda picture: picture.transpose(Image.Transpose.ROTATE_90),
        lambda picture: picture.resize((100, 100)),
        lambda picture: ImageEnhance.Brightness(picture).enhance(0.85),
        with_a_spot,
    ],
    ids=["turned", "shrunk", "darker", "spot"],
)
def test_a_retouched_picture_keeps_its_edits_also_when_it_is_renamed_later(scan, change):
    path = photo("photos/a.jpg", 1)
    label(scan(), ["a.jpg"], "cat")
    with Image.open(path) as picture:
        changed = change(picture.convert("RGB"))
    changed.save(path)
    assert labels(scan()) == {"a.jpg": "cat"}
    move(path, "photos/b.jpg")
    assert labels(scan()) == {"b.jpg": "cat"}


def test_a_retouch_that_keeps_the_time_of_modification_keeps_the_edits(scan):
    path = photo("photos/a.jpg", 1)
    os.utime(path, (1e9, 1e9))
    label(scan(), ["a.jpg"], "cat")
    darken(path)
    os.utime(path, (1e9, 1e9))
    assert labels(scan()) == {"a.jpg": "cat"}


def test_the_next_shot_of_a_burst_takes_the_name_and_not_the_label(scan):
    photo("photos/1.jpg", 1)
    darken(photo("photos/2.jpg", 1))
    os.utime("photos/1.jpg", (1e9, 1e9))
    label(scan(), ["1.jpg"], "to delete")
    Path("photos/2.jpg").replace("photos/1.jpg")
    assert labels(scan()) == {}
    darken("photos/1.jpg")
    assert labels(scan()) == {}


@pytest.mark.parametrize("name", ["scan.png", "scan.jpg"])
def test_a_page_keeps_its_label_when_turned_or_shrunk_and_not_with_another_digit(scan, name):
    path = Path("photos", name)
    path.parent.mkdir()
    invoice("1,238.50").save(path)
    label(scan(), [name], "paid")
    invoice("1,238.50").rotate(180).save(path)
    assert labels(scan()) == {name: "paid"}
    invoice("1,238.50").resize((700, 980)).save(path)
    assert labels(scan()) == {name: "paid"}
    invoice("1,236.50").resize((700, 980)).save(path)
    assert (labels(scan()), waiting(scan())) == ({}, [(name, ("paid",))])


def test_a_page_from_the_same_form_gets_no_label(scan):
    Path("photos").mkdir()
    invoice("1,238.50").save("photos/scan.png")
    label(scan(), ["scan.png"], "paid")
    move("photos/scan.png", "photos/march.png")
    invoice("1,236.50").save("photos/scan.png")
    assert labels(scan()) == {"march.png": "paid"}
    Path("photos/march.png").unlink()
    invoice("1,233.50").save("photos/april.png")
    invoice("77.00", "Robert Brown and Sons").save("photos/march.png")
    assert labels(scan()) == {}


def test_a_look_alike_that_is_renumbered_gets_no_label(scan):
    Path("photos").mkdir()
    invoice("1,238.50").save("photos/1.png")
    invoice("1,236.50").save("photos/2.png")
    label(scan(), ["1.png"], "to delete")
    Path("photos/2.png").replace("photos/1.png")
    assert labels(scan()) == {}


def test_an_animation_with_the_same_first_frame_gets_no_label(scan):
    frames = [Image.open(photo(f"frames/{number}.png", number)) for number in range(3)]
    Path("photos").mkdir()
    frames[0].save("photos/a.gif", save_all=True, append_images=[frames[1]])
    label(scan(), ["a.gif"], "cat")
    frames[0].save("photos/a.gif", save_all=True, append_images=[frames[2]])
    assert labels(scan()) == {}


@pytest.mark.parametrize("marked", ["one", "two"])
def test_identical_files_keep_their_own_edits_through_a_move(scan, marked):
    for folder in ("one", "two"):
        photo(f"photos/{folder}/x.jpg", 1)
    label(scan(), [f"{marked}/x.jpg"], "to delete")
    for folder in ("one", "two"):
        move(f"photos/{folder}", f"photos/Archive/{folder}")
    assert list(labels(scan())) == [f"Archive/{marked}/x.jpg"]


@pytest.mark.parametrize("rewrite", [lambda path: None, retag, save_again])
def test_the_copy_that_is_kept_never_inherits_to_delete(scan, rewrite):
    photo("photos/spare.jpg", 1)
    rewrite(photo("photos/kept.jpg", 1))
    label(scan(), ["spare.jpg"], "to delete")
    Path("photos/spare.jpg").unlink()
    move("photos/kept.jpg", "photos/best.jpg")
    assert labels(scan()) == {}


def test_to_delete_does_not_come_back_on_the_copy_that_was_kept(scan):
    photo("photos/x.jpg", 1)
    photo("photos/x (1).jpg", 1)
    label(scan(), ["x.jpg"], "to delete")
    Path("photos/x.jpg").unlink()
    scan()
    move("photos/x (1).jpg", "photos/x.jpg")
    assert labels(scan()) == {}
    shutil.copy("photos/x.jpg", "photos/print.jpg")
    assert labels(scan()) == {}


def test_a_subfolder_keeps_its_label_through_scans_of_its_parent(scan):
    photo("photos/trip/a.jpg", 1)
    label(scan("photos/trip"), ["a.jpg"], "cat")
    assert labels(scan()) == {"trip/a.jpg": "cat"}
    move("photos/trip/a.jpg", "photos/trip/b.jpg")
    scan()
    retag("photos/trip/b.jpg")
    assert labels(scan()) == {"trip/b.jpg": "cat"}
    assert labels(scan("photos/trip")) == {"b.jpg": "cat"}


def test_a_copy_of_a_folder_and_its_moved_original_keep_their_own_labels(scan):
    photo("photos/a.jpg", 1)
    photo("photos/b.jpg", 2)
    label(scan(), ["a.jpg", "b.jpg"], "first")
    shutil.copytree("photos", "copy")
    label(scan("copy"), ["a.jpg"], "second")
    move("photos", "moved")
    assert labels(scan("copy")) == {"a.jpg": "second"}
    assert labels(scan("moved")) == {"a.jpg": "first", "b.jpg": "first"}


@pytest.mark.parametrize("mount_point", ["disk", "disk 1"])
def test_a_copy_from_an_unplugged_disk_takes_nothing_from_it(scan, mount_point):
    names = [photo(f"disk/{number}.jpg", number).name for number in range(3)]
    label(scan("disk"), names, "cat")
    photo("photos/print.jpg", 0)
    move("disk", "unplugged")
    assert waiting(scan()) == []
    move("unplugged", mount_point)
    assert list(labels(scan(mount_point))) == names
    move(f"{mount_point}/0.jpg", f"{mount_point}/best.jpg")
    assert "best.jpg" in labels(scan(mount_point))
    photo("photos/print.jpg", 5)
    assert waiting(scan()) == []


def test_an_edit_goes_to_the_indexed_picture_when_files_were_swapped(scan):
    photo("photos/a.jpg", 1)
    photo("photos/b.jpg", 2)
    index = scan()
    for old, new in [("a", "c"), ("b", "a"), ("c", "b")]:
        move(f"photos/{old}.jpg", f"photos/{new}.jpg")
    label(index, ["a.jpg"], "cat")
    assert labels(scan()) == {"b.jpg": "cat"}


def test_an_index_that_is_behind_takes_nothing_from_the_log(scan):
    photo("photos/trip/a.jpg", 1)
    label(scan(), ["trip/a.jpg"], "cat")
    move("photos/trip/a.jpg", "photos/trip/b.jpg")
    assert labels(scan("photos/trip")) == {"b.jpg": "cat"}
    before = EditLog().path.read_bytes()
    assert labels(Index.open(index_folder(Path("photos")))) == {"trip/a.jpg": "cat"}
    assert labels(scan("photos/trip")) == {"b.jpg": "cat"}
    assert EditLog().path.read_bytes() == before


def test_a_path_in_another_case_is_the_same_only_where_the_file_system_says_so(scan, monkeypatch):
    photo("Caf\u00e9/a.jpg", 1)
    label(scan("Caf\u00e9"), ["a.jpg"], "cat")
    shutil.copytree("Caf\u00e9", "caf\u00e9", dirs_exist_ok=True)
    if Path("Caf\u00e9").samefile("caf\u00e9"):
        assert labels(scan("caf\u00e9")) == {"a.jpg": "cat"}
        return
    assert labels(scan("caf\u00e9")) == {}
    shutil.copytree("Caf\u00e9", "CAFE\u0301")
    monkeypatch.setattr(Path, "samefile", lambda *paths: "caf\u00e9" not in str(paths))
    assert labels(scan("CAFE\u0301")) == {"a.jpg": "cat"}
    assert editing.undo(scan("CAFE\u0301"), "tab")


def test_a_lone_text_keeps_its_edits_when_its_row_number_changes(scan):
    photo("photos/a.jpg", 1)
    table = Path("photos/texts.csv")
    table.write_text("image,text\na.jpg,a picture\n,first words\n")
    index = scan(table)
    [name] = [name for name, texts in captions(index).items() if texts == ("first words",)]
    editing.edit(index, "tab", [name], "caption", "better words", "first words")
    label(scan(table), [name], "cat")
    table.write_text("image,text\na.jpg,a picture\n,new words\n,first words\n")
    index = scan(table)
    assert [captions(index)[name] for name in labels(index)] == [("better words",)]
