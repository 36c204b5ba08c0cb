"""Reading indexes of earlier formats as if they were of today's. Nothing is written or encoded.

The next update of such an index stores it in today's format, with the vectors that it has.
"""

import json
import logging
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from semalign.core.errors import DamagedError, InputError
from semalign.core.features import MODALITIES, Features
from semalign.core.files import FORMAT, read_json, read_tree
from semalign.encoders.pretrained import DEFAULT_MODEL
from semalign.index.encoders import Encoders
from semalign.index.header import HEADER, Header
from semalign.index.item_table import ItemTable, open_immutable
from semalign.index.layout import Layout
from semalign.index.segment import Segment
from semalign.index.stored_model import RECORD
from semalign.sources.items import Item

log = logging.getLogger(__name__)

FORMAT_1_FILE = "index.npz"
OLD_FILES = (
    r"index\.npz|(image|text)-[0-9a-f]{16}\.batch\.npz|places-[0-9a-f]{16}\.npy"
    r"|match-[0-9a-f]{16}\.npz"
)
"""The names of files that only earlier formats have, as a regular expression."""


def is_format_1(folder: Path) -> bool:
    """Format 1 is one file, with no header beside it."""
    return (folder / FORMAT_1_FILE).is_file() and not (folder / HEADER).is_file()


def read_format_1(folder: Path) -> tuple[Header, Layout[Segment]]:
    """It has a row for each caption, and no perceptual hashes, and does not know its source."""
    path = folder / FORMAT_1_FILE
    stored = read_tree(path)
    try:
        table = dict(stored["table"])
        items = []
        for row, digest in enumerate(stored["digests"]):
            cells = {name: column[row] for name, column in table.items()}
            items.append(_item_of_format_1(cells, stored["image_paths"][row], digest))
        image, text = (Features(**stored[modality]["features"]) for modality in MODALITIES)
        header = Header(
            format=1,
            source=stored["root"],
            root=stored["root"],
            encoders=stored["model"],
            fingerprints=stored["fingerprints"],
            model=stored["model"],
            credit=stored["credit"],
        )
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{path} is damaged, or does not hold an index") from None
    return header, Layout.of(Segment.of(items, image, text, Encoders()))


def header_of_format_2(folder: Path, header: Header) -> Header:
    """Every such index has a model. Of one that the index trained itself, the encoders are kept."""
    model = header.model
    with suppress(OSError, InputError, AttributeError):  # Opening the model names the damage.
        if read_json(folder / model / RECORD).get("lesson") is not None:
            model = ""
    files = {name: file for name, file in header.files.items() if name.startswith("places-")}
    return header.model_copy(update={"encoders": header.model, "model": model, "files": files})


def segment_of_format_2(folder: Path, segment: Segment) -> Segment:
    """Its vectors are read as they are, and its items are put in a table of today's."""
    path = folder / segment.name / "items.sqlite"
    try:
        with closing(open_immutable(path)) as database:
            return replace(segment, items=ItemTable.of(_items_of_format_2(database)))
    except sqlite3.DatabaseError as error:
        raise DamagedError(path, str(error)) from None


def tell_of_new_encoder(folder: Path, header: Header) -> None:
    """Say how to move an old index to the default encoder, which it does not take by itself."""
    if header.format < FORMAT and not header.belongs_to_project:
        log.warning(
            "the index in %s keeps its encoder; to encode its pictures with the newer one, run "
            "`semalign index` on its source with --encoder %s",
            folder,
            DEFAULT_MODEL,
        )


def _item_of_format_1(cells: dict[str, Any], path: str, digest: str) -> Item:
    return Item(
        id=cells.pop("id"),
        image=cells.pop("image"),
        path=path,
        digest=digest,
        captions=tuple(filter(None, [cells.pop("text")])),
        labels=tuple(filter(None, cells.pop("label").split("|"))),
        split=cells.pop("split"),
        columns={name: cell for name, cell in cells.items() if cell},
    )


def _items_of_format_2(database: sqlite3.Connection) -> list[Item]:
    captions = defaultdict(list)
    for slot, text in database.execute("SELECT slot, text FROM texts ORDER BY slot, place"):
        captions[slot].append(text)
    rows = database.execute(
        "SELECT slot, id, image, path, digest, look, labels, split, columns "
        "FROM items JOIN looks USING (slot) ORDER BY slot"
    )
    return [
        Item(
            id=name,
            image=image,
            path=path,
            digest=digest,
            perceptual_hash=perceptual_hash,
            captions=tuple(captions[slot]),
            labels=tuple(json.loads(labels)),
            split=split,
            columns=json.loads(columns),
        )
        for slot, name, image, path, digest, perceptual_hash, labels, split, columns in rows
    ]
