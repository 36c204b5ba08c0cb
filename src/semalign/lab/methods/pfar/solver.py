"""Conjugate gradients for many right-hand sides, preconditioned by the diagonal blocks."""

from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from typing import Any

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.errors import ConvergenceError
from semalign.core.progress import progress

CG_TOLERANCE = 1e-6
MAX_CG_ITERATIONS = 20_000
COLUMNS_AT_ONCE = 20


def solve(diagonal: Array, coupling: Any, targets: Array) -> Array:
    """Solve a `Manifold`'s system for each column of targets. Returns (n, 1 + d, columns).

    The matrix is singular on a component of the graph that has no label. The iterates start at
    zero and never leave it there.
    """
    count, size, _ = diagonal.shape
    inverse = np.linalg.inv(diagonal)
    solution = np.zeros((count, size, targets.shape[1]))

    def solve_columns(columns: slice) -> None:
        right = np.zeros_like(solution[:, :, columns], order="C")
        right[:, 0] = targets[:, columns]
        solution[:, :, columns] = _conjugate_gradients(diagonal, coupling, inverse, right)

    batches = list(blocks(targets.shape[1], COLUMNS_AT_ONCE))
    with ThreadPoolExecutor(min(cpu_count() or 1, 4)) as pool:
        list(progress(pool.map(solve_columns, batches), "alignment", len(batches)))
    return solution


def _conjugate_gradients(diagonal: Array, coupling: Any, inverse: Array, residual: Array) -> Array:
    """SciPy's `cg` takes one column; several at once read the matrix once for all."""
    solution = np.zeros_like(residual)
    direction = inverse @ residual
    energy = _dots(residual, direction)
    goal = CG_TOLERANCE**2 * energy
    for _ in range(MAX_CG_ITERATIONS):
        active = energy > goal
        if not active.any():
            return solution
        product = diagonal @ direction
        product += (coupling @ direction.reshape(-1, len(energy))).reshape(product.shape)
        step = _ratio(energy, _dots(direction, product), active)
        solution += step * direction
        residual -= step * product
        preconditioned = inverse @ residual
        previous = energy
        energy = _dots(residual, preconditioned)
        direction = preconditioned + _ratio(energy, previous, active) * direction
    raise ConvergenceError(
        f"the alignment did not converge in {MAX_CG_ITERATIONS} iterations: "
        "bring mu1 and mu2 closer to their defaults, or label more items"
    )


def _dots(left: Array, right: Array) -> Array:
    return np.einsum("ijk,ijk->k", left, right)


def _ratio(numerator: Array, denominator: Array, where: Array) -> Array:
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=where)
