"""Principal components of dense or sparse features."""

from typing import Self

import numpy as np

from semalign.core.arrays import Array, Matrix, blocks, dense, sample_rows
from semalign.core.estimator import Count, Estimator

MAX_PCA_ROWS = 4000


class Reduction(Estimator):
    """Principal component analysis, scaled so that the points have unit total variance.

    The axes come from at most 4,000 rows. With `components=None`, all that they span is kept.
    """

    components: Count | None = 128

    def fit(self, points: Matrix) -> Self:
        """Find the mean, the axes and the scale."""
        sample = points[sample_rows(points.shape[0], MAX_PCA_ROWS, seed=0)].astype(float)
        axes = principal_axes(sample)[:, : self.components]
        spread = np.sqrt((sample @ axes).var(axis=0).sum()) or 1.0
        self.axes_ = (axes / spread).astype(np.float32)
        self.offset_ = np.asarray(sample.mean(axis=0)) @ self.axes_
        return self

    def transform(self, points: Matrix) -> Array:
        """(n, components): the points' coordinates."""
        axes = self.axes_.astype(float)
        reduced = [points[rows] @ axes - self.offset_ for rows in blocks(points.shape[0], 4096)]
        return np.concatenate(reduced)


def principal_axes(points: Matrix) -> Array:
    """(d, rank), strongest first; from the covariance or the Gram matrix, whichever is smaller."""
    points = points.astype(float, copy=False)
    count, width = points.shape
    mean = np.asarray(points.mean(axis=0))
    if width <= count:
        variances, axes = np.linalg.eigh(dense(points.T @ points) - count * np.outer(mean, mean))
        return axes[:, _strongest_first(variances)]
    gram = dense(points @ points.T)
    gram -= gram.mean(axis=0)
    variances, mixtures = np.linalg.eigh(gram - gram.mean(axis=1, keepdims=True))
    strong = _strongest_first(variances)
    return points.T @ (mixtures[:, strong] / np.sqrt(np.maximum(variances[strong], 1e-12)))


def _strongest_first(ascending: Array) -> Array:
    """The positions of the eigenvalues that are not zero, largest first."""
    rank = max(1, int(np.count_nonzero(ascending > 1e-9 * ascending[-1])))
    return np.arange(len(ascending))[::-1][:rank]
