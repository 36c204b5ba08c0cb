"""The asymmetric domain transform (Saenko, Kulis, Fritz and Darrell, report of 2010)."""

import numpy as np

from semalign.core.arrays import Array
from semalign.core.estimator import Count, PositiveGrid
from semalign.lab.methods.baselines.domains import Domains, Pairs
from semalign.lab.methods.baselines.fitting import minimise
from semalign.lab.methods.items import Items, Training
from semalign.lab.methods.tasks import Task
from semalign.lab.methods.tuning import Tuned

SIMILARITY_PERCENTILES = (2, 98)


class AsymmetricTransform(Tuned):
    """A bilinear similarity xᵀWy, learned between texts x and images y.

    It should be above one bound for a pair that shares a label, and below another for a pair
    that does not. W, which need not be symmetric, minimises

        ½ |W - I|² + strength × mean(shortfall²).

    In a search the gallery image stands where the text stood.
    """

    tasks = (Task.IMAGE_TO_IMAGE,)
    grids = ("strength",)

    strength: PositiveGrid = (1.0, 10.0, 100.0, 1000.0, 10_000.0)
    pairs: Count = 10_000

    def embed_queries(self, items: Items, task: Task) -> Array:
        """The image SMN y."""
        return items.image.smn

    def embed_gallery(self, items: Items, task: Task) -> Array:
        """xᵀW, with the gallery image's SMN as x."""
        return items.image.smn @ self.transform_

    def _prepare(self, training: Training) -> Pairs:
        return Domains(training, "dt_asymm").pairs(self.pairs, self.seed)

    def _solve(self, pairs: Pairs, strength: float) -> None:
        identity = np.eye(pairs.source.shape[1])
        low, high = np.percentile(np.vecdot(pairs.source, pairs.target), SIMILARITY_PERCENTILES)
        bounds = np.where(pairs.alike, high, low)
        weight = strength / len(pairs.alike)

        def objective(transform: Array) -> tuple[float, Array]:
            excess = np.vecdot(pairs.source @ transform, pairs.target) - bounds
            excess = np.where(pairs.alike, np.minimum(excess, 0), np.maximum(excess, 0))
            change = transform - identity
            gradient = change + pairs.source.T @ (2 * weight * excess[:, None] * pairs.target)
            return (change**2).sum() / 2 + weight * excess @ excess, gradient

        self.transform_ = minimise("dt_asymm", objective, identity)
