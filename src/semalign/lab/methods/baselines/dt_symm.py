"""The symmetric domain transform (Saenko, Kulis, Fritz and Darrell, 2010)."""

import numpy as np

from semalign.core.arrays import Array, squared_norms
from semalign.core.estimator import Count, PositiveGrid
from semalign.lab.methods.baselines.domains import Domains, LearnedMetric, Pairs
from semalign.lab.methods.baselines.fitting import minimise
from semalign.lab.methods.items import Training

DISTANCE_PERCENTILES = (5, 95)
LEAST_DISTANCE = 1e-9


class SymmetricTransform(LearnedMetric):
    """Information-theoretic metric learning (ITML) on pairs of a text and an image.

    The squared distance d = (x - y)ᵀW(x - y) should be below one bound for a pair that shares a
    label, and above another for a pair that does not. With r = d / bound where a bound is broken,
    and 1 elsewhere, W minimises

        tr W - log det W + strength × mean(r - log r - 1).

    That is ITML with its slack variables eliminated.
    """

    grids = ("strength",)

    strength: PositiveGrid = (0.01, 0.1, 1.0, 10.0, 100.0)
    pairs: Count = 10_000

    def _prepare(self, training: Training) -> Pairs:
        return Domains(training, "dt_symm").pairs(self.pairs, self.seed)

    def _solve(self, pairs: Pairs, strength: float) -> None:
        differences = pairs.source - pairs.target
        near, far = np.percentile(squared_norms(differences) + LEAST_DISTANCE, DISTANCE_PERCENTILES)
        bounds = np.where(pairs.alike, near, far)

        def objective(factor: Array) -> tuple[float, Array]:
            mapped = differences @ factor
            ratios = (squared_norms(mapped) + LEAST_DISTANCE) / bounds
            ratios = np.where(pairs.alike, np.maximum(ratios, 1), np.minimum(ratios, 1))
            loss = strength * np.mean(ratios - np.log(ratios) - 1)
            slopes = strength * (1 - 1 / ratios) / bounds / len(bounds)
            divergence = (factor**2).sum() - 2 * np.linalg.slogdet(factor).logabsdet
            gradient = (
                factor - np.linalg.pinv(factor).T + differences.T @ (slopes[:, None] * mapped)
            )
            return divergence + loss, 2 * gradient

        self.factor_ = minimise("dt_symm", objective, np.eye(differences.shape[1]))
