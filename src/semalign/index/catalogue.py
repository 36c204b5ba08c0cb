"""What an index knows of its items besides their vectors."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.index.filters import Column, Condition, Where, conditions, plain
from semalign.index.header import Header
from semalign.index.item_table import MEDIA_KIND, ItemTable, Key
from semalign.index.layout import Layout
from semalign.media.perceptual_hash import HASH_BYTES
from semalign.sources.items import TEXT_KINDS, Item, TextKind

ALWAYS_THERE = ("label", "folder", "split", "id", "image", "text", "kind", "source")
"""Columns that a filter may name even if no item fills them."""
EDITED_COLUMNS = ("label", "text", "accepted_suggestions")
"""The only columns that the user's edits change."""


@dataclass(frozen=True)
class IndexedSource:
    """A source whose items an index holds.

    Attributes:
        folder, header: Of its own index.
        rows: Those of its items.
        name: What the user knows it by. No two sources of one index share it.
        id_prefix: What stands before its items' ids: "NAME:" among several sources, else nothing.
    """

    folder: Path = Path()
    header: Header = field(default_factory=Header)
    rows: range = range(0)
    name: str = ""
    id_prefix: str = ""

    @cached_property
    def path(self) -> Path:
        """Its folder or its table."""
        return (self.folder / self.header.source).resolve()

    @cached_property
    def root(self) -> Path:
        """Where its items' relative paths start."""
        return (self.folder / self.header.root).resolve()

    @property
    def is_offline(self) -> bool:
        """Whether it is out of reach now, as on a disk that is unplugged."""
        return is_away(self.path)


def is_away(source: Path) -> bool:
    """Whether a source is missing, or is an empty folder, as a disk leaves at its mount point."""
    try:
        with os.scandir(source) as entries:
            return all(entry.name.startswith(".") for entry in entries)
    except NotADirectoryError:
        return False
    except OSError:
        return True


