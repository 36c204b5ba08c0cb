"""A collection as a manifest that reads back as the same items, and can be trained on."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from semalign.core.files import csv_lines
from semalign.sources.items import Item
from semalign.sources.text import normalised

OWN_COLUMNS = ("id", "image", "text", "label", "split")
ROWS_AT_ONCE = 1000


def manifest_rows(items: Sequence[Item]) -> Iterator[list[str]]:
    """A header, and a row for each caption of each item."""
    others = dict.fromkeys(name for item in items for name in item.columns)
    headings = [f"source_{name}" if normalised(name) in OWN_COLUMNS else name for name in others]
    yield [*OWN_COLUMNS, *headings]
    for item in items:
        cells = [item.columns.get(name, "") for name in others]
        for text in item.captions or [""]:
            yield [item.id, item.path, text, "|".join(item.labels), item.split, *cells]


def csv_pieces(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """A CSV file, a thousand rows at a time."""
    lines = csv_lines(rows)
    yield codecs.BOM_UTF8  # Without the mark, Excel does not read UTF-8.
    while piece := "".join(islice(lines, ROWS_AT_ONCE)):
        yield piece.encode(errors="backslashreplace")
