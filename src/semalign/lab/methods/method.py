"""The interface of a method, which the evaluator and search use, and what one needs to learn."""

from enum import StrEnum
from typing import Any, ClassVar, Self

from semalign.core.arrays import Array
from semalign.core.estimator import Estimator
from semalign.core.registry import METHODS
from semalign.lab.methods.items import Items, Training
from semalign.lab.methods.scorer import Scorer
from semalign.lab.methods.tasks import Task


class Need(StrEnum):
    """Something that a method learns from. The value is how a message names it."""

    LABELS = "labelled pictures of two classes"
    LABELLED_TEXTS = "labelled captions of two classes"
    PAIRS = "captioned pictures"
    LABELLED_PAIRS = "pictures with both a caption and a label"
    JOINT_ENCODER = "one pretrained model for pictures and texts"
    PRETRAINED = "a pretrained image encoder"


def offered(training: Training) -> set[Need]:
    """The needs that these training items meet."""
    image, text = training.image, training.text

    def has_two_classes(rows: Array) -> bool:
        return bool(training.labels[rows].any(axis=0).sum() > 1)

    labelled_images = has_two_classes(image.present)
    labelled_texts = has_two_classes(text.present)
    met = {
        Need.LABELS: labelled_images,
        Need.LABELLED_TEXTS: labelled_texts,
        Need.PAIRS: training.paired.sum() > 1,
        Need.LABELLED_PAIRS: labelled_images and labelled_texts and training.complete.sum() > 1,
        Need.JOINT_ENCODER: image.features.shares_space_with(text.features),
        Need.PRETRAINED: image.features.space is not None,
    }
    return {need for need, is_met in met.items() if is_met}


class Method(Estimator):
    """Embeds queries and gallery items so that their inner product is the score.

    An item's vector depends on the fitted state and on that item alone. A method may finish
    with a cheap function of a few inner products, which is its `scorer`.
    """

    tasks: ClassVar[tuple[Task, ...]]
    needs: ClassVar[tuple[Need, ...]] = (Need.LABELS, Need.LABELLED_TEXTS)
    reads_features: ClassVar[bool] = False
    """False lets the pipeline load SMNs alone."""

    def unmet(self, training: Training) -> list[Need]:
        """The needs that keep it from learning from these items."""
        offers = offered(training)
        return [need for need in self.needs if need not in offers]

    @property
    def served(self) -> tuple[Task, ...]:
        """Those of `tasks` that the fitted method can do. Some take texts or a joint encoder."""
        return self.tasks

    def scorer(self, task: Task) -> Scorer:
        """The function from the vectors of queries and gallery to scores."""
        return Scorer()

    def tuned_values(self) -> dict[str, Any]:
        """The parameters whose values were chosen on training folds, with those values."""
        return {}

    def train(self, training: Training) -> Self:
        """Learn from the training items, and from nothing else."""
        raise NotImplementedError

    def embed_queries(self, items: Items, task: Task) -> Array:
        """(n, d): a vector for each query, which shows only the modality `task.asks`."""
        raise NotImplementedError

    def embed_gallery(self, items: Items, task: Task) -> Array:
        """(n, d): a vector for each gallery item."""
        raise NotImplementedError


def method_class(name: str) -> type[Method]:
    """The class of a built-in method, by its name in params.yaml."""
    return METHODS[name].cls
