"""Edits follow their picture, and no other."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from edits.library import captions, invoice, label, labels, photo, retag
from PIL import Image, ImageDraw, ImageEnhance

from semalign.core.digests import file_digest
from semalign.core.errors import InputError
from semalign.index.edit_log import EditLog
from semalign.index.folder import index_folder
from semalign.index.index import Index
from semalign.search import editing


def move(old, new):
    Path(new).parent.mkdir(parents=True, exist_ok=True)
    Path(old).rename(new)


def waiting(index):
    return [(edit.id, edit.labels) for edit in editing.waiting_edits(index)]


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


@pytest.mark.parametrize("rewrite", [retag, save_again])
def test_a_picture_is_renamed_and_rewritten_between_two_scans(scan, rewrite):
    photo("photos/a.jpg", 1)
    photo("photos/other.jpg", 13)
    label(scan(), ["a.jpg"], "cat")
    move("photos/a.jpg", "photos/b.jpg")
    photo("photos/a.jpg", 25)
    rewrite("photos/b.jpg")
    assert labels(scan()) == {"b.jpg": "cat"}


@pytest.mark.parametrize("rewrite", [retag, save_again])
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


@pytest.mark.parametrize("damage", [b"", b"not a database" * 100, None])
def test_a_damaged_log_stops_a_search_and_offers_its_backup(scan, run, damage):
    photo("photos/a.jpg", 1)
    label(scan(), ["a.jpg"], "cat")
    label(scan(), ["a.jpg"], "pet")
    assert "not damaged" in run("edits", "restore", status=1).err
    path = EditLog().path
    path.unlink()
    if damage is not None:
        path.write_bytes(damage)
    assert "`semalign edits restore`" in run("search", "red", "--in", "photos", status=1).err
    assert "Restored 2 steps" in run("edits", "restore").out
    assert labels(scan()) == {"a.jpg": "cat|pet"}
    kept = [file.read_bytes() for file in path.parent.glob("edits.damaged-*")]
    assert kept == ([] if damage is None else [damage])


def test_a_read_only_log_is_read_and_an_edit_says_what_to_do(scan, monkeypatch):
    photo("photos/a.jpg", 1)
    label(scan(), ["a.jpg"], "cat")
    move("photos/a.jpg", "photos/b.jpg")
    connect = sqlite3.connect

    def read_only(path, **options):  # Permissions do not bind an administrator.
        if path == EditLog().path:
            return connect(f"{path.as_uri()}?mode=ro", uri=True)
        return connect(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", read_only)
        index = scan()
        assert labels(index) == {"b.jpg": "cat"}
        with pytest.raises(InputError, match="may write to that file"):
            label(index, ["b.jpg"], "pet")
    label(index, ["b.jpg"], "pet")
    assert labels(scan()) == {"b.jpg": "cat|pet"}


def test_a_newer_log_is_refused(scan):
    photo("photos/a.jpg", 1)
    label(scan(), ["a.jpg"], "cat")
    with closing(sqlite3.connect(EditLog().path)) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match="upgrade semalign"):
        scan()


FORMAT_1 = """
CREATE TABLE steps (
    step INTEGER PRIMARY KEY, source TEXT, tab TEXT, undoes INTEGER,
    time TEXT DEFAULT CURRENT_TIMESTAMP);
CREATE TABLE changes (step INTEGER, subject INTEGER, kind TEXT, value TEXT, old TEXT);
CREATE TABLE places (
    subject INTEGER, source TEXT, id TEXT, path TEXT, digest TEXT, PRIMARY KEY (subject, source));
CREATE INDEX places_by_id ON places (source, id);
CREATE VIEW standing AS SELECT * FROM steps
    WHERE undoes IS NULL AND step NOT IN (SELECT undoes FROM steps WHERE undoes IS NOT NULL);
PRAGMA user_version = 1;
INSERT INTO steps (source, tab, undoes) VALUES
    ('{source}', 'tab', NULL), ('{source}', 'tab', NULL), ('{source}', 'tab', NULL),
    ('{source}', 'tab', 3);
INSERT INTO changes VALUES (1, 1, 'accept', 'cat', ''), (1, 1, 'reject', 'dog', ''),
    (2, 1, 'caption', 'Mango', ''), (3, 1, 'add', 'undone', '');
