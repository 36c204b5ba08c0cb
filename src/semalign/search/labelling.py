"""`semalign label`: from a source to a spreadsheet of suggestions, and a manifest of the surest."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep
from typing import Any

import numpy as np

from semalign.core.features import Features
from semalign.core.sheets import creating, write_workbook
from semalign.encoders.neural import NeuralImageEncoder
from semalign.index.encoders import Encoders
from semalign.index.folder import BusyError, index_folder
from semalign.index.index import Index
from semalign.index.update import update_index
from semalign.search.exports import csv_pieces
from semalign.search.suggestions import NONE, Suggestion
from semalign.sources.items import Item

COLUMNS = ("id", "image", "text", "label", "model_suggestion", "confidence", "runner_up")

log = logging.getLogger(__name__)


@contextmanager
def indexed(source: Path, model: Path | None, settings: dict[str, Any]) -> Iterator[Index]:
    """A source with the user's edits: in its own index, or in a temporary one of a trained model.

    Args:
        settings: The keyword arguments for `update_index`.
    """
    if model:
        with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            folder = Path(temporary, "index")
            settings = settings | {"read_text": False}
            update_index(source.absolute(), folder, model, **settings)
            yield Index.open(folder)
        return
    folder = index_folder(source)
    for attempt in count():
        with suppress(BusyError):
            update_index(source.absolute(), folder, **settings)
            break
        if not attempt:
            log.warning("waiting until %s is indexed", source)
        sleep(0.5)
    yield Index.open(folder)


def name_encoders(encoders: Encoders) -> Encoders | None:
    """The image encoder with its own text half, if it has one, whatever reads the captions."""
    image = encoders.image
    text = image.text_half() if isinstance(image, NeuralImageEncoder) else None
    return Encoders(image, text) if text else None


def reading_names(index: Index) -> Index:
    """The same index, able to compare class names with pictures if its image encoder can."""
    encoders = None if index.encoders.is_joint else name_encoders(index.encoders)
    if not encoders:
        return index
    rows = np.arange(len(index))
    no_texts = Features.blank(np.zeros(len(index), bool))
    items = index.catalogue.items(rows)
    joint = Index.of(
        items, index.images.features(rows), no_texts, encoders, index.images.parts(rows)
    )
    return replace(index, images=joint.images, encoders=encoders)


def sheet_rows(items: list[Item], suggestions: list[Suggestion]) -> Iterator[Sequence[Any]]:
    """A header, and a row for each item."""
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
    """Write a workbook or a CSV file, by its suffix, unless the path is taken."""
    with creating(path) as temporary:
        if path.suffix.lower() == ".xlsx":
            write_workbook(temporary, "model suggestions", list(rows))
        else:
            temporary.write_bytes(b"".join(csv_pieces(rows)))
