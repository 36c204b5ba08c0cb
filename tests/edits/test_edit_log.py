"""A log that is damaged, read-only, older or newer."""

import sqlite3
from contextlib import closing

import pytest
from edits.library import captions, label, labels, move, photo, retag

from semalign.core.digests import file_digest
from semalign.core.errors import InputError
from semalign.index.edit_log import EditLog
from semalign.index.folder import index_folder
from semalign.index.index import Index
from semalign.search import editing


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


def test_a_log_of_format_1_learns_the_pixels_from_an_index_that_is_behind(scan):
    path = photo("photos/é.jpg", 1)
    scan()
    with closing(sqlite3.connect(EditLog().path)) as database:
        database.executescript(
            FORMAT_1.format(source=path.parent.resolve(), digest=file_digest(path))
        )
    retag(path)
    move(path, "photos/b.jpg")
    Index.open(index_folder(path.parent))
    assert labels(scan()) == {"b.jpg": "cat"}
