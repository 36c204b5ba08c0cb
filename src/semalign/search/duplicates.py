"""The duplicates in an index: files of which all but the first are safe to delete."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semalign.core.arrays import Array
from semalign.index.index import Index
from semalign.media.copies import PictureFile, candidate_sets, confirmed_groups, copies_among
from semalign.media.facts import Facts
from semalign.media.reading import facts_of
from semalign.sources.items import Item

LOSSY_TYPES = {f"image/{name}" for name in ("jpeg", "webp", "heic", "heif", "avif", "jxl", "gif")}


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
    ranks = {row: (_rank(item, facts[item.path]), row) for row, item in _real_files(items, facts)}
    sets = [sorted(ranks.keys() & candidates, key=ranks.__getitem__) for candidates in sets]
    files = {row: picture_file(item) for row, item in items.items()}
    return sorted(confirmed_groups(sets, files), key=min)


def group_details(index: Index, rows: Sequence[int]) -> list[dict[str, Any]]:
    """A record for each file of a group. `identical` says that it has the first one's bytes."""
    items = index.catalogue.items(rows)
    facts = facts_of([item.path for item in items])
    return [
        {
            "id": item.id,
            "path": item.path,
            "width": facts[item.path].width,
            "height": facts[item.path].height,
            "bytes": Path(item.path).stat().st_size,
            "keep": item is items[0],
            "identical": item.digest == items[0].digest,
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


def _rank(item: Item, facts: Facts) -> tuple[int, bool, bool, int]:
    """By most pixels, then with a RAW file or a video beside it, then least compressed."""
    is_lossy = facts.media_type in LOSSY_TYPES
    size = Path(item.path).stat().st_size
    return -facts.width * facts.height, not item.companions, is_lossy, -size
