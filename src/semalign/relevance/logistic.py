"""Logistic regression about given log odds, which is fitted anew for every query.

SciPy's solvers would do, but importing them takes longer than the rest of a search.
"""

import numpy as np

from semalign.core.arrays import Array, sigmoid

NEWTON_STEPS, GRADIENT_STEPS = 20, 12
TOLERANCE = 0.25
"""The change in any log odds at which Newton's method stops. The next would be a tenth of it."""


def most_probable(design: Array, targets: Array, offsets: Array, weights: Array) -> Array:
    """For each column of (n, m) targets, the w of `sigmoid(offsets + design w)` given w ~ N(0, I).

    A row counts as often as its weight says. The cost is linear in the size of `design`.
    """
    found, odds = np.zeros((design.shape[1], targets.shape[1]), np.float32), offsets
    for _ in range(NEWTON_STEPS):
        errors = targets - (chances := sigmoid(odds))
        # Where a row is confidently wrong the loss is flat, and Newton's step would overshoot.
        curvature = weights * np.maximum(chances * (1 - chances), 0.15 * abs(errors))
        gradient = design.T @ (weights * errors).astype(np.float32) - found
        step = _solve(design, curvature.astype(np.float32), gradient)
        found, odds = found + step, odds + (change := design @ step)
        if abs(change).max() < TOLERANCE:
            break
    return found


def _solve(design: Array, curvature: Array, gradient: Array) -> Array:
    """Conjugate gradients for `(I + Xᵀ C X) step = gradient`, to a tenth of the residual."""
    step, residual, direction = np.zeros_like(gradient), gradient, gradient
    size = start = _dots(residual, residual)
    for _ in range(GRADIENT_STEPS):
        image = direction + design.T @ (curvature * (design @ direction))
        length = size / _dots(direction, image)
        step, residual = step + length * direction, residual - length * image
        before, size = size, _dots(residual, residual)
        if (size < 0.01 * start + 1e-8).all():
            break
        direction = residual + size / before * direction
    return step


def _dots(left: Array, right: Array) -> Array:
    """Of each pair of columns, and never zero."""
    return np.einsum("ij,ij->j", left, right) + 1e-12
