"""Array types, and row operations that the whole package uses."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any
"""An `Array` or a SciPy CSR array."""


def blocks(count: int, size: int) -> Iterator[slice]:
    """Consecutive slices of at most `size` that cover `count` rows; one empty slice for none."""
    for start in range(0, max(count, 1), size):
        yield slice(start, min(start + size, count))


def runs(starts: Array, counts: Array) -> Array:
    """`counts[i]` consecutive numbers from each `starts[i]`, one run after the other."""
    shifts = starts - (np.cumsum(counts) - counts)
    return np.repeat(shifts, counts) + np.arange(counts.sum())


def is_sparse(matrix: Matrix) -> bool:
    """Whether it is a SciPy sparse array."""
    # scipy.sparse.issparse would cost every stage SciPy's import.
    return hasattr(matrix, "tocsr")


def dense(matrix: Matrix) -> Array:
    """The matrix as a NumPy array."""
    return matrix.toarray() if is_sparse(matrix) else np.asarray(matrix)


def squared_norms(rows: Matrix) -> Array:
    """|x|² of each row."""
    if is_sparse(rows):
        return rows.multiply(rows).sum(axis=1)
    return np.einsum("ij,ij->i", rows, rows)


def squared_distances(left: Matrix, right: Matrix) -> Array:
    """|x - y|² for every pair of rows, as |x|² - 2 x·y + |y|²."""
    distances = dense(left @ right.T)
    distances *= -2
    distances += squared_norms(left)[:, None]
    distances += squared_norms(right)
    return np.maximum(distances, 0, out=distances)


def unit_rows(rows: Array) -> Array:
    """Scale each row to length one. A zero row stays zero."""
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(norms > 1e-12, norms, 1)


def shares(rows: Array) -> Array:
    """Clip each row at zero and scale it to sum to one. A row with no mass becomes uniform."""
    rows = np.maximum(rows, 0)
    totals = rows.sum(axis=1, keepdims=True)
    return np.where(totals > 0, rows / np.where(totals > 0, totals, 1), 1 / rows.shape[1])


def softmax(logits: Array) -> Array:
    """exp(x) / Σ exp(x) along each row."""
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


def sigmoid(logits: Array) -> Array:
    """1 / (1 + exp(-x)), without overflow."""
    return np.exp(-np.logaddexp(0, -logits))


def sample_rows(count: int, limit: int, seed: int) -> Array:
    """The sorted numbers of at most `limit` out of `count` rows."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:limit])
