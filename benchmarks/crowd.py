"""A collection of any size, made of real vectors that are mixed and perturbed. It has no files."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array, blocks, unit_rows
from semalign.encoders.store import Encoded, VectorStore
from semalign.index.destination import index_folder
from semalign.index.filling import fill
from semalign.index.header import Header
from semalign.index.index import Index
from semalign.index.indexing import update_index
from semalign.index.teaching import taught_model, untaught_model
from semalign.index.writer import Writer
from semalign.sources.items import Item

BLOCK = 10_000
CAPTIONED, LABELLED, COPIED = 20, 50, 100
"""One item in so many has the captions, or the label, of its main picture, or is a copy."""
NOISE = 0.25


class Crowd:
    """Item i is the same in a crowd of any size."""

    def __init__(self, pascal: Path) -> None:
        update_index(pascal, index_folder(pascal))
        real = Index.read(index_folder(pascal))
        rows = np.arange(len(real))
        self.real, self.vectors = real.catalogue.items(rows), real.images.features(rows).values
        self.looks = real.catalogue.perceptual_hashes().astype(np.float32)
        self.store = VectorStore(real.model.encoder("image")._settled()._identity())

    def items(self, count: int) -> list[Item]:
        return [item for start in range(0, count, BLOCK) for item in self._items(start)][:count]

    def vector_blocks(self, count: int) -> Iterator[Array]:
        for start in range(0, count, BLOCK):
            random, mixed = self._mixed(self.vectors, start)
            noise = random.standard_normal(mixed.shape, np.float32) / mixed.shape[1] ** 0.5
            yield unit_rows(unit_rows(mixed) + NOISE * noise)[: count - start]

    def store_vectors(self, digests: list[str]) -> None:
        parts = zip(blocks(len(digests), BLOCK), self.vector_blocks(len(digests)), strict=True)
        for part, vectors in parts:
            self.store.put(dict(zip(digests[part], map(Encoded, vectors), strict=True)))

    def _mixed(self, real: Array, start: int) -> tuple[np.random.Generator, Array]:
        """Three pictures to a row; the first, in the order of the source, weighs most."""
        random = np.random.default_rng(start)
        others = random.integers(len(real), size=(2, BLOCK))
        weights = random.uniform(0.2, 0.9, (2, BLOCK, 1)).astype(np.float32)
        mixed = real[self._main(start)] + (weights * real[others]).sum(axis=0)
        return random, mixed / (1 + weights.sum(axis=0))

    def _main(self, start: int) -> Array:
        return np.random.default_rng([start, 1]).integers(len(self.real), size=BLOCK)

    def _items(self, start: int) -> Iterator[Item]:
        looks = self._mixed(self.looks, start)[1].round().astype(np.uint8)
        looks[1::COPIED] = looks[::COPIED]
        for number, main, look in zip(
            range(start, start + BLOCK), self._main(start), looks, strict=True
        ):
            year = str(2000 + number % 25)
            name, real = f"{year}/{number}.jpg", self.real[main]
            yield Item(
                *(name, name, name, digest(number), look.tobytes()),
                captions=real.captions if number % CAPTIONED == 0 else (),
                labels=real.labels if number % LABELLED == 0 else (),
                columns={"folder": year},
            )


def digest(number: int) -> str:
    return hashlib.sha256(f"crowd {number}".encode()).hexdigest()


def build(items: list[Item], folder: Path, old: Index | None = None) -> None:
    """What `update_index` does once it has read a source."""
    model = old.model if old else untaught_model(None, folder)
    writer = Writer(folder, items, Header())
    assert not fill(writer, old, model, folder, None)["encoded"]
    writer.commit(taught_model(writer.draft(model)), old)
