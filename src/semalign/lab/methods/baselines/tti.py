"""Text-to-image translators (Qi, Aggarwal and Huang, 2011), one per class as in the RIS paper."""

import numpy as np

from semalign.core.arrays import Array, blocks, shares, sigmoid
from semalign.core.estimator import Count, PositiveGrid
from semalign.core.features import MODALITIES, Modality
from semalign.lab.methods.baselines.fitting import (
    MAX_ITERATIONS,
    Objective,
    require_at_most,
    unconverged,
)
from semalign.lab.methods.families import Regulariser
from semalign.lab.methods.items import Items, Training
from semalign.lab.methods.method import Need
from semalign.lab.methods.reduction import Reduction
from semalign.lab.methods.tasks import Task
from semalign.lab.semantics.similarity import query_side

MAX_TTI_ENTRIES = 1_000_000
GRADIENT_TOLERANCE = 1e-2
"""The gradient that may remain, as a share of the trace norm's weight."""

Reductions = dict[Modality, Reduction]


class TTI(Regulariser):
    """Describes an item by how well its text x translates into its image z, in each class.

    A class's translator is T(x, z) = xᵀSz, on features with a 1 appended. A query, like any item
    without text, takes the mean training text m. With y = ±1 for the class and ℓ the logistic
    loss, S minimises

        Σ ℓ(y T(x, z)) + image_weight × Σ ℓ(y T(m, z)) + penalty × (trace norm of S).

    The first sum rewards the co-occurrence of the class's pairs. The second asks that the
    translator classify images that have no text of their own.
    """

    needs = (Need.LABELLED_PAIRS,)
    reads_features = True
    grids = ("penalty", "image_weight")

    penalty: PositiveGrid = (2.0, 4.0, 8.0, 16.0)
    image_weight: PositiveGrid = 1.0
    dimensions: Count = 32

    def regularise(self, items: Items) -> Array:
        """The translators' confidences in each item's pair, as an SMN."""
        texts, images = _points(self.reductions_, items)
        scores = [
            _translate(self.translators_, texts[r], images[r]) for r in blocks(len(items), 2048)
        ]
        confidences = sigmoid(np.concatenate(scores))
        return confidences if self.multilabel_ else shares(confidences)

    def embed_queries(self, items: Items, task: Task) -> Array:
        """The confidences of each image with the mean text, sharpened as other queries are."""
        smn = self.sharpen(self.regularise(items.only("image")))
        return query_side(smn, self.setting("similarity"), self.multilabel_)

    def _prepare(self, training: Training) -> tuple[Reductions, Training]:
        require_at_most("tti", MAX_TTI_ENTRIES, training.labels.size, "training items × classes")
        pairs = training.pairs()
        reductions = {
            name: Reduction(components=self.dimensions).fit(pairs.view(name).features.euclidean())
            for name in MODALITIES
        }
        return reductions, pairs

    def _solve(
        self, problem: tuple[Reductions, Training], penalty: float, image_weight: float
    ) -> None:
        self.reductions_, pairs = problem
        texts, images = _points(self.reductions_, pairs)
        labels = pairs.labels

        def loss(translators: Array) -> tuple[float, Array]:
            paired, pair_slopes = _logistic(_translate(translators, texts, images), labels)
            # The mean text is the origin, so only the row of the appended 1 remains.
            alone, slopes = _logistic(images @ translators[:, -1].T, labels)
            weighted = (pair_slopes[:, :, None] * texts[:, None]).reshape(len(texts), -1)
            gradient = (weighted.T @ images).reshape(translators.shape)
            gradient[:, -1] += image_weight * slopes.T @ images
            return paired + image_weight * alone, gradient

        start = np.zeros((labels.shape[1], texts.shape[1], images.shape[1]))
        self.translators_ = _minimise_with_trace_norm(loss, start, penalty)


def _points(reductions: Reductions, items: Items) -> tuple[Array, Array]:
    """Texts and images. A missing text becomes the training mean, which is the origin."""
    texts = reductions["text"].transform(items.text.features.euclidean())
    images = reductions["image"].transform(items.image.features.euclidean())
    ones = np.ones((len(items), 1))
    return np.hstack([texts * items.text.present[:, None], ones]), np.hstack([images, ones])


def _translate(translators: Array, texts: Array, images: Array) -> Array:
    """(n, L): each pair's score under each class's translator."""
    return (np.tensordot(images, translators, (1, 2)) @ texts[:, :, None])[:, :, 0]


def _logistic(scores: Array, labels: Array) -> tuple[float, Array]:
    """The loss, and its derivative by each score."""
    softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
    return softplus.sum() - scores[labels].sum(), np.exp(scores - softplus) - labels


def _minimise_with_trace_norm(loss: Objective, start: Array, penalty: float) -> Array:
    """Accelerated proximal gradient, with backtracking, and restarts when momentum misleads."""
    current = ahead = start
    step = 1.0
    streak = 0  # Iterations since the momentum was last restarted.
    for _ in range(MAX_ITERATIONS):
        value, gradient = loss(ahead)
        while True:
            proposal = _shrink(ahead - step * gradient, step * penalty)
            move = proposal - ahead
            if loss(proposal)[0] <= value + np.vdot(gradient + move / (2 * step), move) + 1e-9:
                break
            step /= 2
        if np.linalg.norm(move, axis=(1, 2)).max() <= GRADIENT_TOLERANCE * step * penalty:
            return proposal
        streak = 0 if np.vdot(move, proposal - current) < 0 else streak + 1
        ahead = proposal + streak / (streak + 3) * (proposal - current)
        current = proposal
        step *= 1.1
    raise unconverged("tti")


def _shrink(matrices: Array, amount: float) -> Array:
    """Lower every singular value by `amount`, but not below zero."""
    left, values, right = np.linalg.svd(matrices, full_matrices=False)
    return left * np.maximum(values - amount, 0)[:, None] @ right
