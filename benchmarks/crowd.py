"""A collection of any size, made of real vectors that are mixed and perturbed. It has no files."""

import hashlib
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array, blocks, unit_rows
from semalign.index.folder import index_folder
from semalign.index.header import Header
from semalign.index.index import Index
from semalign.index.update import update_index
from semalign.index.writer import SEGMENT_ROWS, Writer
from semalign.sources.items import Item

CAPTIONED = 20
"""One item in so many has the captions of its main picture."""
NOISE = 0.25


class Crowd:
    """Each item is mostly one of Pascal's pictures, whose regions it has, and partly two others."""

    def __init__(self, pascal: Path, size: int) -> None:
        update_index(pascal, index_folder(pascal), read_text=False)
        self.real = Index.read(index_folder(pascal))
        self.random = np.random.default_rng(0)
        self.main_pictures = self.random.integers(len(self.real), size=size)
        real_items = self.real.catalogue.items(range(len(self.real)))
        self.items = [
            _item(number, real_items[main]) for number, main in enumerate(self.main_pictures)
        ]

    def write_index(self, folder: Path) -> None:
        """Store the crowd as an update does, once its pictures are encoded."""
        encoders = self.real.encoders.saved(folder)
        writer = Writer(folder, self.items, encoders)
        real_rows = np.arange(len(self.real))
        real_parts = self.real.images.parts(real_rows)
        real_texts = self.real.texts.features(real_rows)
        for block in blocks(len(self.items), SEGMENT_ROWS):
            rows = np.arange(len(self.items))[block]
            mains = self.main_pictures[block]
            image = encoders.image.features(self._vectors(mains))
            text = real_texts[mains].keeping(rows % CAPTIONED == 0)
            writer.add(rows, image, text, real_parts[mains])
        writer.commit(Header(encoders=encoders.folder.name, fingerprints=encoders.fingerprints))

    def _vectors(self, mains: Array) -> Array:
        real = self.real.images.features(np.arange(len(self.real))).values
        mixed = real[mains]
        for _ in range(2):
            weights = self.random.uniform(0.2, 0.9, (len(mains), 1)).astype(np.float32)
            mixed += weights * real[self.random.integers(len(real), size=len(mains))]
        noise = self.random.standard_normal(mixed.shape, np.float32) / mixed.shape[1] ** 0.5
        return unit_rows(unit_rows(mixed) + NOISE * noise)


def _item(number: int, main: Item) -> Item:
    year = str(2000 + number % 25)
    name = f"{year}/{number}.jpg"
    return Item(
        id=name,
        image=name,
        path=name,
        digest=hashlib.sha256(name.encode()).hexdigest(),
        captions=main.captions if number % CAPTIONED == 0 else (),
        columns={"folder": year},
    )
