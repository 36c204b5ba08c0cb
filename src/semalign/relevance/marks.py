"""What the items that a user likes or rejects say of the others."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from semalign.core.arrays import Array, Matrix, unit_rows
from semalign.relevance.lines import Cloud, Lines
from semalign.relevance.logistic import most_probable

# These are chosen on training pictures: see docs/constants.md.
MARK_VARIANCE, LOCALITY = 32.0, 2.0
"""The variance of what marks add at an item, and how fast that fades as the cosine falls."""
LIKENESS = 2.0
"""How far the liked items pull besides."""


@dataclass(frozen=True)
class Marks:
    """A change of log odds: a line, and a Gaussian bump or dip around each marked item.

    So a mark all but settles the items that are just like it, and says little of distant ones.

    Attributes:
        points, heights: The (m, d) directions of the marked items from the centre, and their bumps.
    """

    cloud: Cloud
    line: Lines
    points: Array
    heights: Array

    @classmethod
    def none(cls, cloud: Cloud) -> Self:
        width = len(cloud.centre)
        return cls(cloud, Lines.flat(width), np.zeros((0, width), np.float32), np.zeros(0))

    @classmethod
    def learned(cls, cloud: Cloud, marked: Matrix, liked: Array, odds: Array) -> Self:
        """Gaussian-process classification about the log odds that the items had before."""
        vectors = cloud.normalised(marked)
        points = unit_rows(vectors)
        # The diagonal keeps copies of one picture from making the matrix singular.
        covariance = _covariance(points.astype(float) @ points.T) + 0.1 * np.eye(len(points))
        root = np.linalg.cholesky(covariance).astype(np.float32)
        found = most_probable(root, liked[:, None] * 1.0, odds[:, None], np.ones((1, 1)))
        pull = LIKENESS * (liked @ vectors) / max(liked.sum(), 1)
        return cls(cloud, cloud.lines(pull[:, None]), points, np.linalg.solve(root.T, found[:, 0]))

    def plus(self, line: Lines) -> Self:
        return replace(self, line=self.line.plus(line))

    def at(self, vectors: Matrix) -> Array:
        """(n,)."""
        change = self.line.at(vectors)[:, 0]
        if len(self.points):
            change += _covariance(self.cloud.cosines(vectors, self.points)) @ self.heights
        return change

    @cached_property
    def direction(self) -> Array:
        """The slopes of a line that comes close, by which to draw a shortlist."""
        rise = MARK_VARIANCE * (1 - np.exp(-LOCALITY))
        return self.line.slopes[:, 0] + rise * self.heights @ self.points / self.cloud.radius


def _covariance(cosines: Array) -> Array:
    return MARK_VARIANCE * np.exp(LOCALITY * (cosines - 1))
