"""What PFAR shares with plain manifold alignment: targets and the shared space."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, shares
from semalign.core.errors import InputError
from semalign.core.estimator import Count
from semalign.core.features import MODALITIES, Features, Modality
from semalign.core.labels import draw, indicator, is_multilabel
from semalign.lab.methods.families import SharedSpace
from semalign.lab.methods.items import Training, View
from semalign.lab.methods.pfar.extension import Extension
from semalign.lab.methods.pfar.manifold import EdgeWeights, Manifold, Penalties
from semalign.lab.methods.reduction import Reduction
from semalign.lab.methods.tuning import TUNING_FOLDS, Fold, GridPoint, training_folds

_Side = tuple[Reduction, Callable[[Penalties], Extension]]
"""One modality's PCA, and its solver. That is memoised, since a grid repeats the penalties."""


class Alignment(SharedSpace):
    """Regresses each modality, smoothly along its manifold, on targets that pairs share."""

    reads_features = True

    neighbours: Count = 8
    edge_weights: EdgeWeights = "binary"
    components: Count | None = 128
    extension_neighbours: Count = 20
    targets: Literal["labels", "topics"] = "labels"
    labelled_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    folds: Annotated[int, Field(ge=2)] = 10

    def fit(self, image_features: Any, text_features: Any, labels: Any) -> Self:
        """Learn from a row per pair. A pair without a label still shapes both manifolds."""
        image = Features.of(image_features, "image_features")
        text = Features.of(text_features, "text_features")
        labels, classes = indicator(labels)
        if not len(image) == len(text) == len(labels):
            raise InputError(
                f"the row counts differ: {len(image)} images, {len(text)} texts "
                f"and {len(labels)} labels"
            )
        no_smn = np.zeros(labels.shape)
        groups = np.arange(len(labels))
        views = View(image, no_smn), View(text, no_smn)
        # The caller compares the coordinates, and so must know the distance: it is the first.
        fitted = replace(self, distance=self._candidates("distance")[0])
        fitted.train(Training(*views, labels, groups, is_multilabel(labels), classes=classes))
        vars(self).update(vars(fitted), distance=self.distance)
        return self

    def transform_image(self, features: Any) -> Array:
        """Coordinates in the shared space, a column per class; compare them by `distance`."""
        return self._coordinates(self._like_training(features, "image"), "image")

    def transform_text(self, features: Any) -> Array:
        """The texts' coordinates in the same space as `transform_image` gives."""
        return self._coordinates(self._like_training(features, "text"), "text")

    def train(self, training: Training) -> Self:
        """Align both modalities, with the labels of `labelled_share` of each class."""
        if self.labelled_share < 1:
            shown = draw(training.labels, training.groups, self.labelled_share, self.seed)
            training = replace(training, labels=training.labels & shown[:, None])
        self.classes_ = training.class_names
        self.kinds_ = {side: training.view(side).features.kind for side in MODALITIES}
        multilabel = training.multilabel and self.targets == "labels"
        return super().train(replace(training, multilabel=multilabel))

    def project(self, view: View, modality: Modality) -> Array:
        """The learned function f, extended to these items."""
        return self._coordinates(view.features, modality)

    def _penalties(self, setting: GridPoint, modality: Modality) -> Penalties:
        raise NotImplementedError

    def _field(self) -> tuple[int, bool]:
        """The dimension of the vector field, and whether it helps to place new points."""
        return 0, False

    def _folds(self, training: Training) -> Iterable[Fold]:
        tunes_penalties = len(self._combinations(self.grids)) > 1
        return training_folds(training, self.folds if tunes_penalties else TUNING_FOLDS, self.seed)

    def _prepare(self, training: Training) -> dict[Modality, _Side]:
        targets = self._targets(training)
        return {side: self._side(training.view(side), targets, side) for side in MODALITIES}

    def _solve(self, sides: dict[Modality, _Side], **setting: float) -> None:
        penalties = {side: self._penalties(setting, side) for side in sides}
        self.penalties_ = {side: penalties[side]._asdict() for side in sides}
        self.reductions_ = {side: reduction for side, (reduction, _) in sides.items()}
        self.extensions_ = {side: learn(penalties[side]) for side, (_, learn) in sides.items()}

    def _targets(self, training: Training) -> Array:
        """(n, r), with a row of zeros for an item that counts as unlabelled."""
        if self.targets == "labels":
            return training.labels.astype(float)
        if training.text.features.kind != "histogram":
            raise InputError("targets: topics needs texts as topic shares (text_encoder: lda)")
        shown = training.labels.any(axis=1, keepdims=True) | (self.labelled_share == 1)
        return training.text.features.euclidean().astype(float) ** 2 * shown

    def _side(self, view: View, targets: Array, modality: Modality) -> _Side:
        if np.count_nonzero(view.present) < 2:
            raise InputError(f"alignment needs at least two training items with {modality}")
        features = view.features.euclidean()[view.present]
        targets = targets[view.present]
        if not targets.any():
            raise InputError("alignment needs labelled training items in both modalities")
        reduction = Reduction(components=self.components).fit(features)
        points = reduction.transform(features)
        dimension, extends = self._field()
        manifold = Manifold(points, self.neighbours, dimension, self.edge_weights)
        bases = manifold.tangent_bases if extends else None

        def learn(penalties: Penalties) -> Extension:
            solution = manifold.solve(targets, np.count_nonzero(targets, axis=1) > 0, penalties)
            return Extension(neighbours=self.extension_neighbours).fit(points, solution, bases)

        return reduction, cache(learn)

    def _like_training(self, features: Any, modality: Modality) -> Features:
        features = Features.of(features, f"{modality} features", self.kinds_[modality])
        found = features.values.shape[1]
        expected = len(self.reductions_[modality].axes_)
        if found != expected:
            raise InputError(
                f"{modality} features have {found} columns; those fitted had {expected}"
            )
        return features

    def _coordinates(self, features: Features, modality: Modality) -> Array:
        points = self.reductions_[modality].transform(features.euclidean())
        values = self.extensions_[modality].transform(points)
        if self.setting("distance") != "dot":
            return values
        # As probabilities, so that the score is the chance of a match.
        return values.clip(0, 1) if self.multilabel_ else shares(values)
