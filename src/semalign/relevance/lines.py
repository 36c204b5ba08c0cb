"""Linear functions of the items' vectors, and the sample of a collection that scales them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from semalign.core.arrays import Array, Matrix, dense, squared_distances, squared_norms

TINY = 1e-6


class Lines(NamedTuple):
    """m functions `x · slopes + intercepts`, with slopes (d, m) and intercepts (m,)."""

    slopes: Array
    intercepts: Array

    @classmethod
    def flat(cls, width: int, level: float = 0) -> "Lines":
        return cls(np.zeros((width, 1)), np.array([level], float))

    @classmethod
    def joined(cls, lines: Sequence["Lines"]) -> "Lines":
        return cls(*map(np.hstack, zip(*lines, strict=True)))

    def at(self, vectors: Matrix) -> Array:
        """(n, m)."""
        return vectors @ self.slopes.astype(np.float32) + self.intercepts.astype(float)

    def scaled(self, factor: float | Array, shift: float | Array = 0) -> "Lines":
        return Lines(self.slopes * factor, self.intercepts * factor + shift)

    def plus(self, other: "Lines") -> "Lines":
        return Lines(self.slopes + other.slopes, self.intercepts + other.intercepts)


@dataclass(frozen=True)
class Cloud:
    """Vectors that stand for a whole collection."""

    vectors: Matrix
    _moments: dict[bytes, tuple[float, float]] = field(default_factory=dict)

    @cached_property
    def centre(self) -> Array:
        return self.vectors.mean(axis=0)

    @cached_property
    def radius(self) -> float:
        """The root mean square distance from the centre."""
        spread = squared_norms(self.vectors).mean() - self.centre @ self.centre
        return float(np.sqrt(max(spread, TINY)))

    def normalised(self, vectors: Matrix) -> Array:
        """About the centre, and of length one on average."""
        return (dense(vectors) - self.centre) / np.float32(self.radius)

    def cosines(self, vectors: Matrix, points: Array) -> Array:
        """(n, m), about the centre, with points of length one. Sparse vectors stay sparse."""
        lengths = np.sqrt(np.maximum(squared_distances(vectors, self.centre[None]), TINY))
        return self.lines(points.T).at(vectors) * self.radius / lengths

    def moments(self, directions: Array) -> tuple[float, float]:
        """The mean and standard deviation of the scores in all of some directions."""
        if (key := directions.tobytes()) not in self._moments:
            scores = self.vectors @ directions.T
            self._moments[key] = float(scores.mean()), float(scores.std())
        return self._moments[key]

    def lines(self, slopes: Array) -> Lines:
        """Those that have these slopes over `normalised` vectors."""
        return Lines(slopes, -self.centre @ slopes).scaled(1 / self.radius)

    def flattened(self, lines: Lines, factor: float) -> Lines:
        """With their slopes times a factor, and the same values at the centre."""
        return lines.scaled(factor, (1 - factor) * lines.at(self.centre))

    def standardised(self, direction: Array) -> Lines:
        """The score in a direction, with mean 0 and variance 1."""
        line = self.lines(direction[:, None])
        return line.scaled(1 / max(line.at(self.vectors).std(), TINY))
