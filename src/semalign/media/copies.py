"""Whether two files are copies: one picture, perhaps resized or compressed again.

A pretrained vector cannot tell a copy from another photograph of the same thing, and pixels can.
Perceptual hashes find the candidates, and the files themselves decide.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.media.perceptual_hash import HASH_BYTES, hash_distances

TABLES = 10
WINDOW = 2
"""A hash is compared with the next `WINDOW` in each of `TABLES` orders."""
MAX_FLIPS = 100
"""Of the 640 bits that put a hash in those orders, how many may differ in a copy."""
MAX_TRIES = 4
"""A file is compared with at most so many look-alikes, of which a screenshot has hundreds."""
MAX_COPIES = 12
"""The same, where all the copies of one picture are wanted."""
BLOCK_ROWS = 2**14
MAX_THREADS = 4


class PictureFile(NamedTuple):
    """A file, by its path or its bytes, with what an index knows of it."""

    file: str | Path | bytes
    digest: str
    perceptual_hash: bytes
    kind: str = "picture"


def copies_among(picture: PictureFile, files: Sequence[PictureFile]) -> list[int]:
    """The positions of the files that are identical to a picture, and then of its other copies.

    A copy shows the same in every detail of every frame. A video, or a file that cannot be read,
    must be identical.
    """
    from semalign.media.comparison import difference, frames_of

    found = [n for n, file in enumerate(files) if file.digest and file.digest == picture.digest]
    others = [position for position in range(len(files)) if position not in found]
    alike = _closest(_tiny_images([*files, picture]), len(files), others, MAX_COPIES)
    frames = frames_of(picture.file) if alike else []
    return found + [n for n in alike if difference(frames, frames_of(files[n].file)) <= 1]


def copy_groups(files: Sequence[PictureFile]) -> list[list[int]]:
    """The positions of each group of files that are copies of its first, in n log n time."""
    sets = candidate_sets([file.digest for file in files], _tiny_images(files))
    return confirmed_groups(sets, dict(enumerate(files)))


def candidate_sets(digests: Sequence[str], hashes: Array) -> list[list[int]]:
    """Sorted sets of rows that equal digests or close hashes connect."""
    from scipy.cluster.hierarchy import DisjointSet

    first_rows: dict[str, int] = {}
    pairs = alike_pairs(hashes).tolist()
    for row, digest in enumerate(digests):
        if digest and first_rows.setdefault(digest, row) != row:
            pairs.append([first_rows[digest], row])
    connected = DisjointSet(row for pair in pairs for row in pair)
    for pair in pairs:
        connected.merge(*pair)
    return sorted(sorted(rows) for rows in connected.subsets())


def alike_pairs(hashes: Array) -> Array:
    """The (pairs, 2) rows whose hashes may be of one picture. A row of zeros has no hash.

    This is locality-sensitive hashing by random hyperplanes, with a sorted order for each table
    in place of buckets (Charikar, STOC 2002).
    """
    rows = np.flatnonzero(hashes.any(axis=1))
    if len(rows) < 2:
        return np.zeros((0, 2), int)
    codes = _hyperplane_codes(hashes)
    found = []
    for table in range(TABLES):
        order = rows[np.argsort(codes[rows, table])]
        sorted_codes = codes[order]
        for step in range(1, WINDOW + 1):
            flips = np.bitwise_count(sorted_codes[:-step] ^ sorted_codes[step:]).sum(axis=1)
            near = np.flatnonzero(flips <= MAX_FLIPS)
            found.append(np.column_stack([order[near], order[near + step]]))
    pairs = np.unique(np.sort(np.vstack(found), axis=1), axis=0)
    is_alike = np.zeros(len(pairs), bool)
    for block in blocks(len(pairs), BLOCK_ROWS):
        first, second = pairs[block].T
        is_alike[block] = np.isfinite(hash_distances(hashes[first], hashes[second]))
    return pairs[is_alike]


def confirmed_groups(sets: list[list[int]], files: dict[int, PictureFile]) -> list[list[int]]:
    """Split each set of rows into groups of copies. A group starts with its earliest row there."""

    def groups_of(rows: list[int]) -> list[list[int]]:
        groups = _groups_by_pixels([files[row] for row in rows])
        return [[rows[position] for position in group] for group in groups]

    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        return [group for groups in pool.map(groups_of, sets) for group in groups]


def _groups_by_pixels(files: Sequence[PictureFile]) -> list[list[int]]:
    """Group files by their pixels, and return the positions of each group of two or more.

    Each file is compared with the first of a group, and never with another member: a thumbnail
    may match two pages that differ, and must not join them.
    """
    from semalign.media.comparison import Frames, difference, frames_of

    @lru_cache(MAX_TRIES + 1)
    def frames(position: int) -> Frames:
        return frames_of(files[position].file)

    hashes = _tiny_images(files)
    groups: dict[int, list[int]] = {}
    first_of_digest: dict[str, int] = {}
    for position, file in enumerate(files):
        first = first_of_digest.get(file.digest or str(position))
        if first is None:
            differences = {
                other: difference(frames(other), frames(position))
                for other in _closest(hashes, position, list(groups), MAX_TRIES)
            }
            matches = [other for other, value in differences.items() if value <= 1]
            first = min(matches, key=differences.__getitem__, default=position)
        first_of_digest[file.digest or str(position)] = first
        groups.setdefault(first, []).append(position)
    return [group for group in groups.values() if len(group) > 1]


def _closest(hashes: Array, position: int, others: list[int], count: int) -> list[int]:
    """The `count` of `others` whose hashes are closest to that at `position`, and close enough."""
    if not others or not hashes[position].any():
        return []
    distances = hash_distances(hashes[others], hashes[[position]])
    order = np.argsort(distances, kind="stable")[:count]
    return [others[number] for number in order if np.isfinite(distances[number])]


def _tiny_images(files: Sequence[PictureFile]) -> Array:
    """(n, HASH_BYTES) levels; zeros for a video, or a file without a hash."""
    hashes = np.zeros((len(files), HASH_BYTES), np.uint8)
    for row, file in enumerate(files):
        if file.perceptual_hash and file.kind == "picture":
            hashes[row] = np.frombuffer(file.perceptual_hash, np.uint8, HASH_BYTES)
    return hashes


def _hyperplane_codes(hashes: Array) -> Array:
    """(n, TABLES) times 64 bits: the sides of random planes through the mean hash."""
    planes = np.random.default_rng(0).standard_normal((HASH_BYTES, 64 * TABLES), np.float32)
    # One more grey picture keeps a lone pair from lying on opposite sides of every plane.
    centre = ((hashes.sum(axis=0) + 128) / (len(hashes) + 1)).astype(np.float32)
    sides = ((hashes[block] - centre) @ planes > 0 for block in blocks(len(hashes), BLOCK_ROWS))
    return np.vstack([np.packbits(side, axis=1) for side in sides]).view(np.uint64)
