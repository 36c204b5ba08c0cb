"""The geodesic flow kernel (Gong, Shi, Sha and Grauman, 2012)."""

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.core.estimator import CountGrid
from semalign.lab.methods.baselines.domains import LearnedMetric
from semalign.lab.methods.items import Training
from semalign.lab.methods.reduction import principal_axes


class GFK(LearnedMetric):
    """Averages over the subspaces on the way from the texts' principal subspace to the images'.

    The kernel is G = ∫ Φ(t)Φ(t)ᵀ dt, where Φ(t) is an orthonormal basis that moves along the
    Grassmann geodesic as t goes from 0 to 1. Labels serve only to choose between candidates.
    """

    grids = ("dimensions",)

    dimensions: CountGrid = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)

    def _prepare(self, training: Training) -> tuple[Array, Array]:
        source, target = (view.smn[view.present] for view in (training.text, training.image))
        if min(len(source), len(target)) < 2:
            raise InputError("gfk needs at least two training texts and two training images")
        return principal_axes(source), principal_axes(target)

    def _solve(self, subspaces: tuple[Array, Array], dimensions: int) -> None:
        source, target = subspaces
        size = min(dimensions, source.shape[1], target.shape[1])
        values, vectors = np.linalg.eigh(flow_kernel(source[:, :size], target[:, :size]))
        self.factor_ = vectors * np.sqrt(np.maximum(values, 0))


def flow_kernel(source: Array, target: Array) -> Array:
    """G for two orthonormal bases of the same shape.

    Each principal vector u of `source` turns by its principal angle θ toward a unit vector w at
    right angles to it, as u cos tθ + w sin tθ. The integrals of the products are closed.
    """
    left, cosines, right = np.linalg.svd(source.T @ target)
    start = source @ left
    away = target @ right.T - start * cosines
    sines = np.linalg.norm(away, axis=0)
    away /= np.maximum(sines, 1e-12)
    turns = np.arctan2(sines, cosines) / np.pi
    squared_cosine = (1 + np.sinc(2 * turns)) / 2  # ∫ cos² tθ dt
    product = sines * np.sinc(turns) / 2  # ∫ cos tθ sin tθ dt
    mixed = start * product @ away.T
    return start * squared_cosine @ start.T + mixed + mixed.T + away * (1 - squared_cosine) @ away.T