INSERT INTO places VALUES (1, '{source}', 'é.jpg', '{source}/é.jpg', '{digest}'),
    (2, '{source}', 'a.jpg', '{source}/a.jpg', '{digest}');
"""


def test_a_log_of_format_1_opens_whole_and_learns_its_pictures_pixels(scan):
    photo("photos/a.jpg", 1)
    path = photo("photos/é.jpg", 1)
    with closing(sqlite3.connect(EditLog().path)) as database:
        database.executescript(
            FORMAT_1.format(source=path.parent.resolve(), digest=file_digest(path))
        )
    index = scan()
    assert (labels(index), captions(index)) == ({"é.jpg": "cat"}, {"é.jpg": ("Mango",)})
    assert editing.rejected_labels(index) == [(index.catalogue.row("é.jpg"), "dog")]
    assert EditLog().backup.exists()
    retag(path)
    move(path, "photos/b.jpg")
    assert editing.undo(scan(), "tab").ids == ["b.jpg"]
    assert (labels(scan()), captions(scan())) == ({"b.jpg": "cat"}, {})


class Shuffler:
    """Does to files what users do, and knows which file should have which labels."""

    NAMES = tuple(f"photos/{folder}{n}.jpg" for folder in ("", "a/", "b/") for n in range(4))

    def __init__(self, seed):
        self.random = Random(seed)
        self.files = {}  # By path: the picture's number, and the file's labels.
        self.made = 0
        self.has_copies = set()
        self.touched = set()

    def act(self):
        action = self.random.choice(["new", "move", "swap", "copy", "retag", "leave", "return"])
        place = "away/" if action == "return" else "photos/"
        paths = [path for path in self.files if path.startswith(place) and self.may_touch(path)]
        free = [name for name in self.NAMES if name not in self.files]
        if not free:
            return
        new = self.random.choice(free)
        self.made += 1
        if action == "new" or len(paths) < (2 if action == "swap" else 1):
            photo(new, self.made, side=64)
            self.files[new] = (self.made, set())
            return
        path = self.random.choice(paths)
        picture = self.files[path][0]
        if action == "copy" and picture not in self.touched:
            Path(new).parent.mkdir(exist_ok=True)
            shutil.copy(path, new)
            self.files[new] = (picture, set())
            self.has_copies.add(picture)
        elif action == "retag":
            retag(path, f"tag {self.made}")
        elif action == "swap":
            other = self.random.choice(paths)
            if self.files[other][0] != picture:
                self.touched.add(self.files[other][0])
                for old, name in [(path, "spare"), (other, path), ("spare", other)]:
                    self.move(old, name)
        elif action == "leave" and not self.is_away(picture):
            self.move(path, f"away/{self.made}.jpg")
        elif action in ("move", "return"):
            self.move(path, new)
        self.touched.add(picture)

    def may_touch(self, path):
        """Nothing can tell equal files apart if several change between two scans."""
        picture = self.files[path][0]
        return not (picture in self.has_copies and picture in self.touched)

    def is_away(self, picture):
        return any(self.files[path][0] == picture for path in self.files if path[:4] == "away")

    def move(self, old, new):
        move(old, new)
        self.files[new] = self.files.pop(old)

    def expected(self, place):
        return {
            path.removeprefix(place): "|".join(sorted(names))
            for path, (_, names) in self.files.items()
            if names and path.startswith(place)
        }


@pytest.mark.parametrize("seed", range(4))
def test_no_edit_strays_or_is_lost_under_random_changes(scan, seed):
    photo("photos/stays.jpg", 0)
    user = Shuffler(seed)
    for number in range(30):
        user.touched.clear()
        for _ in range(4):
            user.act()
        index = scan()
        assert labels(index) == user.expected("photos/")
        away = sorted("|".join(names) for _, names in waiting(index))
        assert away == sorted(user.expected("away/").values())
        present = [path for path in user.files if path.startswith("photos/")]
        for path in user.random.sample(present, min(len(present), 1)):
            label(index, [path.removeprefix("photos/")], f"label {number:02}")
            user.files[path][1].add(f"label {number:02}")
