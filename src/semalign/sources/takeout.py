"""Google Takeout: which JSON record belongs to which picture, in any language and across parts.

A record is called `IMG_1.jpg.json`, or `IMG_1.jpg.supplemental-metadata.json` with those words
translated or cut short. The number of a second `IMG_1(1).jpg` comes last, in `IMG_1.jpg(1).json`.
"""

import mmap
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from posixpath import basename, dirname, join, splitext
from typing import Any, TypeAlias

from semalign.core.errors import InputError
from semalign.media.formats import VIDEO_SUFFIXES
from semalign.media.metadata import Metadata, distinct_names, first_caption
from semalign.media.places import Position, parse_position
from semalign.sources.tables.cells import cell_texts
from semalign.sources.text import normalised, read_document, require_small_file
from semalign.sources.tree import FileTree, is_media, suffix_of

NAME_LENGTH = 46
"""A record's name is cut to this, before its number and suffix; a picture's to one more."""

_FIELDS = {"photoTakenTime", "googlePhotosOrigin", "trashed", "inLockedFolder"}
_PRIVATE_FLAG = re.compile(rb'"(trashed|inLockedFolder)"\s*:\s*true')
_ENGLISH_BINS = ("Trash", "Bin", "Locked Folder")
_EDITED = re.compile(r"(.+)-[^\W\d_][^\d-]*?(\(\d+\))?")  # IMG_1-edited, IMG_1-ha editado(1)

_Files: TypeAlias = dict[tuple[str, str], dict[str, list[str]]]
"""JSON files by album and picture, and then by folder: an album may have one in each part."""


@dataclass(frozen=True)
class TakeoutRecord:
    """One picture's record.

    Attributes:
        name: The JSON file.
        number: The "(1)" that ends its name, or "".
        title: The name that Takeout would give its picture, normalised and without a number.
        is_private: The picture is in the bin or in the locked folder.
    """

    name: str
    number: str
    title: str
    metadata: Metadata
    is_private: bool


class Takeout:
    """Finds the records of a tree's pictures.

    Args:
        may_read: Whether a file of the tree may be read.
    """

    def __init__(self, tree: FileTree, may_read: Callable[[str], bool]) -> None:
        self._tree = tree
        self._record_in = cache(
            lambda name: _parsed(name, _fields(tree.root / name)) if may_read(name) else None
        )
        self._by_name: _Files = defaultdict(dict)
        self._by_stem: _Files = defaultdict(dict)
        for name in tree.others:
            if suffix_of(name) == ".json":
                stem, _ = _split_number(normalised(splitext(basename(name))[0]))
                picture = picture_in_name(stem) or stem
                for files, key in ((self._by_name, picture), (self._by_stem, splitext(picture)[0])):
                    files[_album(name), key].setdefault(dirname(name), []).append(name)

    def record_of(self, picture: str) -> TakeoutRecord | None:
        """Its own record. An edited copy has its original's, and a motion video its still's."""
        if not self._by_name:
            return None
        stem, suffix = splitext(normalised(basename(picture)))
        own = self._own_record(picture, stem, suffix)
        if own:
            return own
        edited = _EDITED.fullmatch(stem)
        if edited:
            stem = edited[1] + (edited[2] or "")
        elif suffix not in VIDEO_SUFFIXES:
            return None
        plain_stem, number = _split_number(stem)
        records = self._records(self._by_stem, picture, plain_stem[:NAME_LENGTH])
        records = [record for record in records if record.number == number]
        # Of IMG_1.jpg and IMG_1.png, the original is the one of the same type.
        return min(records, key=lambda record: suffix_of(record.title) != suffix, default=None)

    def _own_record(self, picture: str, stem: str, suffix: str) -> TakeoutRecord | None:
        name = stem + suffix
        plain_stem, number = _split_number(stem)
        spellings = [
            (name, ""),
            (plain_stem + suffix, number),
            ((plain_stem + suffix)[:NAME_LENGTH], number),
            (plain_stem, number),
        ]
        for spelling, wanted_number in dict.fromkeys(spellings):
            for record in self._records(self._by_name, picture, spelling):
                # A name that is cut, or lacks the suffix, may fit several. The title tells which.
                titled = self._tree.media_named(join(dirname(picture), record.title))
                is_meant = spelling == name or record.number or not titled or picture in titled
                if record.number == wanted_number and is_meant:
                    return record
        if len(name) <= NAME_LENGTH:
            return None
        # Long names that differ only past the cut share a record's name, and so get numbers.
        records = self._records(self._by_name, picture, name[:NAME_LENGTH])
        return next((record for record in records if record.title == name), None)

    def _records(self, files: _Files, picture: str, key: str) -> list[TakeoutRecord]:
        """The records under `key` in the picture's folder.

        If it has none, they are taken from the same album in another part of the export, unless
        that part has its own picture of this name.
        """
        by_folder = files.get((_album(picture), key), {})
        names = by_folder.get(dirname(picture))
        if names is None:
            others = [folder for folder in by_folder if not self._holds(folder, basename(picture))]
            names = by_folder[others[0]] if len(others) == 1 else []
        return [record for record in map(self._record_in, names) if record]

    def _holds(self, folder: str, picture_name: str) -> bool:
        return bool(self._tree.media_named(join(folder, picture_name)))


