"""What every classifier of features into SMNs shares."""

from typing import Any, Literal, Self, cast

import numpy as np

from semalign.core.arrays import Array, blocks, shares, sigmoid, softmax
from semalign.core.errors import InputError
from semalign.core.estimator import Estimator, Seed
from semalign.core.features import Features
from semalign.core.labels import is_multilabel
from semalign.lab.semantics.names import NamePrior

ClassifierName = Literal["logistic", "kernel"]


class Classifier(Estimator):
    """Maps features to SMNs: a distribution over classes, or one probability per label."""

    seed: Seed = 0

    names_ = cast("NamePrior | None", None)  # Also for stored files that lack it.

    def fit(self, features: Features, labels: Array) -> Self:
        """Learn from the rows that are labelled and present."""
        self.fit_transform(features, labels)
        return self

    def fit_transform(
        self,
        features: Features,
        labels: Array,
        groups: Array | None = None,
        multilabel: bool | None = None,
        hints: Array | None = None,
        names: Array | None = None,
    ) -> Array:
        """Learn from the rows that are labelled and present, and give every row's SMN.

        The SMN of a row that was learned from is out of fold: it comes from a model that saw
        neither the row nor its duplicates, so it is as noisy as a new item's. `hints` are
        the rows' SMNs in another modality, which a classifier may use to soften the labels.
        `names` are the (L, d) vectors of the classes' names, in the features' own space.
        """
        used = features.present & labels.any(axis=1)
        groups = np.arange(len(labels)) if groups is None else groups
        if np.count_nonzero(labels[used].any(axis=0)) < 2:
            raise InputError("a classifier needs labelled training items of at least two classes")
        self.multilabel_ = is_multilabel(labels) if multilabel is None else multilabel
        self.prior_ = class_prior(labels[used], self.multilabel_)
        if features.space:  # `label` tells by these which pictures are of no known class.
            self.means_ = (shares(labels[used].T) @ features.values[used]).astype(np.float32)
        smn = np.empty(labels.shape)
        hints = labels if hints is None else hints
        logits = self._fit(features[used], labels[used], groups[used], hints[used])
        self.names_ = None
        if names is not None:
            points = features.values[used]
            self.names_ = NamePrior().fit(points, names, logits, labels[used], self.multilabel_)
        smn[used] = self._smn(features[used], logits)
        smn[~used] = self.transform(features[~used])
        return smn

    def transform(self, features: Features) -> Array:
        """(n, L) SMNs. An item that lacks the modality gets the class prior."""
        smn = np.tile(self.prior_, (len(features), 1))
        present = np.flatnonzero(features.present)
        for block in blocks(len(present), 2048) if len(present) else ():
            items = features[present[block]]
            smn[present[block]] = self._smn(items, self._logits(items))
        return smn

    def tuned_values(self) -> dict[str, Any]:
        """The parameters whose values were chosen on training items, with those values."""
        raise NotImplementedError

    def _fit(self, features: Features, labels: Array, groups: Array, hints: Array) -> Array:
        """Fit, and return the rows' out-of-fold logits."""
        raise NotImplementedError

    def _logits(self, features: Features) -> Array:
        raise NotImplementedError

    def _smn(self, features: Features, logits: Array) -> Array:
        if self.names_:
            logits = self.names_.transform(features.values, logits)
        return self._probabilities(logits)

    def _probabilities(self, logits: Array) -> Array:
        logits = logits.astype(float)
        return sigmoid(logits) if self.multilabel_ else softmax(logits)

    def _log_loss(self, logits: Array, labels: Array) -> float:
        probabilities = self._probabilities(logits)
        if self.multilabel_:
            likelihoods = np.where(labels, probabilities, 1 - probabilities)
        else:
            likelihoods = probabilities[labels]
        return float(-np.log(np.maximum(likelihoods, 1e-12)).sum() / len(labels))


def class_prior(labels: Array, multilabel: bool) -> Array:
    """Class frequencies, smoothed away from 0 and 1; but 0 marks a class that no item has."""
    counts = np.where(labels.any(axis=0), labels.sum(axis=0) + 0.5, 0)
    return counts / (len(labels) + 1 if multilabel else counts.sum() or 1)
