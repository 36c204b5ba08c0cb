"""A source as the pipeline sees it: rows, with a matrix of labels."""

import hashlib
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np

from semalign.core.arrays import Array, Matrix, is_sparse
from semalign.core.errors import InputError
from semalign.core.features import Features, Modality
from semalign.sources.entries import Entry, by_picture
from semalign.sources.items import Item, Problem

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("id", "image", "text", "label", "split")
MAX_CLASSES = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The n usable rows of a source, and its L `classes`: the labels that are common enough.

    Attributes:
        features: Those that the source holds, if it holds no pictures.
        skipped: The rows and files that cannot be used.
        notes: What the user should know of the reading.
    """

    entries: list[Entry]
    classes: list[str]
    features: dict[Modality, Features]
    skipped: list[Problem]
    notes: list[str]
    credit: str
    source: str

    def __len__(self) -> int:
        return len(self.entries)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} items in {len(self.classes)} classes from {self.source}>"

    @cached_property
    def items(self) -> "pd.DataFrame":
        """Strings, "" where missing: the `COLUMNS`, and then the source's others.

        The ids are unique. Labels are joined by "|", rare ones included.
        """
        import pandas as pd

        other = list(dict.fromkeys(name for entry in self.entries for name in entry.cells))
        rows = [
            [entry.id, entry.image, entry.text, "|".join(entry.labels), entry.default_split]
            + [entry.cells.get(name, "") for name in other]
            for entry in self.entries
        ]
        return pd.DataFrame(rows, columns=[*COLUMNS, *other], dtype=str)

    @cached_property
    def image_paths(self) -> list[str]:
        """Each row's file as seen from the working directory, or ""."""
        return [entry.path for entry in self.entries]

    @cached_property
    def digests(self) -> list[str]:
        """The SHA-256 of each of those files, or ""."""
        return [entry.digest for entry in self.entries]

    @cached_property
    def labels(self) -> Array:
        """(n, L) booleans, a column per class."""
        columns = {name: column for column, name in enumerate(self.classes)}
        matrix = np.zeros((len(self), len(columns)), bool)
        for row, entry in enumerate(self.entries):
            matrix[row, [columns[label] for label in entry.labels if label in columns]] = True
        return matrix

    @cached_property
    def groups(self) -> Array:
        """(n,) Equal for rows that show the same picture, under whatever name."""
        images = self.features.get("image")
        keys = self.digests if images is None else _row_digests(images.values)
        numbers: dict[Hashable, int] = {}
        # A row without a picture is a group of its own.
        groups = [numbers.setdefault(key or row, len(numbers)) for row, key in enumerate(keys)]
        return np.array(groups, int)

    def pictures(self) -> Self:
        """A row for each picture or lone text, with the columns that its file gives.

        A picture that the source puts in several splits keeps a row in each.
        """
        rows = by_picture(self.entries, across_splits=False)
        return replace(self, entries=[replace(row, cells=row.columns) for row in rows])

    def to_items(self) -> list[Item]:
        """An item for each row, with all its labels, rare ones included."""
        return [entry.to_item() for entry in self.entries]

    def require_trainable(self) -> None:
        """Refuse what no method can use. What each needs beyond this, it declares itself."""
        if not (self.features or any(self.image_paths)):
            raise InputError(f"{self.source} has no picture: add some, or set ingest.image_column")
        if len(self.classes) > MAX_CLASSES:
            raise InputError(
                f"{self.source} has {len(self.classes):,} classes and the limit is "
                f"{MAX_CLASSES:,}: keep the commonest with ingest.top_classes"
            )


def _row_digests(values: Matrix) -> Iterator[bytes]:
    """Empty for a row of zeros, which says nothing of its picture."""
    rows = values
    if is_sparse(values):
        spans = (slice(*ends) for ends in pairwise(values.indptr))
        rows = (np.concatenate([values.indices[span], values.data[span]]) for span in spans)
    return (hashlib.sha256(row.tobytes()).digest() if row.any() else b"" for row in rows)
