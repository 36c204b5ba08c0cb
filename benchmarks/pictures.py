"""Encoded collections, of which a benchmark shows only some captions and labels."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array
from semalign.core.features import Features
from semalign.core.home import cache_folder
from semalign.index.index import Index
from semalign.index.model import Model
from semalign.index.teaching import untaught_model
from semalign.search.scoring import Trial, shown_index
from semalign.sources.items import Item
from semalign.sources.loading import read_collection
from semalign.sources.options import SourceOptions


@cache
def pretrained() -> Model:
    return untaught_model(None, cache_folder() / "benchmark-model")


@dataclass(frozen=True, eq=False)
class Pictures:
    items: list[Item]
    image: Features

    @classmethod
    def of(cls, items: list[Item]) -> "Pictures":
        return cls(items, pretrained().encoder("image").transform([item.path for item in items]))

    @classmethod
    def read(cls, source: Path) -> "Pictures":
        return cls.of(read_collection(source, SourceOptions()).items)

    @property
    def labels(self) -> Array:
        return np.array([item.labels[0] for item in self.items])

    @property
    def is_test(self) -> Array:
        return np.array([item.split == "test" for item in self.items])

    def only(self, rows: Array) -> "Pictures":
        return Pictures([self.items[row] for row in rows], self.image[rows])

    def showing(self, texts: dict[int, Sequence[str]], labelled: Container[int] = ()) -> Index:
        captions = [texts.get(row, ()) for row in range(len(self.items))]
        labels = [item.labels if row in labelled else () for row, item in enumerate(self.items)]
        return shown_index(captions, labels, self.image, pretrained())

    def order(self, seed: int) -> Array:
        return np.random.default_rng(seed).permutation(len(self.items))

    def examples(self, count: int, seed: int) -> set[int]:
        """So many pictures of each class, and no test picture."""
        order, labels = self.order(seed), self.labels
        order = order[~self.is_test[order]]
        return {row for name in set(labels) for row in order[labels[order] == name][:count]}

    def trial(self, gallery: Array, limits: tuple[int, int]) -> Trial:
        return Trial.of([item.captions for item in self.items], np.sort(gallery), limits)

    def class_trial(self, gallery: Array) -> Trial:
        """Each class name is a query."""
        names, gallery = sorted({n for item in self.items for n in item.labels}), np.sort(gallery)
        relevant = np.array([[n in self.items[row].labels for row in gallery] for n in names])
        return Trial([name.replace("-", " ") for name in names], gallery, relevant)
