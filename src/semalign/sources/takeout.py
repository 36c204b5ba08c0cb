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
from typing import Any

from semalign.media.formats import VIDEO_SUFFIXES
from semalign.media.metadata import Metadata, distinct_names, first_caption
from semalign.media.places import Position, position_of
from semalign.sources.text import normalised
from semalign.sources.tree import FileTree, is_media, suffix_of

NAME_LENGTH = 46
"""A record's name is cut to this, before its number and suffix; a picture's to one more."""

_FIELDS = {"photoTakenTime", "googlePhotosOrigin", "trashed", "inLockedFolder"}
_EDITED = re.compile(r"(.+)-[^\W\d_][^\d-]*?(\(\d+\))?")  # IMG_1-edited, IMG_1-ha editado(1)


@dataclass(frozen=True)
class TakeoutRecord:
    """One picture's record.

    Attributes:
        name: The JSON file.
        title: The name that Takeout would give its picture, normalised and without a number.
        is_private: The picture is in the bin or in the locked folder.
    """

    name: str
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
        self._record = cache(lambda name: _parsed(name, read(name)))
        # Files and their numbers, by album and picture. Parts hold albums of the same name.
        self._by_name: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        self._by_stem: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        for name in tree.others:
            if suffix_of(name) == ".json":
                stem, number = _split_number(normalised(splitext(basename(name))[0]))
                picture = picture_in_name(stem) or stem
                self._by_name[_album(name), picture].append((name, number))
                self._by_stem[_album(name), splitext(picture)[0]].append((name, number))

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
        files = self._by_stem.get((_album(picture), plain_stem[:NAME_LENGTH]), [])
        records = self._records(picture, [name for name, other in files if other == number])
        # Of IMG_1.jpg and IMG_1.png, the original is the one of the same type.
        records.sort(key=lambda record: suffix_of(record.title) != suffix)
        return records[0] if records else None

    def _own_record(self, picture: str, stem: str, suffix: str) -> TakeoutRecord | None:
        name = stem + suffix
        plain_stem, number = _split_number(stem)
        spellings = (
            (name, ""),
            (plain_stem + suffix, number),
            ((plain_stem + suffix)[:NAME_LENGTH], number),
            (plain_stem, number),
        )
        for spelling, wanted in spellings:
            files = self._by_name.get((_album(picture), spelling), [])
            for record in self._records(picture, [file for file, n in files if n == wanted]):
                is_anothers = record.title != name and self._is_beside(record.name, record.title)
                if wanted or not is_anothers:
                    return record
        # Long names that differ only past the cut share a record's name, and so get numbers.
        files = self._by_name.get((_album(picture), name[:NAME_LENGTH]), [])
        records = self._records(picture, [file for file, _ in files if len(name) > NAME_LENGTH])
        return next((record for record in records if record.title == name), None)

    def _records(self, picture: str, names: list[str]) -> list[TakeoutRecord]:
        """Those in the picture's folder; or else those in another part that lacks the picture."""
        near = [name for name in names if dirname(name) == dirname(picture)]
        far = [name for name in names if not self._is_beside(name, basename(picture))]
        chosen = near or (far if len(set(map(dirname, far))) == 1 else [])
        return [record for record in map(self._record, chosen) if record]

    def _is_beside(self, file: str, picture_name: str) -> bool:
        return bool(self._tree.media_named(join(dirname(file), picture_name)))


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
        description=first_caption([str(fields.get("description") or "")]) or None,
        taken=_utc_time(fields.get("photoTakenTime")),
        position=_position(fields.get("geoData")) or _position(fields.get("geoDataExif")),
        people=_people(fields.get("people")),
    )
    flags = [str(fields.get(flag)).lower() for flag in ("trashed", "inLockedFolder")]
    return TakeoutRecord(name, stem[: NAME_LENGTH + 1] + suffix, metadata, "true" in flags)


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
