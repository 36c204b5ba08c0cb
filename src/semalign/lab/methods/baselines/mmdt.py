"""Max-margin domain transforms (Hoffman, Rodner, Donahue, Saenko and Darrell, 2013)."""

import numpy as np

from semalign.core.arrays import Array, shares
from semalign.core.estimator import Count, PositiveGrid
from semalign.lab.methods.baselines.domains import Domains
from semalign.lab.methods.baselines.fitting import minimise, require_at_most
from semalign.lab.methods.families import Regulariser
from semalign.lab.methods.items import Items, Training
from semalign.lab.semantics.similarity import sharpen

MAX_MMDT_ENTRIES = 2_000_000


class MMDT(Regulariser):
    """Maps image SMNs to where the texts' one-vs-rest SVMs classify them well.

    With a 1 appended to each text SMN x and image SMN z, and h the squared hinge loss over all
    classes, it takes turns to minimise over the hyperplanes Θ and the map W

        ½ |Θ|² + ½ |W - I|² + c_source Σ h(xΘ) + c_target Σ h(zWΘ).

    A gallery image is then zW, brought back to probabilities.
    """

    grids = ("sharpening", "c_source", "c_target")

    c_source: PositiveGrid = (0.01, 0.1, 1.0)
    c_target: PositiveGrid = (0.001, 0.01, 0.1, 1.0)
    rounds: Count = 2

    def regularise(self, items: Items) -> Array:
        """zW, clipped and normalised."""
        mapped = _with_ones(self.sharpen(items.image.smn)) @ self.transform_[:, :-1]
        return np.clip(mapped, 0, 1) if self.multilabel_ else shares(mapped)

    def _prepare(self, training: Training) -> Domains:
        require_at_most("mmdt", MAX_MMDT_ENTRIES, training.labels.size, "training items × classes")
        return Domains(training, "mmdt")

    def _solve(self, domains: Domains, sharpening: float, c_source: float, c_target: float) -> None:
        source = _with_ones(domains.source)
        target = _with_ones(sharpen(domains.target, sharpening, self.multilabel_))
        labels = np.vstack([domains.source_labels, domains.target_labels])
        costs = np.repeat([c_source, c_target], [len(source), len(target)])[:, None]
        planes = np.zeros((source.shape[1], labels.shape[1]))
        transform = np.eye(source.shape[1])
        for _ in range(self.rounds):
            planes = _best_planes(np.vstack([source, target @ transform]), labels, costs, planes)
            transform = _best_transform(target, domains.target_labels, c_target, planes, transform)
        self.planes_ = planes
        self.transform_ = transform


def _best_planes(points: Array, labels: Array, costs: Array, start: Array) -> Array:
    def objective(planes: Array) -> tuple[float, Array]:
        loss, slopes = _squared_hinge(points @ planes, labels, costs)
        return (planes**2).sum() / 2 + loss, planes + points.T @ slopes

    return minimise("mmdt", objective, start)


def _best_transform(
    points: Array, labels: Array, cost: float, planes: Array, start: Array
) -> Array:
    def objective(transform: Array) -> tuple[float, Array]:
        loss, slopes = _squared_hinge(points @ (transform @ planes), labels, cost)
        change = transform - np.eye(len(transform))
        return (change**2).sum() / 2 + loss, change + points.T @ slopes @ planes.T

    return minimise("mmdt", objective, start)


def _squared_hinge(scores: Array, labels: Array, costs: Array | float) -> tuple[float, Array]:
    """The loss, and its derivative by each score."""
    errors = np.where(labels, np.minimum(scores - 1, 0), np.maximum(scores + 1, 0))
    weighted = costs * errors
    return float(np.vdot(weighted, errors)), 2 * weighted


def _with_ones(smn: Array) -> Array:
    return np.column_stack([smn, np.ones(len(smn))])
