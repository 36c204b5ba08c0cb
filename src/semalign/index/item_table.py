"""A segment's items in SQLite, with their columns and a full-text index of their texts."""

import hashlib
import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, Literal, Self
from urllib.parse import quote, unquote

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import DamagedError
from semalign.index.filters import Column
from semalign.index.terms import terms
from semalign.media.perceptual_hash import pixel_digest
from semalign.sources.items import TEXT_KINDS, Item, TextKind

SCHEMA = f"""
CREATE TABLE items (
    slot INTEGER PRIMARY KEY, id TEXT, image TEXT, path TEXT, digest TEXT, pixels TEXT,
    fingerprint BLOB
);
CREATE TABLE details (slot INTEGER PRIMARY KEY, perceptual_hash BLOB, printed TEXT, rest TEXT);
CREATE TABLE captions (slot INTEGER, position INTEGER, text TEXT, PRIMARY KEY (slot, position));
CREATE TABLE cells (name TEXT, value TEXT, slots BLOB);
CREATE VIRTUAL TABLE words USING fts5 (
    {", ".join(TEXT_KINDS)},
    content = '', detail = column, columnsize = 0, tokenize = "ascii tokenchars '.'"
);
"""
SQL_INDEXES = """
CREATE INDEX by_id ON items (id);
CREATE INDEX by_digest ON items (digest);
CREATE INDEX by_path ON items (path);
CREATE INDEX by_pixels ON items (pixels);
CREATE INDEX by_name ON cells (name);
"""
MEDIA_KIND = ":kind"
"""The stored name of the column `kind`, which gives way to a source's own of that name."""
LIST_COLUMNS = ("people", "keywords")
"""Columns whose cell joins several values by "|"."""

Key = Literal["id", "path", "digest", "pixels"]

_AMONG = "IN (SELECT value FROM json_each(?))"
_FIELD_COLUMNS = {
    "image": "SELECT image, slot FROM items WHERE image != ''",
    "text": "SELECT text, slot FROM captions",
}


