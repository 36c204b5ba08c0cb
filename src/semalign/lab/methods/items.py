"""What a method sees of a set of items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.core.features import Features, Modality


@dataclass(frozen=True)
class View:
    """Items in one modality. Where `present` is false, neither field means anything."""

    features: Features
    smn: Array

    @property
    def present(self) -> Array:
        """The mask of items that have this modality."""
        return self.features.present

    def __getitem__(self, rows: Array | slice) -> "View":
        return View(self.features[rows], self.smn[rows])

    def keeping(self, keep: Array) -> "View":
        """The same rows, with those outside the mask `keep` erased."""
        uniform = 1 / max(self.smn.shape[1], 1)
        return View(self.features.keeping(keep), np.where(keep[:, None], self.smn, uniform))


@dataclass(frozen=True)
class Items:
    """The same items in both modalities, row for row."""

    image: View
    text: View

    def __len__(self) -> int:
        return len(self.image.smn)

    def __getitem__(self, rows: Array | slice) -> "Items":
        return Items(self.image[rows], self.text[rows])

    def view(self, modality: Modality) -> View:
        """The items' images or their texts."""
        return self.image if modality == "image" else self.text

    def only(self, modality: Modality) -> "Items":
        """The items with their other modality erased, so that no method can use it."""
        nothing = np.zeros(len(self), bool)
        if modality == "image":
            return Items(self.image, self.text.keeping(nothing))
        return Items(self.image.keeping(nothing), self.text)


@dataclass(frozen=True)
class Training(Items):
    """The training items, unlabelled ones included. Their SMNs are out of fold.

    Attributes:
        labels: (n, L) booleans; an unlabelled item has a row of False.
        groups: (n,) equal for duplicates, which folds keep together.
        multilabel: Whether SMNs hold one probability per label, in place of a distribution.
        validation: The mask of items that the source itself sets aside for validation, if any.
        classes: The names of the L classes, if they are known.
    """

    labels: Array
    groups: Array
    multilabel: bool
    validation: Array | None = None
    classes: Sequence[str] | Array = ()

    def __getitem__(self, rows: Array | slice) -> Self:
        return replace(
            self,
            image=self.image[rows],
            text=self.text[rows],
            labels=self.labels[rows],
            groups=self.groups[rows],
            validation=None if self.validation is None else self.validation[rows],
        )

    @property
    def class_names(self) -> Array:
        """The classes' names, or else their numbers."""
        return np.array(self.classes) if len(self.classes) else np.arange(self.labels.shape[1])

    @property
    def paired(self) -> Array:
        """The mask of items that have an image and a text."""
        return self.image.present & self.text.present

    @property
    def complete(self) -> Array:
        """The mask of items that have an image, a text and a label."""
        return self.paired & self.labels.any(axis=1)

    def pairs(self, labelled: bool = True) -> Self:
        """The items with an image, a text and, if `labelled`, a label. Refuses fewer than two."""
        rows = self.complete if labelled else self.paired
        if np.count_nonzero(rows) < 2:
            parts = "an image, a text and a label" if labelled else "both an image and a text"
            raise InputError(f"fewer than two training items have {parts}")
        return self[rows]
