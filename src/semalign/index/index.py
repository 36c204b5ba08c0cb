"""An index, opened: a collection's items, their vectors, and the model that gave them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import DamagedError, InputError, NewerFormatError
from semalign.core.estimator import Estimator
from semalign.core.features import Features, Modality
from semalign.core.files import read_record
from semalign.index.catalogue import Catalogue
from semalign.index.edits import Edits
from semalign.index.format1 import OLD_FILE, read_format_1
from semalign.index.header import HEADER, Header
from semalign.index.model import Model
from semalign.index.segments.layout import Layout
from semalign.index.segments.segment import Segment
from semalign.index.segments.vectors import stacked
from semalign.index.shelf import Shelf
from semalign.lab.methods.items import Items
from semalign.sources.items import Item


@dataclass(frozen=True, eq=False)
class Index:
    """One state of an index, which later updates leave as it is. Rows are in the source's order.

    Attributes:
        match: What `search.calibration.calibrated` gave when the index was written, if anything.
    """

    layout: Layout
    folder: Path = Path()
    header: Header = field(default_factory=Header)
    match: Any = None
    given_model: Model | None = None

    @classmethod
    def of(cls, items: Sequence[Item], image: Features, text: Features, model: Model) -> Self:
        """An index in memory."""
        return cls(Layout.of(Segment.of(items, image, text)), given_model=model)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """With the user's edits."""
        return cls.read(folder).edited()

    @classmethod
    def read(cls, folder: Path) -> Self:
        """As the source gave it."""
        folder = folder.absolute()
        if not (folder / HEADER).is_file() and (folder / OLD_FILE).is_file():
            header, layout = read_format_1(folder)
            return cls(layout, folder, header)
        header = read_header(folder)
        try:
            return cls._opened(folder, header)
        except (InputError, FileNotFoundError):
            if read_header(folder) == header:
                raise
            return cls.read(folder)  # An update has tidied the files away meanwhile.

    def __len__(self) -> int:
        return len(self.layout)

    @cached_property
    def source(self) -> Path:
        return (self.folder / self.header.source).resolve()

    @cached_property
    def model(self) -> Model:
        """The model that encoded the items, and no other."""
        if self.given_model:
            return self.given_model
        model = Model((self.folder / self.header.model).resolve())
        if model.fingerprints != self.header.fingerprints:
            raise InputError(
                f"the model in {model.folder} is not the one that made the index in "
                f"{self.folder}: run `dvc repro` or `semalign index` again"
            )
        return model

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.layout, (self.folder / self.header.root).resolve())

    @cached_property
    def images(self) -> Shelf:
        return Shelf(self.layout, "image")

    @cached_property
    def texts(self) -> Shelf:
        return Shelf(self.layout, "text")

    def shelf(self, modality: Modality) -> Shelf:
        return self.images if modality == "image" else self.texts

    def encoded(self, rows: Array) -> Items:
        """The rows as a method sees them."""
        return self.model.items(self.images.features(rows), self.texts.features(rows))

    def edited(self, earlier: Self | None = None, ids: Collection[str] = ()) -> Self:
        """With the user's edits as one more segment: all, or those of `ids` over `earlier`."""
        edits, base = Edits(self.source), earlier or self
        rows = self.catalogue.rows_of(ids or edits.keys())
        stored = self.catalogue.items(rows)
        after = edits.overlay(stored) if stored else {}
        kept = [bool(ids) or item.id in after for item in stored]
        if not any(kept):
            return base
        rows, items = rows[kept], [after.get(item.id, item) for item in compress(stored, kept)]
        segment = Segment.of(
            items, self.images.features(rows), base.texts_for(items, rows, self.model)
        )
        return replace(self, layout=base.layout.replacing(rows, segment), given_model=self.model)

    def texts_for(self, items: Sequence[Item], rows: Array, model: Model) -> Features:
        """The text features of items that succeed `rows`. Only a changed text is encoded."""
        before = self.catalogue.stored_items(rows)
        same = np.array([old.text == new.text for old, new in zip(before, items, strict=True)])
        fresh = model.text_features([item.text for item in compress(items, ~same)])
        both = stacked([fresh, self.texts.features(rows[same])])
        return both[same.argsort(kind="stable").argsort()]

    @classmethod
    def _opened(cls, folder: Path, header: Header) -> Self:
        for name, part in header.files.items():
            part.check(folder / name)
        files = {name.partition("-")[0]: folder / name for name in header.files}
        if "places" not in files:
            raise DamagedError(folder / HEADER, "it names no rows")
        segments = [Segment.open(folder / name, parts) for name, parts in header.segments.items()]
        try:
            match = Estimator.load(files["match"]) if "match" in files else None
        except InputError as error:
            raise DamagedError(files["match"], str(error)) from None
        return cls(Layout(segments, np.load(files["places"])), folder, header, match)


def read_header(folder: Path) -> Header:
    if not (folder / HEADER).is_file():
        raise InputError(
            f"{folder} holds no index: search a folder with --in, or make an index with "
            "`semalign index` or `dvc repro`"
        )
    try:
        return read_record(folder / HEADER, Header)
    except NewerFormatError:
        raise
    except InputError:
        raise DamagedError(folder / HEADER, "it cannot be read") from None
