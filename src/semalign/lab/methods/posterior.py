"""The project's own method: rank by the probability of sharing a class."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, sample_rows, sigmoid, softmax
from semalign.core.estimator import NonNegative
from semalign.core.features import MODALITIES
from semalign.lab.methods.items import Items, Training
from semalign.lab.methods.method import Need, offered
from semalign.lab.methods.scorer import Scorer
from semalign.lab.methods.tasks import ITEM_TASKS, Task
from semalign.lab.methods.tuning import (
    TUNING_FOLDS,
    Fold,
    Tuned,
    ValidationSearch,
    training_folds,
    without_labels,
)
from semalign.lab.semantics.classifier import class_prior

COSINE_WEIGHTS = (0.5, 1.0, 2.0, 4.0)
LOGIT_SCALES = np.geomspace(10, 320, 16)
TUNING_PAIRS = 900
CENTRING = 0.3
"""The fraction of the mean query that is subtracted from each query, which demotes hubs."""

ClassShare = Annotated[float, Field(gt=0, le=1)]


class Posterior(Tuned):
    """Scores s = smn · smn + weight × cosine, and puts an item's own pair before its class.

    The inner product of calibrated SMNs is the probability that two items share their class, or
    the expected number of shared labels. An item's SMN fuses the modalities that it shows.
    Classes cannot tell a red bus from a blue one, so the cosine of pretrained embeddings is
    added where there are any. Under a joint encoder, `Scorer` then mixes s with the chance that
    an image and a text are a pair, unless `weight` is a number.
    """

    tasks = ITEM_TASKS
    needs = (Need.LABELS,)
    reads_features = True
    grids = ("weight", "share")

    weight: NonNegative | None = None
    share: ClassShare | Annotated[tuple[ClassShare, ...], Field(min_length=1)] = (0.4, 0.7)
    image_weight: NonNegative = 0.25

    scale_ = 0.0  # No mixture, as in stored files that lack it.

    @property
    def served(self) -> tuple[Task, ...]:
        """Without labelled texts, only search by picture."""
        return self.tasks if self.prior_.any() else (Task.IMAGE_TO_IMAGE,)

    def train(self, training: Training) -> Self:
        """Find the class prior and, under a joint encoder, the mixture's scale and weights."""
        offers = offered(training)
        has_text = training.text.present & (Need.LABELLED_TEXTS in offers)
        text_labels = training.labels[has_text & training.labels.any(axis=1)]
        self.prior_ = class_prior(text_labels, training.multilabel)
        self.image_weight_ = self.image_weight if Need.PRETRAINED in offers else 0.0
        self.joint_ = {Need.JOINT_ENCODER, Need.LABELLED_TEXTS} <= offers
        self.scale_ = 0.0
        if self.weight is None and self.joint_ and Need.PAIRS in offers:
            self.scale_ = _fit_logit_scale(training, self.seed)
            pairs = training.pairs(labelled=False)
            self.means_ = {
                side: pairs.view(side).features.values.mean(axis=0) for side in MODALITIES
            }
        return super().train(training)

    def embed_queries(self, items: Items, task: Task) -> Array:
        """The query's SMN, followed by its weighted embedding if the cosine counts."""
        query = items.view(task.asks)
        weight = self._weight(task)
        if not weight:
            return query.smn
        common = CENTRING * self.means_[task.asks] if self.scale_ and task.crosses else 0
        return np.hstack([query.smn, weight * (query.features.values - common)])

    def embed_gallery(self, items: Items, task: Task) -> Array:
        """The fused SMN, followed by the item's embedding if the cosine counts."""
        smn = fuse(items, self.prior_, self.multilabel_)
        embeddings = items.view(task.answers).features.values
        return np.hstack([smn, embeddings]) if self._weight(task) else smn

    def scorer(self, task: Task) -> Scorer:
        """The own-pair mixture between modalities, if it was fitted; else the inner product."""
        if not (self.scale_ and task.crosses):
            return Scorer()
        return Scorer(len(self.prior_), self.scale_ / self.cross_weight_, self.setting("share"))

    def _weight(self, task: Task) -> float:
        return self.cross_weight_ if task.crosses else self.image_weight_

    def _candidates(self, name: str) -> tuple[Any, ...]:
        values = super()._candidates(name)
        if name == "weight" and self.weight is None:
            values = COSINE_WEIGHTS
        return values if self.scale_ else values[:1]  # Without a mixture there is nothing to tune.

    def _solve(self, _: None, weight: float, share: float) -> None:
        self.cross_weight_ = weight if self.joint_ else 0.0

    def _folds(self, training: Training) -> Iterable[Fold]:
        return training_folds(training, TUNING_FOLDS, self.seed, TUNING_PAIRS)

    def _searches(self, held_out: Training) -> list[ValidationSearch]:
        """Both directions, judged once by labels and once by the query's own pair."""
        return [
            ValidationSearch(items, task, self.seed)
            for task in (Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE)
            for items in (held_out, without_labels(held_out))
        ]


def _fit_logit_scale(training: Training, seed: int) -> float:
    """The inverse temperature of a softmax over cosines, by the likelihood of the true pairs."""
    rows = np.flatnonzero(training.paired)
    pairs = training[rows[sample_rows(len(rows), TUNING_PAIRS // TUNING_FOLDS, seed)]]
    cosines = pairs.image.features.values @ pairs.text.features.values.T
    likelihoods = [_log(softmax(scale * cosines).diagonal()).sum() for scale in LOGIT_SCALES]
    return float(LOGIT_SCALES[np.argmax(likelihoods)])


def fuse(items: Items, prior: Array | None, multilabel: bool) -> Array:
    """Each item's SMN from what it shows: image × text / prior, normalised, where it has both.

    That is Bayes' rule if image and text are independent given the class. `prior` is the one
    that the text classifier learned, and that the product would count a second time; None if
    there is no such classifier. A text cannot speak for or against a class that no training
    text had, whose prior is 0, so that class keeps the image's probability.
    """
    image, text = items.image, items.text
    smn = np.where(image.present[:, None], image.smn, text.smn)
    if prior is None or not prior.any():
        return smn
    cells = np.ix_(image.present & text.present, prior > 0)
    from_image, from_text = image.smn[cells], text.smn[cells]
    prior = prior[prior > 0]
    if multilabel:
        smn[cells] = sigmoid(_log_odds(from_image) + _log_odds(from_text) - _log_odds(prior))
    else:
        fused = softmax(_log(from_image) + _log(from_text) - _log(prior))
        smn[cells] = from_image.sum(axis=1, keepdims=True) * fused
    return smn


def _log(probabilities: Array) -> Array:
    return np.log(np.maximum(probabilities, 1e-12))


def _log_odds(probabilities: Array) -> Array:
    return _log(probabilities) - _log(1 - probabilities)
