"""The duplicates in an index: files of which all but the first are safe to delete."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semalign.core.arrays import Array
from semalign.index.edits import ACCEPTED
from semalign.index.index import Index
from semalign.media.copies import PictureFile, candidate_sets, confirmed_groups, copies_among
from semalign.media.facts import Facts
from semalign.media.perceptual_hash import pixel_digest
from semalign.media.reading import facts_of
from semalign.sources.items import PLACE_COLUMNS, Item

LOSSY_TYPES = {f"image/{name}" for name in ("jpeg", "webp", "heic", "heif", "avif", "jxl", "gif")}

_UNWANTED = re.compile(r"(to[ _-])?(delete|remove|discard|trash)|duplicates?|cop(y|ies)", re.I)
"""A whole label that marks its file for deletion."""

Quality = tuple[int, bool, bool, int]


def duplicate_groups(index: Index) -> list[list[int]]:
    """The rows of each group of copies, starting with the one to keep.

    A file counts only if it is on disk as it was indexed, and is no link: deleting the other file
    of a pair with a link would free nothing, or lose the picture.
    """
    catalogue = index.catalogue
    sets = candidate_sets(catalogue.digests(), catalogue.perceptual_hashes())
    rows = [row for candidates in sets for row in candidates]
    items = dict(zip(rows, catalogue.items(rows), strict=True))
    facts = facts_of([item.path for item in items.values()])
    stored = dict(zip(rows, catalogue.unedited.items(rows), strict=True))
    order = _best_first(dict(_real_files(items, facts)), stored, facts)
    ranks = {row: rank for rank, row in enumerate(order)}
    sets = [sorted(ranks.keys() & candidates, key=ranks.__getitem__) for candidates in sets]
    files = {row: picture_file(item) for row, item in items.items()}
    return sorted(confirmed_groups(sets, files), key=min)


def group_details(index: Index, rows: Sequence[int]) -> list[dict[str, Any]]:
    """A record for each file of a group.

    `identical` says that it has the first one's bytes, and `only_here` names what it has and the
    first one lacks, such as "labels", "date" or "place".
    """
    items = index.catalogue.items(rows)
    facts = facts_of([item.path for item in items])
    known = {item.id: _statements(item, facts[item.path]) for item in items if item.path in facts}
    kept = known.get(items[0].id, set())
    return [
        {
            "id": item.id,
            "path": item.path,
            "width": facts[item.path].width,
            "height": facts[item.path].height,
            "bytes": Path(item.path).stat().st_size,
            "keep": item is items[0],
            "identical": item.digest == items[0].digest,
            "only_here": sorted({kind for kind, _ in known[item.id] - kept}),
        }
        for item in items
        if item.path in facts
    ]


def copies(index: Index, picture: PictureFile, candidates: Sequence[int] | Array) -> Array:
    """The candidate rows that are this very file, and then those that are copies of it."""
    rows = np.asarray(candidates, int)
    files = [picture_file(item) for item in index.catalogue.items(rows)]
    return rows[copies_among(picture, files)]


def picture_file(item: Item) -> PictureFile:
    """An item's file, as `media.copies` takes it."""
    return PictureFile(item.path, item.digest, item.perceptual_hash, item.kind)


def _real_files(items: Mapping[int, Item], facts: Mapping[str, Facts]) -> list[tuple[int, Item]]:
    """The rows and items whose file is still as indexed, with one for each file on disk."""
    by_file: dict[object, tuple[int, Item]] = {}
    # A path through a linked folder gives way to the direct one.
    for row in sorted(items, key=lambda row: os.path.realpath(items[row].path) != items[row].path):
        item = items[row]
        is_as_indexed = item.path in facts and facts[item.path].digest == item.digest
        if is_as_indexed and not Path(item.path).is_symlink():
            status = Path(item.path).stat()
            # Some network drives give every file the number 0.
            file = (status.st_dev, status.st_ino or os.path.realpath(item.path))
            by_file.setdefault(file, (row, item))
    return list(by_file.values())


def _best_first(
    items: Mapping[int, Item], stored: Mapping[int, Item], facts: Mapping[str, Facts]
) -> list[int]:
    """The rows by quality; among equals, by the user's edits and then by the most metadata.

    Files of one type with the same pixels are equals, since the rest of their size is no picture.

    Args:
        stored: The same items without edits.
    """
    qualities = {row: _quality(item, facts[item.path]) for row, item in items.items()}
    best: dict[object, Quality] = {}
    ranks = {}
    for row in sorted(items, key=qualities.__getitem__):
        item = items[row]
        known = facts[item.path]
        pixels = pixel_digest(item.perceptual_hash) or item.digest
        same = (pixels, known.width, known.height, known.media_type, bool(item.companions))
        quality = best.setdefault(same, qualities[row])
        statements = _statements(item, known)
        edits = statements - _statements(stored[row], known)
        is_unwanted = any(map(_UNWANTED.fullmatch, item.labels))
        ranks[row] = (quality, is_unwanted, not edits, -len(statements), qualities[row], row)
    return sorted(ranks, key=ranks.__getitem__)


def _quality(item: Item, facts: Facts) -> Quality:
    """By most pixels, then with a RAW file or a video beside it, then least compressed."""
    is_lossy = facts.media_type in LOSSY_TYPES
    size = Path(item.path).stat().st_size
    return -facts.width * facts.height, not item.companions, is_lossy, -size


def _statements(item: Item, facts: Facts) -> set[tuple[str, str]]:
    """What is known of a file's picture, as pairs of a kind and a value.

    Labels and captions count by their text. A date, a place or another column counts as present.
    """
    found = {("labels", label) for label in item.labels if not _UNWANTED.fullmatch(label)}
    found |= {("captions", caption) for caption in item.captions}
    found |= {("place" if name in PLACE_COLUMNS else name, "") for name in item.columns}
    if facts.metadata.position:
        found.add(("place", ""))
    return found - {("folder", ""), (ACCEPTED, "")}
