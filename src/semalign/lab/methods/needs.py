"""What a method must have to learn from, and what a collection offers."""

from enum import Enum

from semalign.core.arrays import Array
from semalign.lab.methods.items import Training


class Need(Enum):
    LABELS = "labelled pictures of two classes"
    LABELLED_TEXTS = "labelled captions of two classes"
    PAIRS = "captioned pictures"
    LABELLED_PAIRS = "pictures with both a caption and a label"
    JOINT_ENCODER = "one pretrained model for pictures and texts"
    PRETRAINED = "a pretrained image encoder"


def offered(training: Training) -> set[Need]:
    image, text = training.image, training.text

    def classes(rows: Array) -> int:
        return int(training.labels[rows].any(axis=0).sum())

    pictures, texts = classes(image.present) > 1, classes(text.present) > 1
    met = {
        Need.LABELS: pictures,
        Need.LABELLED_TEXTS: texts,
        Need.PAIRS: training.paired.sum() > 1,
        Need.LABELLED_PAIRS: pictures and texts and training.complete.sum() > 1,
        Need.JOINT_ENCODER: image.features.shares_space_with(text.features),
        Need.PRETRAINED: image.features.space is not None,
    }
    return {need for need, is_met in met.items() if is_met}
