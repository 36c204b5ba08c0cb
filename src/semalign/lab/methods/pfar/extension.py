"""A function learned on the training points of one modality, extended to new points."""

from typing import Self

import numpy as np

from semalign.core.arrays import Array, blocks, softmax, squared_norms
from semalign.core.estimator import Count, Estimator
from semalign.core.neighbours import nearest


class Extension(Estimator):
    """The weighted mean of what a new point's nearest training points predict for it.

    A neighbour a_j predicts f_j, plus (x - a_j)ᵀ T_j v_j if it has a vector field. Its weight
    is a heat kernel, as wide as the spread of the squared distances to the neighbours.
    """

    neighbours: Count = 20

    def fit(self, points: Array, solution: Array, tangent_bases: Array | None = None) -> Self:
        """Keep `solution`, (n, 1 + d, r). Without tangent bases, only its values f count."""
        self.points_ = points
        self.values_ = solution[:, 0]
        self.tangent_bases_ = self.field_ = None
        if tangent_bases is not None:
            self.tangent_bases_ = tangent_bases.astype(np.float32)
            self.field_ = solution[:, 1:].astype(np.float32)
        return self

    def transform(self, points: Array) -> Array:
        """(n, r): the function's values at new points."""
        found = nearest(points, self.points_, self.neighbours)
        return np.concatenate(
            [self._predict(points[rows], found[rows]) for rows in blocks(len(points), 64)]
        )

    def _predict(self, points: Array, found: Array) -> Array:
        offsets = points[:, None] - self.points_[found]
        distances = squared_norms(offsets.reshape(found.size, points.shape[1])).reshape(found.shape)
        weights = softmax(-distances / (np.ptp(distances, axis=1, keepdims=True) + 1e-9))
        predictions = self.values_[found]
        if self.tangent_bases_ is not None and self.field_ is not None:
            steps = self.tangent_bases_[found] @ offsets[..., None].astype(np.float32)
            predictions = predictions + (steps.mT @ self.field_[found])[:, :, 0]
        return (weights[:, None] @ predictions)[:, 0]
