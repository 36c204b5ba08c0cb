"""Text SMNs as a source domain and image SMNs as a target, as in the RIS paper's section 5.4."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from semalign.core.arrays import Array, sample_rows
from semalign.core.errors import InputError
from semalign.core.features import Modality
from semalign.core.labels import shared_labels
from semalign.lab.methods.baselines.fitting import require_at_most
from semalign.lab.methods.families import SharedSpace
from semalign.lab.methods.items import Training, View
from semalign.lab.methods.tasks import Task

MAX_DOMAIN_CLASSES = 256
PAIRED_ROWS = 3000


class Domains:
    """The labelled texts and the labelled images, which need not be of the same items."""

    def __init__(self, training: Training, name: str) -> None:
        require_at_most(name, MAX_DOMAIN_CLASSES, training.labels.shape[1], "classes")
        labelled = training.labels.any(axis=1)
        texts, images = labelled & training.text.present, labelled & training.image.present
        if not (texts.any() and images.any()):
            raise InputError(f"{name} needs labelled training texts and labelled training images")
        self.source = training.text.smn[texts]
        self.source_labels = training.labels[texts]
        self.target = training.image.smn[images]
        self.target_labels = training.labels[images]

    def pairs(self, count: int, seed: int) -> "Pairs":
        """At most `count` random pairs that share a label, and as many that do not."""
        texts = sample_rows(len(self.source), PAIRED_ROWS, seed)
        images = sample_rows(len(self.target), PAIRED_ROWS, seed)
        alike = shared_labels(self.source_labels[texts], self.target_labels[images]) > 0
        rng = np.random.default_rng(seed)
        kinds = np.flatnonzero(alike), np.flatnonzero(~alike)
        drawn = [rng.choice(kind, min(count, len(kind)), replace=False) for kind in kinds]
        text, image = np.unravel_index(np.concatenate(drawn), alike.shape)
        return Pairs(self.source[texts[text]], self.target[images[image]], alike[text, image])


class Pairs(NamedTuple):
    """A row per pair of a text and an image; `alike` is true where they share a label."""

    source: Array
    target: Array
    alike: Array


class LearnedMetric(SharedSpace):
    """Compares image SMNs x and y through the matrix FFᵀ, where F is `factor_`.

    The distance "dot" is xᵀFFᵀy, and "euclidean" is |Fᵀ(x - y)|.
    """

    tasks = (Task.IMAGE_TO_IMAGE,)

    if TYPE_CHECKING:
        factor_: Array

    def project(self, view: View, modality: Modality) -> Array:
        """xF, for each SMN x."""
        return view.smn @ self.factor_
