"""Identical and nearly identical pictures.

A pretrained vector cannot tell a copy from another photograph of the same thing, and pixels can.
Hashed looks find the candidates, and the files themselves decide.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.errors import InputError
from semalign.index.index import Index
from semalign.media.likeness import DETAIL_SIDE, look_distances, same_details
from semalign.media.perceptual_hash import HASH_BYTES

TABLES, WINDOW = 10, 2
"""A look is compared with the next `WINDOW` in each of `TABLES` orders by hash."""
FLIPS = 100
"""Of the 640 bits of a look's hashes, how many may differ in a copy."""
TRIES = 4
"""A picture is left alone after so many mere look-alikes, of which a screenshot has hundreds."""
BLOCK = 2**14


def duplicate_groups(index: Index) -> list[list[int]]:
    """The rows of each group of copies. Groups and their rows are in the order of the source."""
    from scipy.cluster.hierarchy import DisjointSet

    from semalign.media.decoding import decode

    digests = np.array(index.catalogue.digests(), "S")
    _, firsts, files = np.unique(digests, return_index=True, return_inverse=True)
    repeats = np.flatnonzero((firsts[files] != np.arange(len(files))) & (digests != b""))
    identical = np.column_stack([firsts[files[repeats]], repeats]).tolist()
    firsts = firsts[digests[firsts] != b""]
    alike = firsts[alike_pairs(index.catalogue.perceptual_hashes()[firsts])].tolist()
    joined = DisjointSet(row for pair in identical + alike for row in pair)
    for pair in identical:
        joined.merge(*pair)
    picture = lru_cache(256)(lambda row: decode(index.catalogue.items([row])[0].path, DETAIL_SIDE))
    misses: Counter[int] = Counter()
    for pair in alike:
        if joined.connected(*pair) or max(misses[row] for row in pair) >= TRIES:
            continue
        with suppress(InputError):  # Of a file that is out of reach, only the look is known.
            if not same_details(*map(picture, pair)):
                misses.update(pair)
                continue
        joined.merge(*pair)
    return sorted(sorted(group) for group in joined.subsets() if len(group) > 1)


def copies(index: Index, look: bytes, digest: str, candidates: Sequence[int] | Array) -> Array:
    """The candidates that are this very file, and then those that look like it, closest first."""
    rows = np.asarray(candidates, int)
    items = index.catalogue.stored_items(rows)
    distances = np.full(len(rows), np.inf)
    if seen := [place for place, item in enumerate(items) if look and item.perceptual_hash]:
        looks = np.array([np.frombuffer(items[place].perceptual_hash, np.uint8) for place in seen])
        distances[seen] = look_distances(looks, np.frombuffer(look, np.uint8)[None])
    distances[[place for place, item in enumerate(items) if digest and item.digest == digest]] = -1
    return rows[_closest(distances)]


def alike_pairs(looks: Array) -> Array:
    """(pairs, 2) rows whose looks may be of one picture, closest first, in n log n time."""
    rows, hashes, pairs = np.flatnonzero(looks.any(axis=1)), _hashes(looks), []
    for table in range(TABLES):
        order = rows[np.argsort(hashes[rows, table])]
        bits = hashes[order]
        for step in range(1, WINDOW + 1):
            near = np.flatnonzero(np.bitwise_count(bits[:-step] ^ bits[step:]).sum(axis=1) <= FLIPS)
            pairs.append(np.sort(order[near[:, None] + (0, step)], axis=1))
    keys = np.unique(np.vstack(pairs) @ (len(looks), 1))
    found = np.column_stack(np.divmod(keys, max(len(looks), 1)))
    distances = [look_distances(*looks[found[block].T]) for block in blocks(len(found), BLOCK)]
    return found[_closest(np.concatenate(distances))]


def _closest(distances: Array) -> Array:
    return np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()]


def _hashes(looks: Array) -> Array:
    """(n, TABLES) times 64 bits: the sides of random planes through the mean look."""
    planes = np.random.default_rng(0).standard_normal((HASH_BYTES, 64 * TABLES), np.float32)
    # One more grey look keeps a lone pair from lying on opposite sides of every plane.
    centre = ((looks.sum(axis=0) + 128) / (len(looks) + 1)).astype(np.float32)
    sides = ((looks[block] - centre) @ planes > 0 for block in blocks(len(looks), BLOCK))
    return np.vstack([np.packbits(side, axis=1) for side in sides]).view(np.uint64)
