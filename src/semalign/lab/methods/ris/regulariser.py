"""The RIS estimator: Algorithms 1 and 2."""

import logging
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from threadpoolctl import threadpool_limits

from semalign.core.arrays import Array, dense, shares
from semalign.core.errors import InputError
from semalign.core.estimator import NonNegative
from semalign.core.features import Features
from semalign.core.labels import indicator, is_multilabel
from semalign.core.neighbours import nearest
from semalign.core.progress import progress
from semalign.lab.methods.families import Regulariser
from semalign.lab.methods.items import Items, Training, View
from semalign.lab.methods.method import Need
from semalign.lab.methods.ris.active_set import solve_active_set
from semalign.lab.methods.ris.admm import solve_admm
from semalign.lab.methods.ris.problem import OperatorProblem
from semalign.lab.methods.ris.weights import WEIGHT_FUNCTIONS, Weights, WeightsName
from semalign.lab.semantics.similarity import sharpen

logger = logging.getLogger(__name__)

QUADPROG_CLASSES = 10
QUADPROG_ITEMS = 1000
"""The largest problem on which `solver="auto"` takes quadprog."""
QUADPROG_ENTRIES = 2e8
"""The largest constraint matrix that quadprog is given at all."""


class _Prepared(NamedTuple):
    pairs: Training
    text_weights: Weights
    image_weights: Weights | None


class RIS(Regulariser):
    """Pulls the SMNs of gallery images toward those of their texts, by one operator per class.

    With the image SMNs T and text SMNs A of a class, its operator solves

        minimise |TH - A|² + rho |H - I|² + text_pull |H - 1μᵀ|²    subject to  TH ≥ 0,  H1 = 1,

    where μ is the mean row of A. From Costa Pereira and Vasconcelos, "Cross-modal domain
    adaptation for text-based regularization of image semantics in image retrieval systems",
    CVIU 2014. The two penalties and the sharpening are not in the paper.

    Args:
        rho: 0 is the paper's problem; a very large value leaves images as they are.
        text_pull: 0 is the paper's problem; a very large value maps a class's images to its
            mean text. Cross-validation picks from a list.
        sharpening: The power to which image SMNs are first raised, or a list of candidates.
            `transform` applies it to gallery images, and `sharpen` to queries.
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
    grids = ("sharpening", "text_pull")

    rho: NonNegative = 0.01
    text_pull: NonNegative | Annotated[tuple[NonNegative, ...], Field(min_length=1)] = 0.0
    strategy: Literal["interpolation", "classification"] = "interpolation"
    weights: WeightsName = "smn"
    missing_text: Literal["image", "nearest", "unregularised"] = "image"
    solver: Literal["auto", "quadprog", "admm"] = "auto"

    def fit(self, image_smn: ArrayLike, text_smn: ArrayLike, labels: Any) -> Self:
        """Learn `operators_`, (L, L, L), from SMNs whose columns follow the sorted `classes_`."""
        labels, classes = indicator(labels)
        image_smn = _checked(image_smn, "image_smn", labels.shape)
        text_smn = _checked(text_smn, "text_smn", labels.shape)
        multilabel = is_multilabel(labels)
        are_distributions = np.allclose(np.vstack([image_smn, text_smn]).sum(axis=1), 1, atol=1e-3)
        if not (are_distributions or multilabel):
            raise InputError("with one label per item, each SMN should sum to 1")
        no_features = Features.blank(np.ones(len(labels), bool))
        image, text = View(no_features, image_smn), View(no_features, text_smn)
        groups = np.arange(len(labels))
        return self.train(Training(image, text, labels, groups, multilabel, classes=classes))

    def train(self, training: Training) -> Self:
        """Learn the operators from the items that have an image, a text and a label."""
        self.classes_ = training.class_names
        super().train(training)
        empty = np.count_nonzero(~training.pairs().labels.any(axis=0))
        if empty:
            logger.warning(f"classes with no training pair, which RIS leaves as they are: {empty}")
        return self

    def transform(self, image_smn: ArrayLike, text_smn: ArrayLike | None = None) -> Array:
        """The regularised SMNs of gallery images (Algorithm 2). Never apply this to a query."""
        image_smn = _checked(image_smn, "image_smn", (len(dense(image_smn)), len(self.classes_)))
        if text_smn is not None:
            text_smn = _checked(text_smn, "text_smn", image_smn.shape)
            return self._apply(image_smn, self.text_weights_.transform(text_smn))
        if self.missing_text == "unregularised":
            return self.sharpen(image_smn)
        if self.missing_text == "image":
            return self._apply(image_smn, self.image_weights_.transform(image_smn))
        return self.transform(image_smn, self.texts_[nearest(image_smn, self.images_, 1)[:, 0]])

    def regularise(self, items: Items) -> Array:
        """Regularise each gallery image by its text, or as `missing_text` says if it has none."""
        images = items.image.smn
        has_text = items.text.present
        smn = np.empty(images.shape)
        smn[has_text] = self.transform(images[has_text], items.text.smn[has_text])
        smn[~has_text] = self.transform(images[~has_text])
        return smn

    def _prepare(self, training: Training) -> _Prepared:
        """The complete pairs, and the functions that weigh the operators."""
        pairs = training.pairs()
        function = WEIGHT_FUNCTIONS[self.weights]
        by_text = function(seed=self.seed).fit(pairs.text.smn, pairs.labels)
        by_image = None
        if self.missing_text == "image":
            by_image = function(seed=self.seed).fit(pairs.image.smn, pairs.labels)
        return _Prepared(pairs, by_text, by_image)

    def _solve(self, prepared: _Prepared, sharpening: float, text_pull: float) -> None:
        """Algorithm 1: an operator for each class."""
        pairs = prepared.pairs
        images = sharpen(pairs.image.smn, sharpening, self.multilabel_)
        with threadpool_limits(1):
            operators = [
                self._operator(images[members], pairs.text.smn[members], text_pull)
                for members in progress(pairs.labels.T, "RIS operators")
            ]
        self.operators_ = np.stack(operators)
        self.text_weights_ = prepared.text_weights
        if prepared.image_weights is not None:
            self.image_weights_ = prepared.image_weights
        if self.missing_text == "nearest":
            self.images_ = pairs.image.smn
            self.texts_ = pairs.text.smn

    def _operator(self, image_smn: Array, text_smn: Array, text_pull: float) -> Array:
        count, classes = image_smn.shape
        if not image_smn.any():
            return np.eye(classes)
        problem = OperatorProblem(image_smn, text_smn, self.rho, self.multilabel_, text_pull)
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
        image_smn = self.sharpen(image_smn)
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
