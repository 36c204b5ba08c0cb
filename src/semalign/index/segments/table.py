"""A segment's SQLite database: its items, their texts, their cells and their words."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from threading import Lock
from typing import Any, Literal, Self

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import DamagedError
from semalign.index.terms import terms
from semalign.sources.items import Item

Field = Literal["caption", "label", "name", "other"]
FIELDS: tuple[Field, ...] = ("caption", "label", "name", "other")

SCHEMA = """
CREATE TABLE items (
    slot INTEGER PRIMARY KEY, id TEXT, image TEXT, path TEXT, digest TEXT, split TEXT,
    labels TEXT, columns TEXT, fingerprint BLOB
);
CREATE TABLE texts (slot INTEGER, place INTEGER, text TEXT, PRIMARY KEY (slot, place));
CREATE TABLE looks (slot INTEGER PRIMARY KEY, look BLOB);
CREATE TABLE cells (name TEXT, value TEXT, slots BLOB);
CREATE VIRTUAL TABLE words USING fts5 (
    caption, label, name, other, content = '', detail = column, columnsize = 0, tokenize = ascii
);
"""
INDEXES = """
CREATE INDEX by_id ON items (id);
CREATE INDEX by_digest ON items (digest);
CREATE INDEX by_name ON cells (name);
"""
_AMONG = "IN (SELECT value FROM json_each(?))"
_OWN_COLUMNS = {
    "id": "SELECT id, slot FROM items",
    "image": "SELECT image, slot FROM items WHERE image != ''",
    "text": "SELECT text, slot FROM texts",
}


class Table:
    """Items in numbered slots. Threads may share it."""

    def __init__(self, database: sqlite3.Connection, path: Path | None = None) -> None:
        self._database, self._path, self._turn = database, path, Lock()

    @classmethod
    def of(cls, items: Sequence[Item]) -> Self:
        """A table in memory."""
        database = sqlite3.connect(":memory:", check_same_thread=False)
        database.executescript(SCHEMA)
        _fill(database, items)
        database.executescript(INDEXES)
        return cls(database)

    @classmethod
    def open(cls, path: Path) -> Self:
        address = f"{path.absolute().as_uri()}?immutable=1"
        return cls(sqlite3.connect(address, uri=True, check_same_thread=False), path)

    def save(self, path: Path) -> None:
        path.write_bytes(self._database.serialize())

    def items(self, slots: Array) -> list[Item]:
        wanted, texts = json.dumps(slots.tolist()), defaultdict(list)
        in_order = f"SELECT slot, text FROM texts WHERE slot {_AMONG} ORDER BY slot, place"
        for slot, text in self._ask(in_order, wanted):
            texts[slot].append(text)
        rows = self._ask(
            "SELECT slot, id, image, path, digest, look, labels, split, columns "
            f"FROM items JOIN looks USING (slot) WHERE slot {_AMONG}",
            wanted,
        )
        found = {slot: _item(tuple(texts[slot]), *cells) for slot, *cells in rows}
        return [found[slot] for slot in slots.tolist()]

    def field(self, *names: str) -> list[tuple[Any, ...]]:
        """Some fields of every item, in the order of slots."""
        table = "looks" if names == ("look",) else "items"
        return self._ask(f"SELECT {', '.join(names)} FROM {table} ORDER BY slot")

    def find(self, field: Literal["id", "digest"], values: Sequence[str]) -> Array:
        return self._slots(f"SELECT slot FROM items WHERE {field} {_AMONG}", json.dumps(values))

    def containing(self, term: str, fields: Sequence[Field]) -> Array:
        phrase = term.replace('"', '""')
        pattern = f'{{{" ".join(fields)}}}: "{phrase}"'
        return self._slots("SELECT rowid AS slot FROM words WHERE words MATCH ?", pattern)

    def captioned(self) -> Array:
        return self._slots("SELECT slot FROM texts WHERE place = 0")

    def column_names(self) -> list[str]:
        return [name for (name,) in self._ask("SELECT DISTINCT name FROM cells")]

    def column(self, name: str) -> tuple[list[str], Array, Array]:
        """Values; and for each filled cell, its slot and the number of its value."""
        if name in _OWN_COLUMNS:
            rows = self._ask(_OWN_COLUMNS[name])
            slots, sizes = np.array([slot for _, slot in rows], int), [1] * len(rows)
        else:
            rows = self._ask("SELECT value, slots FROM cells WHERE name = ?", name)
            slots = np.frombuffer(b"".join(packed for _, packed in rows), "<i4")
            sizes = [len(packed) // 4 for _, packed in rows]
        return [value for value, _ in rows], slots, np.repeat(np.arange(len(rows)), sizes)

    def _slots(self, query: str, *values: str) -> Array:
        # One string, since a Python tuple for each of 100,000 rows takes five times as long.
        [(joined,)] = self._ask(f"SELECT group_concat(slot) FROM ({query})", *values)
        return np.fromstring(joined or "", int, sep=",")

    def _ask(self, query: str, *values: str) -> list[tuple[Any, ...]]:
        try:
            with self._turn, closing(self._database.execute(query, values)) as rows:
                return rows.fetchall()
        except sqlite3.DatabaseError as error:
            raise DamagedError(self._path, str(error)) from None


def fingerprint(item: Item) -> bytes:
    """Differs wherever the source says something else of an item."""
    said = item.image, item.digest, item.captions, item.labels, item.split, [*item.columns.items()]
    return hashlib.blake2b(ascii(said).encode(), digest_size=8).digest()


def _fill(database: sqlite3.Connection, items: Sequence[Item]) -> None:
    cells = defaultdict(list)
    for slot, item in enumerate(items):
        for cell in _cells(item):
            cells[cell].append(slot)
    contents: dict[str, Iterator[tuple[Any, ...]]] = {
        "items VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)": (
            (slot, *_row(item)) for slot, item in enumerate(items)
        ),
        "texts VALUES (?, ?, ?)": (
            (slot, *text) for slot, item in enumerate(items) for text in enumerate(item.captions)
        ),
        "looks VALUES (?, ?)": ((slot, item.perceptual_hash) for slot, item in enumerate(items)),
        "cells VALUES (?, ?, ?)": (
            (*cell, np.array(slots, "<i4").tobytes()) for cell, slots in cells.items()
        ),
        "words (rowid, caption, label, name, other) VALUES (?, ?, ?, ?, ?)": (
            (slot, *_words(item)) for slot, item in enumerate(items)
        ),
    }
    for target, rows in contents.items():
        database.executemany(f"INSERT INTO {target}", rows)


def _row(item: Item) -> tuple[Any, ...]:
    labels, columns = json.dumps(item.labels), json.dumps(dict(item.columns))
    names = item.id, item.image, item.path, item.digest
    return *names, item.split, labels, columns, fingerprint(item)


def _item(texts: tuple[str, ...], *cells: Any) -> Item:
    name, image, path, digest, look, labels, split, columns = cells
    labels, columns = tuple(json.loads(labels)), json.loads(columns)
    return Item(name, image, path, digest, look, texts, labels, split, columns)


def _cells(item: Item) -> Iterator[tuple[str, str]]:
    yield from (("label", label) for label in item.labels)
    yield from (cell for cell in (("split", item.split), *item.columns.items()) if cell[1])


def _words(item: Item) -> Iterator[str]:
    stem = item.image.rpartition(".")[0] or item.image
    name = stem if item.id == item.image else f"{item.id} {stem}"
    for text in (item.text, " ".join(item.labels), name, " ".join(item.columns.values())):
        yield " ".join(terms(text)) if text else ""
