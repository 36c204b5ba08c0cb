"""An Apple Photos library gives only what Photos shows."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from semalign.core.errors import InputError
from semalign.sources.options import SourceOptions
from semalign.sources.signature import signature

LIBRARY = "Mine.photoslibrary"
ASSETS = """
CREATE TABLE ZASSET (ZUUID, ZTRASHEDSTATE, ZHIDDEN);
INSERT INTO ZASSET VALUES ('A1', 0, 0), ('B1', 1, 0), ('C1', 0, 1);
"""
MASTERS = """
CREATE TABLE RKMaster (uuid, imagePath, isInTrash);
CREATE TABLE RKVersion (masterUuid, isInTrash, isHidden);
INSERT INTO RKMaster VALUES ('a', '2015/a.jpg', 0), ('b', '2015/b.jpg', 1), ('c', '2016/a.jpg', 0);
INSERT INTO RKVersion VALUES ('a', 0, 0), ('b', 1, 0), ('c', 0, 1);
"""


def write_database(path, script):
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def names(found):
    return sorted(Path(name).stem for name in found.items)


@pytest.fixture
def library(tmp_path, draw):
    folder = tmp_path / LIBRARY
    draw(folder / "originals/0", "A1.jpg", "B1.jpg", "C1.jpg", "D1.jpg")
    draw(folder / "resources/derivatives", "A1_1_105_c.jpeg", "C1_1_105_c.jpeg")
    write_database(folder / "database/Photos.sqlite", ASSETS)
    return folder


@pytest.mark.parametrize("source", [".", LIBRARY, f"{LIBRARY}/originals", f"{LIBRARY}/originals/0"])
def test_a_library_gives_the_originals_that_it_shows(tmp_path, library, scan, source):
    found = scan(tmp_path / source)
    assert names(found) == ["A1", "D1"]
    assert not any(found.labels.values())
    assert "pictures are left out (2)" in found.notes


def test_neither_a_link_nor_a_preview_shows_a_hidden_picture(tmp_path, library, scan):
    links = tmp_path / "links"
    links.mkdir()
    (links / "all").symlink_to(library / "originals")
    (links / "one.jpg").symlink_to(library / "originals/0/C1.jpg")
    assert names(scan(links)) == ["A1", "D1"]
    assert names(scan(library.rename(tmp_path / "Backup"))) == ["A1", "A1_1_105_c", "D1"]


@pytest.mark.parametrize("database", ["database/photos.db", "Database/Library.apdb"])
def test_an_older_library_hides_its_pictures_too(tmp_path, draw, scan, database):
    draw(tmp_path / LIBRARY / "Masters", "2015/a.jpg", "2015/b.jpg", "2016/a.jpg")
    write_database(tmp_path / LIBRARY / database, MASTERS)
    assert list(scan(tmp_path / LIBRARY).items) == ["Masters/2015/a.jpg"]


@pytest.mark.parametrize(
    "spoil",
    [Path.touch, Path.mkdir, lambda path: path.write_text("?"), lambda path: path.symlink_to("no")],
    ids=["empty", "folder", "damaged", "broken link"],
)
def test_a_database_that_cannot_be_read_closes_its_library(tmp_path, library, draw, scan, spoil):
    (library / "database/Photos.sqlite").unlink()
    spoil(library / "database/Photos.sqlite")
    found = scan(draw(tmp_path, "beside.jpg"))
    assert names(found) == ["beside"]
    assert "cannot tell which pictures are hidden" in str(found.skipped[0])
    for source in (library, library / "originals"):
        with pytest.raises(InputError, match="cannot tell which pictures are hidden"):
            scan(source)


def test_a_library_without_a_database_is_read_whole_until_it_has_one(tmp_path, library, scan):
    (library / "database").rename(tmp_path / "away")
    assert names(scan(library)) == ["A1", "B1", "C1", "D1"]
    before = signature(library, SourceOptions())
    (tmp_path / "away").rename(library / "database")
    assert signature(library, SourceOptions()) != before