def private_pictures(records: Mapping[str, TakeoutRecord | None]) -> set[str]:
    """The pictures that are locked or deleted, given the record of each that has one.

    A record may be damaged, or in a part that is missing, so every picture in a bin counts. A bin
    has an English name and lies beside the years. In other languages it is known by its records:
    all of them are private, those of some other album are not, and its name holds no year.
    """
    private = {picture for picture, record in records.items() if record and record.is_private}
    shown_albums = {_album(name) for name in records if records[name] and name not in private}
    private_albums = set(map(_album, private)) - shown_albums if shown_albums else set()
    folders = set(map(dirname, records))
    roots = {dirname(folder) for folder in folders if basename(folder).startswith("Photos from ")}
    bins = {join(root, name) for root in roots for name in _ENGLISH_BINS}
    for folder in folders:
        album = normalised(basename(folder))
        if album in private_albums and not re.search(r"^$|\d{4}", album):
            bins.add(folder)
    return private | {picture for picture in records if dirname(picture) in bins}


def picture_in_name(name: str) -> str:
    """The longest start of a side file's name that is a picture's name, or ""."""
    while "." in name and not is_media(name):
        name = name.rpartition(".")[0]
    return name if is_media(name) else ""


def _album(name: str) -> str:
    return normalised(basename(dirname(name)))


def _split_number(stem: str) -> tuple[str, str]:
    number = re.search(r"\(\d+\)$", stem)
    return (stem[: number.start()], number[0]) if number else (stem, "")


def _fields(path: Path) -> Any:
    """A JSON file's value. One that is damaged or oversized is still searched for the flags."""
    with suppress(InputError, OSError):
        require_small_file(path)
        return read_document(path)
    if not path.is_file():  # A named pipe would never open.
        return None
    with (
        suppress(OSError, ValueError),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return {flag.decode(): True for flag in _PRIVATE_FLAG.findall(content)}
    return None


def _parsed(name: str, fields: Any) -> TakeoutRecord | None:
    if not (isinstance(fields, dict) and fields):
        return None
    if not (fields.keys() & _FIELDS or ".supplemental" in name):
        return None
    stem, suffix = splitext(normalised(str(fields.get("title", ""))))
    metadata = Metadata(
        # Google writes an empty description for a picture that never had one.
        description=first_caption(cell_texts(fields.get("description"))) or None,
        taken=_utc_time(fields.get("photoTakenTime")),
        position=_position(fields.get("geoData")) or _position(fields.get("geoDataExif")),
        people=_people(fields.get("people")),
    )
    flags = [str(fields.get(flag)).lower() for flag in ("trashed", "inLockedFolder")]
    _, number = _split_number(splitext(name)[0])
    title = stem[: NAME_LENGTH + 1] + suffix
    return TakeoutRecord(name, number, title, metadata, is_private="true" in flags)


def _utc_time(field: Any) -> str:
    try:
        seconds = int(field["timestamp"])
        # On Windows, `fromtimestamp` refuses a scan that is dated before 1970.
        return (datetime(1970, 1, 1) + timedelta(seconds=seconds)).isoformat() if seconds else ""
    except (KeyError, TypeError, ValueError, OverflowError):
        return ""


def _position(field: Any) -> Position | None:
    if not isinstance(field, dict):
        return None
    return parse_position(str(field.get("latitude")), str(field.get("longitude")))


def _people(field: Any) -> tuple[str, ...]:
    try:
        return distinct_names(str(person["name"]) for person in field)
    except (KeyError, TypeError):
        return ()
