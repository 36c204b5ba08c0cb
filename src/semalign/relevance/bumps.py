"""Kernel logistic regression, about logits that are already good."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from semalign.core.arrays import Array, sample_rows, softmax

# These are chosen on training pictures: see docs/constants.md.
PENALTY = 0.01
"""One over the variance of what the labels add to a logit."""
LOCALITY = 2.0
"""How fast a bump fades as the cosine falls. Near 0 the regression is linear."""

CENTRES = 1000
"""The most examples that carry bumps. The others still help to set their heights."""
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Bumps:
    """A change of each class's logit: a bump or dip around each example.

    So a label settles the pictures that are just like its own, and one odd label moves few others.

    >>> points = np.array([[1.0, 0.0], [0.0, 1.0]])
    >>> bumps = Bumps.learned(points, np.zeros((2, 2)), np.array([[False, True], [True, False]]))
    >>> bumps.at(points).argmax(axis=1).tolist()
    [1, 0]

    Attributes:
        centres, heights: (m, d) unit vectors, and (m, L).
    """

    centres: Array
    heights: Array

    @classmethod
    def learned(cls, points: Array, start: Array, possible: Array) -> Self:
        """Those that, added to the (n, L) logits `start`, make the possible classes likely."""
        centres = points[sample_rows(len(points), CENTRES, seed=0)]
        # The diagonal keeps copies of one picture from making the matrix singular.
        covariance = _kernel(centres.astype(float), centres) + 0.01 * np.eye(len(centres))
        # In this basis the prior on the heights is a plain ridge.
        basis = np.linalg.inv(np.linalg.cholesky(covariance)).T.astype(points.dtype)
        return cls(centres, basis @ _regress(_kernel(points, centres) @ basis, start, possible))

    def at(self, points: Array) -> Array:
        """(n, L)."""
        return _kernel(points, self.centres) @ self.heights


def _kernel(points: Array, centres: Array) -> Array:
    """1 between copies, and 0 between unrelated pictures, of which a label says nothing."""
    return np.expm1(LOCALITY * (points @ centres.T)) / float(np.expm1(LOCALITY))


def _regress(design: Array, start: Array, possible: Array) -> Array:
    """(m, L) weights, by ridge logistic regression about the logits `start`."""
    from scipy.optimize import minimize

    shape = design.shape[1], possible.shape[1]

    def objective(flat: Array) -> tuple[float, Array]:
        logits = start + design @ flat.reshape(shape).astype(design.dtype)
        kept = np.where(possible, logits, -np.inf)
        loss = np.logaddexp.reduce(logits, axis=1) - np.logaddexp.reduce(kept, axis=1)
        gradient = design.T @ (softmax(logits) - softmax(kept)).astype(design.dtype)
        return loss.sum() + PENALTY / 2 * flat @ flat, gradient.ravel() + PENALTY * flat

    zeros = np.zeros(shape).ravel()
    flat = minimize(objective, zeros, jac=True, method="L-BFGS-B", tol=TOLERANCE).x
    return flat.reshape(shape).astype(design.dtype)
