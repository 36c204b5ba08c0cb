"""Google Takeout: which JSON record belongs to which picture, in any language and across parts.

A record is called `IMG_1.jpg.json`, or `IMG_1.jpg.supplemental-metadata.json` with those words
translated or cut short. The number of a second `IMG_1(1).jpg` comes last, in `IMG_1.jpg(1).json`.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from posixpath import basename, dirname, join, splitext
from typing import Any, TypeAlias

from semalign.media.formats import VIDEO_SUFFIXES
from semalign.media.metadata import Metadata, distinct_names, first_caption
from semalign.media.places import Position, position_of
from semalign.sources.tables.cells import cell_texts
from semalign.sources.text import normalised
from semalign.sources.tree import FileTree, is_media, suffix_of

NAME_LENGTH = 46
"""A record's name is cut to this, before its number and suffix; a picture's to one more."""

_FIELDS = {"photoTakenTime", "googlePhotosOrigin", "trashed", "inLockedFolder"}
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
        read: Gives the value in a JSON file of the tree, or None.
    """

    def __init__(self, tree: FileTree, read: Callable[[str], Any]) -> None:
        self._tree = tree
        self._record_in = cache(lambda name: _parsed(name, read(name)))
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
        """Those in the picture's folder, or else in its album in a part that lacks the picture."""
        by_folder = files.get((_album(picture), key), {})
        names = by_folder.get(dirname(picture))
        if names is None:
            others = [folder for folder in by_folder if not self._holds(folder, basename(picture))]
            names = by_folder[others[0]] if len(others) == 1 else []
        return [record for record in map(self._record_in, names) if record]

    def _holds(self, folder: str, picture_name: str) -> bool:
        return bool(self._tree.media_named(join(folder, picture_name)))


def in_takeouts_bin(tree: FileTree) -> set[str]:
    """The pictures in a `Trash` beside Takeout's years, whose records may be in a missing part."""
    folders = set(map(dirname, tree.media))
    roots = {dirname(folder) for folder in folders if basename(folder).startswith("Photos from ")}
    bins = {join(root, name) for root in roots for name in ("Trash", "Bin", "Locked Folder")}
    return {name for name in tree.media if dirname(name) in bins}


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


def _parsed(name: str, fields: Any) -> TakeoutRecord | None:
    if not isinstance(fields, dict) or not (fields.keys() & _FIELDS or ".supplemental" in name):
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
    try:
        return position_of(float(field["latitude"]), float(field["longitude"]))
    except (KeyError, TypeError, ValueError):
        return None


def _people(field: Any) -> tuple[str, ...]:
    try:
        return distinct_names(str(person["name"]) for person in field)
    except (KeyError, TypeError):
        return ()