class Catalogue:
    """Items by row, id, word and column. Rows are in the sources' order."""

    def __init__(
        self,
        layout: Layout[ItemTable],
        sources: Sequence[IndexedSource],
        unedited: "Catalogue | None" = None,
    ) -> None:
        self.layout = layout
        self.sources = sources
        self._unedited = unedited
        self.column = cache(self._column)
        self._meeting = lru_cache(32)(self._rows_meeting)

    def __len__(self) -> int:
        return len(self.layout)

    @property
    def unedited(self) -> "Catalogue":
        """The same items, without the user's edits."""
        return self._unedited or self

    def edited(self, items: Mapping[int, Item]) -> "Catalogue":
        """With other labels or captions in some rows. The items are as `items` gives them."""
        rows = np.fromiter(items, int)
        stored = [
            replace(item, id=item.id.removeprefix(source.id_prefix))
            for item, source in zip(items.values(), self.sources_of(rows), strict=True)
        ]
        layout = self.layout.replacing(rows, ItemTable.of(stored)).trimmed()
        return Catalogue(layout, self.sources, self.unedited)

    def items(self, rows: Sequence[int] | Array) -> list[Item]:
        """The items of some rows, with their sources and absolute paths."""
        rows = np.asarray(rows, int)
        return [
            replace(
                item,
                id=source.id_prefix + item.id,
                path=item.path and str(source.root / item.path),
                companions=tuple(str(source.root / path) for path in item.companions),
                source=str(source.path),
            )
            for item, source in zip(self.stored_items(rows), self.sources_of(rows), strict=True)
        ]

    def stored_items(self, rows: Array) -> list[Item]:
        """The items as their own index stores them, with paths that start at its root."""
        found: dict[int, Item] = {}
        for table, slots, positions in self.layout.by_table(rows):
            found.update(zip(positions.tolist(), table.items(slots), strict=True))
        return [found[position] for position in range(len(rows))]

    def sources_of(self, rows: Array) -> list[IndexedSource]:
        """The source of each row."""
        ends = [source.rows.stop for source in self.sources]
        return [self.sources[number] for number in np.searchsorted(ends, rows, side="right")]

    def row(self, item_id: str) -> int:
        """The row of an id."""
        rows = self.rows_of_ids([item_id])
        if not len(rows):
            raise InputError(f"no item in the index has the id {item_id!r}")
        return int(rows[0])

    def rows_of_ids(self, ids: Collection[str]) -> Array:
        """The sorted rows that have one of these ids."""
        found = []
        for source in self.sources:
            prefix = source.id_prefix
            own = [name.removeprefix(prefix) for name in ids if name.startswith(prefix)]
            rows = self._rows_with("id", own)
            found.append(rows[(rows >= source.rows.start) & (rows < source.rows.stop)])
        return np.concatenate(found)

    def rows_of_digests(self, digests: Collection[str]) -> Array:
        """The sorted rows whose file has one of these digests."""
        return self._rows_with("digest", digests)

    def rows_of(self, keys: Collection[str]) -> Array:
        """The sorted rows whose id, digest, absolute path or `pixel_digest` is one of `keys`."""
        paths = list(keys)
        for source in self.sources:
            root = f"{source.root.as_posix().rstrip('/')}/"
            paths += [key.replace(os.sep, "/").removeprefix(root) for key in keys]
        found = [self.rows_of_ids(keys), self._rows_with("path", paths)]
        found += [self.rows_of_digests(keys), self._rows_with("pixels", keys)]
        return np.unique(np.concatenate(found))

    def containing(self, term: str, kinds: Sequence[TextKind] = TEXT_KINDS) -> Array:
        """The sorted rows that hold one of `index.terms.terms` in a text of one of these kinds."""
        return self.layout.gather(lambda table: table.containing(term, kinds))

    def captioned(self) -> Array:
        """The sorted rows that have a caption."""
        return self._captioned

    def labelled(self) -> Array:
        """The sorted rows that have a label."""
        return self._labelled

    def described(self) -> Array:
        """The sorted rows that have a caption or a label."""
        return np.union1d(self._captioned, self._labelled)

    def field(self, *names: str) -> list[tuple[Any, ...]]:
        """Some stored fields of every row, such as "id" and "path"."""
        return list(zip(*map(self._field, names), strict=True))

    def digests(self) -> list[str]:
        """The digest of every row's file."""
        return self._field("digest")

    def perceptual_hashes(self) -> Array:
        """(n, HASH_BYTES) bytes; zeros for an item that has none."""
        stored = self._field("perceptual_hash")
        hashes = [found[:HASH_BYTES] or bytes(HASH_BYTES) for found in stored]
        return np.frombuffer(b"".join(hashes), np.uint8).reshape(len(self), HASH_BYTES)

    @cached_property
    def dates(self) -> Array:
        """Each row's date as the integer YYYYMMDDhhmmss, with zeros for what is not known."""
        if self._unedited:
            return self._unedited.dates
        names = [name for name in self.column_names if plain(name) == "date"]
        column = self.column(names[0] if names else "date")
        fields = column.quantities.clip(0, 10_000).astype(np.int64)
        fields[(fields[:, 0] < 1000) | (fields[:, 0] > 9999)] = 0  # A number, and no year.
        dates = np.zeros(len(self), np.int64)
        dates[column.rows] = (fields @ 100 ** np.arange(5, -1, -1))[column.codes]
        return dates

    @cached_property
    def column_names(self) -> list[str]:
        """The columns that have a filled cell: labels, splits, folders and the source's own."""
        names = [name for table in self.layout.tables for name in table.column_names()]
        return [name for name in dict.fromkeys(names) if name != MEDIA_KIND]

    def counts(self, name: str, allowed: Array | None = None) -> Counter[str]:
        """How many of the allowed rows have each value of a column."""
        column = self.column(name)
        codes = column.codes if allowed is None else column.codes[allowed[column.rows]]
        sizes = np.bincount(codes)
        filled = np.flatnonzero(sizes).tolist()
        values = [column.values[code] for code in filled]
        return Counter(dict(zip(values, sizes[filled].tolist(), strict=True)))

    def where(self, where: Where | None) -> Array:
        """The mask of the rows that meet the conditions. Values of one column are alternatives."""
        mask = np.ones(len(self), bool)
        alternatives: dict[str, Array] = defaultdict(lambda: np.zeros(len(self), bool))
        for typed in conditions(where):
            condition = replace(typed, column=self._column_named(typed.column))
            if condition.sign == "=":
                alternatives[condition.column] |= self._meeting(condition)
            elif condition.sign == "!=":
                mask &= ~self._meeting(condition)
            else:
                mask &= self._meeting(condition)
        for either in alternatives.values():
            mask &= either
        return mask

    @cached_property
    def _captioned(self) -> Array:
        return self.layout.gather(ItemTable.captioned)

    @cached_property
    def _labelled(self) -> Array:
        return np.unique(self.column("label").rows)

    def _rows_with(self, key: Key, values: Collection[str]) -> Array:
        return self.layout.gather(lambda table: table.find(key, values))

    def _field(self, name: str) -> list[Any]:
        values = np.empty(len(self) + 1, object)  # The last takes the slots that are out of use.
        for table, rows in self.layout:
            values[rows] = np.fromiter(table.field(name), object)
        for source in self.sources:
            if name == "id" and source.id_prefix:
                rows = np.array(source.rows, int)
                values[rows] = source.id_prefix + values[rows]
        return values[:-1].tolist()

    def _column(self, name: str) -> Column:
        if self._unedited and name not in EDITED_COLUMNS:
            return self._unedited.column(name)
        rows = np.arange(len(self))
        if name == "id":
            return Column(self._field("id"), rows, rows)
        if name == "source" and name not in self.column_names:
            sizes = [len(source.rows) for source in self.sources]
            codes = np.repeat(np.arange(len(sizes)), sizes)
            return Column([source.name for source in self.sources], rows, codes)
        if name == "kind" and name not in self.column_names:
            name = MEDIA_KIND
        return self._stored_column(name)

    def _stored_column(self, name: str) -> Column:
        """The tables' columns, with one code for each value."""
        code_of: dict[str, int] = {}
        cells = [np.zeros((2, 0), int)]
        for table, rows in self.layout:
            own = table.column(name)
            codes = np.array([code_of.setdefault(value, len(code_of)) for value in own.values], int)
            table_cells = np.stack([rows[own.rows], codes[own.codes]])
            cells.append(table_cells[:, table_cells[0] >= 0])
        return Column(list(code_of), *np.hstack(cells))

    def _rows_meeting(self, condition: Condition) -> Array:
        column = self.column(condition.column)
        mask = np.zeros(len(self), bool)
        if not condition.value and "=" in condition.sign:
            mask[column.rows] = True
            return ~mask
        mask[column.rows[condition.accepts(column)[column.codes]]] = True
        return mask

    def _column_named(self, typed: str) -> str:
        if typed in self.column_names:
            return typed
        names = dict.fromkeys([*self.column_names, *ALWAYS_THERE])
        for name in names:
            if plain(name) == plain(typed):
                return name
        raise InputError(f"there is no column {typed!r}; the choices are {', '.join(names)}")
