"""What search asks of a project's trained model. The lab implements it, as a plug-in."""

from functools import lru_cache
from pkgutil import resolve_name
from typing import Protocol

from semalign.core.arrays import Array
from semalign.core.features import Features, Modality
from semalign.index.index import Index
from semalign.index.stored_model import StoredModel
from semalign.search.ranker import Ranker

IMPLEMENTATION = "semalign.lab.model:Model"


class TrainedModel(Protocol):
    """Classifiers and methods that a pipeline has fitted."""

    classes: list[str]
    methods: list[str]

    @property
    def multilabel(self) -> bool:
        """Whether an item may have several classes."""

    def classifies(self, modality: Modality) -> bool:
        """Whether it had enough labels on this modality to learn a classifier."""

    def probabilities(self, modality: Modality, features: Features) -> Array:
        """(n, L) class probabilities, by one modality alone."""

    def class_probabilities(self, index: Index, rows: Array) -> Array:
        """(n, L) class probabilities of some rows, by image and text together."""

    def ranker(self, name: str, index: Index) -> Ranker:
        """One of its `methods`, over an index."""


def trained_model(index: Index) -> TrainedModel | None:
    """The index's trained model, if it was given one."""
    return _opened(index.model) if index.model else None


@lru_cache(1)
def _opened(stored: StoredModel) -> TrainedModel:
    return resolve_name(IMPLEMENTATION)(stored)
