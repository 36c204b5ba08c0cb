"""`semalign label`: from a source to a spreadsheet of suggestions, and a manifest of the surest."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from time import sleep
from typing import Any

from semalign.core.sheets import creating, write_workbook
from semalign.index.destination import BusyError, index_folder
from semalign.index.index import Index
from semalign.index.indexing import read_for, update_index
from semalign.index.model import Model
from semalign.search.exports import csv_pieces
from semalign.search.suggestions import NONE, Suggestion
from semalign.sources.items import Item

COLUMNS = ("id", "image", "text", "label", "model_suggestion", "confidence", "runner_up")


def own_index(source: Path, encoder: str | None, options: Mapping[str, Any]) -> Index:
    """The source's index, whole: this waits for another process that is making it."""
    folder = index_folder(source)
    for attempt in count():
        with suppress(BusyError):
            update_index(source.absolute(), folder, encoder=encoder, options=options)
            break
        if not attempt:
            logging.getLogger(__name__).warning("waiting until %s is indexed", source)
        sleep(0.5)
    return Index.open(folder)


def seen_by(model: Model, source: Path, options: Mapping[str, Any]) -> Index:
    """An index in memory, so that the source's own keeps its model."""
    items = read_for(source, model, options, None).items
    image = model.needed_encoder("image").transform([item.path for item in items])
    return Index.of(items, image, model.text_features([item.text for item in items]), model)


def sheet_rows(items: list[Item], suggestions: list[Suggestion]) -> Iterator[Sequence[Any]]:
    found = {suggestion.row: suggestion[1:] for suggestion in suggestions}
    yield COLUMNS
    for row, item in enumerate(items):
        yield item.id, item.image, item.text, "|".join(item.labels), *found.get(row, 3 * [""])


def sure_items(items: list[Item], suggestions: list[Suggestion], floor: float) -> dict[int, Item]:
    """By row, the unlabelled items whose suggestion reaches `floor`, with that as their label."""
    sure = {}
    for row, label, confidence, _ in suggestions:
        item = items[row]
        # A model's guesses must not become the answers that it is tested against.
        if not item.labels and item.split != "test" and label != NONE and confidence >= floor:
            marks = {"label_source": "model-labelled", "label_confidence": str(confidence)}
            columns = {**item.columns, **marks}
            sure[row] = replace(item, labels=tuple(label.split("|")), columns=columns)
    return sure


def write_new(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    with creating(path) as temporary:
        if path.suffix.lower() == ".xlsx":
            write_workbook(temporary, "model suggestions", list(rows))
        else:
            temporary.write_bytes(b"".join(csv_pieces(rows)))