class ItemTable:
    """Items in numbered slots. It never changes, and threads may share it."""

    def __init__(self, database: sqlite3.Connection, path: Path | None = None) -> None:
        self._database = database
        self._path = path
        self._lock = Lock()

    @classmethod
    def of(cls, items: Sequence[Item]) -> Self:
        """A table in memory."""
        database = sqlite3.connect(":memory:", check_same_thread=False)
        database.executescript(SCHEMA)
        _insert(database, items)
        database.executescript(SQL_INDEXES)
        return cls(database)

    @classmethod
    def open(cls, path: Path) -> Self:
        """The table that `save` wrote."""
        return cls(open_immutable(path), path)

    def save(self, path: Path) -> None:
        """Write the database as one file."""
        path.write_bytes(self._database.serialize())

    def __len__(self) -> int:
        return self._length

    def items(self, slots: Array) -> list[Item]:
        """The items in these slots."""
        wanted = json.dumps(slots.tolist())
        captions = defaultdict(list)
        query = f"SELECT slot, text FROM captions WHERE slot {_AMONG} ORDER BY slot, position"
        for slot, text in self._select(query, wanted):
            captions[slot].append(text)
        found = {}
        query = (
            "SELECT slot, id, image, path, digest, perceptual_hash, printed, rest "
            f"FROM items JOIN details USING (slot) WHERE slot {_AMONG}"
        )
        for slot, name, image, path, digest, hashed, printed, rest in self._select(query, wanted):
            labels, split, columns, kind, companions = json.loads(rest)
            found[slot] = Item(
                id=name,
                image=image,
                path=_decoded(path),
                digest=digest,
                perceptual_hash=hashed,
                captions=tuple(captions[slot]),
                labels=tuple(labels),
                split=split,
                columns=columns,
                kind=kind,
                printed=printed,
                companions=tuple(companions),
            )
        return [found[slot] for slot in slots.tolist()]

    def field(self, name: str) -> list[Any]:
        """One field of every item, in the order of slots."""
        table = "details" if name in ("perceptual_hash", "printed") else "items"
        values = [value for (value,) in self._select(f"SELECT {name} FROM {table} ORDER BY slot")]
        return list(map(_decoded, values)) if name == "path" else values

    def find(self, key: Key, values: Collection[str]) -> Array:
        """The slots whose key has one of the values."""
        wanted = [_encoded(value) if key == "path" else value for value in values if value]
        return self._slots(f"SELECT slot FROM items WHERE {key} {_AMONG}", json.dumps(wanted))

    def containing(self, term: str, kinds: Sequence[TextKind]) -> Array:
        """The slots that hold a term in a text of one of these kinds."""
        escaped = term.replace('"', '""')
        pattern = "{" + " ".join(kinds) + "}" + f': "{escaped}"'
        return self._slots("SELECT rowid AS slot FROM words WHERE words MATCH ?", pattern)

    def captioned(self) -> Array:
        """The slots that have a caption."""
        return self._slots("SELECT slot FROM captions WHERE position = 0")

    def column_names(self) -> list[str]:
        """The names of the columns that have a filled cell."""
        return [name for (name,) in self._select("SELECT DISTINCT name FROM cells")]

    def column(self, name: str) -> Column:
        """A column, with slots for rows."""
        if name in _FIELD_COLUMNS:
            cells = self._select(_FIELD_COLUMNS[name])
            slots = np.array([slot for _, slot in cells], int)
            sizes = [1] * len(cells)
        else:
            cells = self._select("SELECT value, slots FROM cells WHERE name = ?", name)
            slots = np.frombuffer(b"".join(packed for _, packed in cells), "<i4")
            sizes = [len(packed) // 4 for _, packed in cells]
        return Column([value for value, _ in cells], slots, np.repeat(np.arange(len(cells)), sizes))

    @cached_property
    def _length(self) -> int:
        return self._select("SELECT coalesce(max(slot) + 1, 0) FROM items")[0][0]

    def _slots(self, query: str, *values: str) -> Array:
        # One string, since a Python tuple for each of 100,000 rows takes five times as long.
        [(joined,)] = self._select(f"SELECT group_concat(slot) FROM ({query})", *values)
        return np.fromstring(joined or "", int, sep=",")

    def _select(self, query: str, *values: str) -> list[tuple[Any, ...]]:
        try:
            with self._lock, closing(self._database.execute(query, values)) as rows:
                return rows.fetchall()
        except sqlite3.DatabaseError as error:
            raise DamagedError(self._path, str(error)) from None


def open_immutable(path: Path) -> sqlite3.Connection:
    """Open a database that never changes, and so needs no locks."""
    # With its slashes escaped too, a UNC path is not taken for the URI's host.
    escaped = quote(os.fsencode(path.absolute()), safe="")
    return sqlite3.connect(f"file:{escaped}?immutable=1&mode=ro", uri=True, check_same_thread=False)


def fingerprint(item: Item) -> bytes:
    """A hash that differs wherever the source says something else of an item."""
    said = [item.image, item.digest, item.captions, item.printed, _rest(item)]
    return hashlib.blake2b(ascii(said).encode(), digest_size=8).digest()


def _insert(database: sqlite3.Connection, items: Sequence[Item]) -> None:
    slots_of_cell = defaultdict(list)
    marks = ", ?" * len(TEXT_KINDS)
    insert_words = f"INSERT INTO words (rowid, {', '.join(TEXT_KINDS)}) VALUES (?{marks})"
    for slot, item in enumerate(items):
        keys = (_encoded(item.path), item.digest, pixel_digest(item.perceptual_hash))
        database.execute(
            "INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?)",
            (slot, item.id, item.image, *keys, fingerprint(item)),
        )
        database.execute(
            "INSERT INTO details VALUES (?, ?, ?, ?)",
            (slot, item.perceptual_hash, item.printed, _rest(item)),
        )
        for position, text in enumerate(item.captions):
            database.execute("INSERT INTO captions VALUES (?, ?, ?)", (slot, position, text))
        texts = ["\n".join(item.texts(kind)) for kind in TEXT_KINDS]
        database.execute(insert_words, (slot, *(text and " ".join(terms(text)) for text in texts)))
        for cell in _cells(item):
            slots_of_cell[cell].append(slot)
    for (name, value), slots in slots_of_cell.items():
        packed = np.array(slots, "<i4").tobytes()
        database.execute("INSERT INTO cells VALUES (?, ?, ?)", (name, value, packed))


def _rest(item: Item) -> str:
    return json.dumps([item.labels, item.split, dict(item.columns), item.kind, item.companions])


def _cells(item: Item) -> Iterator[tuple[str, str]]:
    """The names and values by which the item can be filtered."""
    for label in item.labels:
        yield "label", label
    for name, cell in {"split": item.split, **item.columns}.items():
        values = dict.fromkeys(cell.split("|")) if name in LIST_COLUMNS else [cell]
        yield from ((name, value) for value in values if value)
    if item.path:
        yield MEDIA_KIND, item.kind


def _encoded(path: str) -> str:
    """Percent-encoded, since a file's name need not be valid Unicode and SQLite's text must be."""
    return quote(path, errors="surrogatepass")


def _decoded(path: str) -> str:
    return unquote(path, errors="surrogatepass")
