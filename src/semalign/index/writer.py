"""Writing the next state of an index, with as little rewriting as keeps it quick to search."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.digests import Checksum
from semalign.core.features import Features
from semalign.core.files import write_json
from semalign.index.header import HEADER, Header, seen_from
from semalign.index.index import Index
from semalign.index.model import Model
from semalign.index.segments.layout import Layout
from semalign.index.segments.segment import Segment
from semalign.search.calibration import calibrated
from semalign.sources.items import Item

SEGMENT_ROWS = 2**17
"""It bounds the memory that writing takes, and what one update may have to rewrite."""


class Writer:
    """Gives each item a place. Readers see nothing of it before `commit`."""

    def __init__(self, folder: Path, items: Sequence[Item], header: Header) -> None:
        self.folder, self.items, self.header = folder, items, header
        self._layout = Layout([], np.full((len(items), 2), -1, np.int32))

    def keep(self, rows: Array, old: Layout, old_rows: Array) -> None:
        """Start by leaving some items where an earlier state has them."""
        self._layout = Layout(old.segments, self._layout.places)
        self._layout.places[rows] = old.places[old_rows]

    def add(self, rows: Array, image: Features, text: Features) -> None:
        for block in blocks(len(rows), SEGMENT_ROWS) if len(rows) else ():
            items = [self.items[row] for row in rows[block]]
            segment = Segment.of(items, image[block], text[block]).saved(self.folder)
            self._layout = self._layout.replacing(rows[block], segment)

    def draft(self, model: Model) -> Index:
        """The items that have a place so far."""
        for numbers in self._crowded():
            self._merge(numbers)
        return Index(self._layout.trimmed(), self.folder, self.header, given_model=model)

    def commit(self, model: Model, earlier: Index | None = None, whole: bool = True) -> Header:
        """Make the draft the index. Unless it is `whole`, the next update will go on with it."""
        index = self.draft(model)
        files = self._saved("places", ".npy", lambda path: np.save(path, index.layout.places))
        if match := calibrated(index, earlier) if whole else earlier and earlier.match:
            files |= self._saved("match", ".npz", match.save)
        stored = {
            "model": seen_from(self.folder, model.folder, relative=True),
            "fingerprints": model.fingerprints,
            "segments": {segment.name: segment.parts for segment in index.layout.segments},
            "files": files,
            "signature": self.header.signature if whole else "",
        }
        header = self.header.model_copy(update=stored)
        write_json(self.folder / HEADER, header.model_dump(mode="json"))
        return header

    def _crowded(self) -> list[list[int]]:
        """Groups of segments to write again as one.

        Those are the newest, while each is at most twice the size of those after it, so that an
        item is rewritten log n times; and any of which less than half is still in use.
        """
        used = [int(np.count_nonzero(rows >= 0)) for _, rows in self._layout]
        live = np.flatnonzero(used).tolist()
        newest: list[int] = []
        for number in reversed(live):
            total = sum(used[other] for other in newest)
            if newest and (used[number] > 2 * total or total + used[number] > SEGMENT_ROWS):
                break
            newest.append(number)
        newest = newest if len(newest) > 1 else []
        sparse = [n for n in live if 2 * used[n] < len(self._layout.segments[n])]
        return [[number] for number in sparse if number not in newest] + [newest] * bool(newest)

    def _merge(self, numbers: list[int]) -> None:
        for segment in (self._layout.segments[number] for number in numbers):
            for name, part in segment.parts.items():
                part.check(self.folder / segment.name / name, whole=True)
        rows = np.flatnonzero(np.isin(self._layout.places[:, 0], numbers))
        placed = Index(self._layout)
        self.add(rows, placed.images.features(rows), placed.texts.features(rows))

    def _saved(self, kind: str, suffix: str, save: Callable[[Path], None]) -> dict[str, Checksum]:
        draft = self.folder / f".{kind}.partial{suffix}"
        save(draft)
        part = Checksum.of(draft)
        return {draft.replace(self.folder / f"{kind}-{part.digest[:16]}{suffix}").name: part}


def write_index(
    folder: Path,
    items: Sequence[Item],
    image: Features,
    text: Features,
    model: Model,
    header: Header,
) -> None:
    """Make a new index of items that are encoded already."""
    writer = Writer(folder, items, header)
    writer.add(np.arange(len(items)), image, text)
    writer.commit(model)
