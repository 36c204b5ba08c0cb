"""What a method must have to learn from, and what a collection offers."""

from enum import Enum

from semalign.core.arrays import Array
from semalign.lab.methods.items import Training


class Need(Enum):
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
