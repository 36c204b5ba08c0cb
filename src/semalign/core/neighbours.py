"""Nearest neighbours by Euclidean distance, without an n × n matrix."""

import numpy as np

from semalign.core.arrays import Array, blocks, squared_norms

EXACT_LIMIT = 20_000
"""Past this many points, a neighbour graph is approximate."""


def nearest(queries: Array, points: Array, k: int) -> Array:
    """(queries, k): the rows of each query's nearest points, nearest first."""
    k = min(k, len(points))
    half_norms = squared_norms(points) / 2
    found = np.empty((len(queries), k), np.intp)
    for block in blocks(len(queries), 256):
        for row, distances in enumerate(half_norms - queries[block] @ points.T, block.start):
            # Whole groups of ties, in row order: duplicates then resolve the same way every time.
            close = np.flatnonzero(distances <= np.partition(distances, k - 1)[k - 1])
            found[row] = close[np.argsort(distances[close], kind="stable")[:k]]
    return found


def nearest_others(points: Array, k: int) -> Array:
    """(n, k): the rows of each point's nearest other points."""
    k = min(k, len(points) - 1)
    exact = len(points) <= EXACT_LIMIT
    found = nearest(points, points, k + 1) if exact else _approximate(points, k + 1)
    is_itself = found == np.arange(len(points))[:, None]
    return np.take_along_axis(found, np.argsort(is_itself, axis=1, kind="stable")[:, :k], axis=1)


def _approximate(points: Array, k: int) -> Array:
    """Search an inverted file, which, unlike a graph index, builds the same on any threads."""
    import faiss

    vectors = np.ascontiguousarray(points, np.float32)
    index = faiss.index_factory(points.shape[1], f"IVF{int(len(points) ** 0.5)},Flat")
    index.train(vectors)
    index.add(vectors)
    faiss.extract_index_ivf(index).nprobe = 16
    found = index.search(vectors, k)[1]
    short = (found < 0).any(axis=1)
    found[short] = nearest(points[short], points, k)
    return found
