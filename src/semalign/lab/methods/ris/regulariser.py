"""The RIS estimator: Algorithms 1 and 2."""

import logging
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from semalign.core.arrays import Array, dense, shares
from semalign.core.errors import InputError
from semalign.core.estimator import NonNegative
from semalign.core.features import Features
from semalign.core.labels import indicator, is_multilabel
from semalign.core.neighbours import nearest
from semalign.core.progress import progress
from semalign.lab.methods.items import Items, Training
from semalign.lab.methods.needs import Need
from semalign.lab.methods.ris.active_set import solve_active_set
from semalign.lab.methods.ris.admm import solve_admm
from semalign.lab.methods.ris.problem import OperatorProblem
from semalign.lab.methods.ris.weights import WEIGHTS, WeightsName
from semalign.lab.methods.shapes import Regulariser

logger = logging.getLogger(__name__)

QUADPROG_CLASSES, QUADPROG_ITEMS = 10, 1000
"""The largest problem on which `solver="auto"` takes quadprog."""
QUADPROG_ENTRIES = 2e8
"""The largest constraint matrix that quadprog is given at all."""


class RIS(Regulariser):
    """Pulls the SMNs of gallery images toward those of their texts, by one operator per class.

    With the image SMNs T and text SMNs A of a class, its operator solves

        minimise |TH - A|² + rho |H - I|²    subject to  TH ≥ 0,  H1 = 1.

    From Costa Pereira and Vasconcelos, "Cross-modal domain adaptation for text-based
    regularization of image semantics in image retrieval systems", CVIU 2014.

    Args:
        rho: 0 is the paper's problem; a very large value leaves images as they are.
        strategy: "classification" applies the best class's operator (Algorithm 2-(i)), and
            "interpolation" a weighted mean of all (Algorithm 2-(ii)).
        weights: What turns an SMN into those weights.
        missing_text: An image without text takes its weights from its own SMN ("image") or from
            the text of the "nearest" training image, or stays "unregularised".
        solver: "auto" takes quadprog up to 10 classes and 1,000 items a class, else ADMM.

    >>> images = [[0.6, 0.4], [0.4, 0.6], [0.5, 0.5], [0.3, 0.7]]
    >>> texts = [[0.9, 0.1], [0.9, 0.1], [0.2, 0.8], [0.2, 0.8]]
    >>> ris = RIS(rho=0).fit(images, texts, ["cat", "cat", "dog", "dog"])
    >>> ris.transform([[0.5, 0.5]], [[1.0, 0.0]]).round(2)
    array([[0.9, 0.1]])
    """

    needs = (Need.LABELLED_PAIRS,)

    rho: NonNegative = 0.01
    strategy: Literal["interpolation", "classification"] = "interpolation"
    weights: WeightsName = "smn"
    missing_text: Literal["image", "nearest", "unregularised"] = "image"
    solver: Literal["auto", "quadprog", "admm"] = "auto"

    def fit(self, image_smn: ArrayLike, text_smn: ArrayLike, labels: Any) -> Self:
        """Learn `operators_`, (L, L, L), from SMNs whose columns follow the sorted `classes_`."""
        labels, self.classes_ = indicator(labels)
        image_smn = _checked(image_smn, "image_smn", labels.shape)
        text_smn = _checked(text_smn, "text_smn", labels.shape)
        are_distributions = np.allclose(np.vstack([image_smn, text_smn]).sum(axis=1), 1, atol=1e-3)
        self.multilabel_ = is_multilabel(labels)
        if not (are_distributions or self.multilabel_):
            raise InputError("with one label per item, each SMN should sum to 1")
        labelled = labels.any(axis=1)
        return self._fit(image_smn[labelled], text_smn[labelled], labels[labelled])

    def transform(self, image_smn: ArrayLike, text_smn: ArrayLike | None = None) -> Array:
        """The regularised SMNs of gallery images. Never apply this to a query."""
        image_smn = _checked(image_smn, "image_smn", (len(dense(image_smn)), len(self.classes_)))
        if text_smn is not None:
            text_smn = _checked(text_smn, "text_smn", image_smn.shape)
            return self._apply(image_smn, self.text_weights_.transform(text_smn))
        if self.missing_text == "unregularised":
            return image_smn
        if self.missing_text == "image":
            return self._apply(image_smn, self.image_weights_.transform(image_smn))
        return self.transform(image_smn, self.texts_[nearest(image_smn, self.images_, 1)[:, 0]])

    def regularise(self, items: Items) -> Array:
        images, has_text = items.image.smn, items.text.present
        smn = np.empty(images.shape)
        smn[has_text] = self.transform(images[has_text], items.text.smn[has_text])
        smn[~has_text] = self.transform(images[~has_text])
        return smn

    def _prepare(self, training: Training) -> Training:
        return training.pairs()

    def _solve(self, pairs: Training) -> None:
        self.classes_ = np.arange(pairs.labels.shape[1])
        self._fit(pairs.image.smn, pairs.text.smn, pairs.labels)

    def _fit(self, image_smn: Array, text_smn: Array, labels: Array) -> Self:
        if empty := np.count_nonzero(~labels.any(axis=0)):
            logger.warning(f"classes with no training pair, which RIS leaves as they are: {empty}")
        with threadpool_limits(1):
            operators = [
                self._operator(image_smn[members], text_smn[members])
                for members in progress(labels.T, "RIS operators")
            ]
        self.operators_ = np.stack(operators)
        self.text_weights_ = WEIGHTS[self.weights](seed=self.seed).fit(text_smn, labels)
        if self.missing_text == "image":
            self.image_weights_ = WEIGHTS[self.weights](seed=self.seed).fit(image_smn, labels)
        elif self.missing_text == "nearest":
            self.images_, self.texts_ = image_smn, text_smn
        return self

    def _operator(self, image_smn: Array, text_smn: Array) -> Array:
        count, classes = image_smn.shape
        if not image_smn.any():
            return np.eye(classes)
        problem = OperatorProblem(image_smn, text_smn, self.rho, self.multilabel_)
        is_small = classes <= QUADPROG_CLASSES and count <= QUADPROG_ITEMS
        if self.solver == "admm" or (self.solver == "auto" and not is_small):
            return solve_admm(problem)
        if image_smn.size * problem.target.size > QUADPROG_ENTRIES:
            raise InputError(
                f"{count} items of one of {classes} classes are too many for quadprog: "
                "set ris.solver to admm"
            )
        return solve_active_set(problem)

    def _apply(self, image_smn: Array, scores: Array) -> Array:
        weights = shares(scores)
        if self.strategy == "classification":
            weights = np.eye(len(self.classes_))[scores.argmax(axis=1)]
        smn = np.zeros(image_smn.shape)
        for weight, operator in zip(weights.T, self.operators_, strict=True):
            smn += weight[:, None] * (image_smn @ operator)
        # The constraints hold on training rows only.
        return smn.clip(0, 1) if self.multilabel_ else shares(smn)


def _checked(smn: ArrayLike, name: str, shape: tuple[int, ...]) -> Array:
    values = Features.of(smn, name, "signed").values.astype(float)
    if values.shape != shape:
        raise InputError(f"{name} should be (items, classes) = {shape}, but is {values.shape}")
    if values.min(initial=0) < -1e-6 or values.max(initial=0) > 1 + 1e-6:
        raise InputError(f"{name} should hold probabilities, between 0 and 1")
    return values.clip(0, 1)
