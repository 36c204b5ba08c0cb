"""Writing the next state of an index: new segments first, and last the header that names them.

As in a log-structured merge tree, small segments are merged as they add up.
"""

import hashlib
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.digests import Checksum
from semalign.core.features import Features
from semalign.core.files import replacing
from semalign.core.parts import Parts
from semalign.index.encoders import Encoders
from semalign.index.header import Header, seen_from
from semalign.index.layout import Layout
from semalign.index.segment import Segment
from semalign.index.vectors import VectorIndex
from semalign.sources.items import Item

SEGMENT_ROWS = 2**16
"""It bounds the memory that writing takes, and what one update may have to rewrite."""


class Writer:
    """Gives each item an address in a segment. Readers see nothing of that before `commit`."""

    def __init__(self, folder: Path, items: Sequence[Item], encoders: Encoders) -> None:
        self._folder = folder
        self._items = items
        self._encoders = encoders
        self._layout: Layout[Segment] = Layout.empty(len(items))

    def keep(self, rows: Array, old: Layout[Segment], old_rows: Array) -> None:
        """Start by leaving some items where an earlier state has them."""
        self._layout = Layout(old.tables, self._layout.addresses)
        self._layout.addresses[rows] = old.addresses[old_rows]

    def add(self, rows: Array, image: Features, text: Features, parts: Parts | None = None) -> None:
        """Write some items and their vectors, as a new segment for each `SEGMENT_ROWS`."""
        for block in blocks(len(rows), SEGMENT_ROWS) if len(rows) else ():
            items = [self._items[row] for row in rows[block]]
            block_parts = parts[np.arange(len(rows))[block]] if parts else None
            segment = Segment.of(items, image[block], text[block], self._encoders, block_parts)
            self._layout = self._layout.replacing(rows[block], segment.saved(self._folder))

    def commit(self, header: Header) -> tuple[Header, Layout[Segment]]:
        """Make the items that have an address the index, and give its header and segments."""
        for numbers in self._to_merge():
            self._merge(numbers)
        layout = self._layout.trimmed()
        content = BytesIO()
        np.save(content, layout.addresses)
        name = f"addresses-{hashlib.sha256(content.getvalue()).hexdigest()[:16]}.npy"
        with replacing(self._folder / name) as temporary:
            temporary.write_bytes(content.getvalue())
        header = header.model_copy()
        header.segments = {segment.name: dict(segment.files) for segment in layout.tables}
        header.files = {name: Checksum.of(self._folder / name)}
        header.write(self._folder)
        return header, layout

    def _to_merge(self) -> list[list[int]]:
        """Groups of segments to write again as one.

        One group is the newest, while each is at most twice the size of those after it, so that
        an item is rewritten log n times. Any segment that is less than half in use is another.
        """
        used = [int(np.count_nonzero(rows >= 0)) for _, rows in self._layout]
        live = np.flatnonzero(used).tolist()
        newest: list[int] = []
        for number in reversed(live):
            total = sum(used[other] for other in newest)
            if newest and (used[number] > 2 * total or total + used[number] > SEGMENT_ROWS):
                break
            newest.append(number)
        groups = [newest] if len(newest) > 1 else []
        for number in live:
            is_grouped = any(number in group for group in groups)
            if not is_grouped and 2 * used[number] < len(self._layout.tables[number]):
                groups.insert(0, [number])
        return groups

    def _merge(self, numbers: list[int]) -> None:
        for number in numbers:
            segment = self._layout.tables[number]
            for name, checksum in segment.files.items():
                checksum.check(self._folder / segment.name / name, whole=True)
        rows = np.flatnonzero(np.isin(self._layout.addresses[:, 0], numbers))
        images = VectorIndex(self._layout.map(lambda segment: segment.images), self._encoders)
        texts = VectorIndex(self._layout.map(lambda segment: segment.texts), self._encoders)
        self.add(rows, images.features(rows), texts.features(rows), images.parts(rows))


def write_project_index(
    folder: Path,
    source: Path,
    items: Sequence[Item],
    image: Features,
    text: Features,
    model_folder: Path,
    credit: str = "",
) -> None:
    """Index items that the pipeline has encoded. Their paths start at the working directory."""
    encoders = Encoders.open(model_folder)
    model = seen_from(folder, model_folder, relative=True)
    header = Header(
        source=seen_from(folder, source),
        root=seen_from(folder, Path()),
        encoders=model,
        fingerprints=encoders.fingerprints,
        model=model,
        credit=credit,
    )
    writer = Writer(folder, items, encoders)
    writer.add(np.arange(len(items)), image, text)
    writer.commit(header)
