"""What an index knows of its items besides their vectors."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.index.filters import Condition, Where, conditions, plain
from semalign.index.segments.layout import Layout
from semalign.index.segments.table import FIELDS, Field
from semalign.media.perceptual_hash import HASH_BYTES
from semalign.sources.items import Item

ALWAYS_THERE = ("label", "folder", "split", "id", "image", "text")


class Column(NamedTuple):
    """A column's distinct values; and for each filled cell, its row and its value's number."""

    values: list[str]
    rows: Array
    codes: Array


class Catalogue:
    """Items by row, id, word and column. Rows are in the source's order."""

    def __init__(self, layout: Layout, root: Path) -> None:
        self._layout, self._root = layout, root
        self.column = cache(self._column)
        self._meeting = lru_cache(32)(self._rows_meeting)

    def __len__(self) -> int:
        return len(self._layout)

    def items(self, rows: Sequence[int] | Array) -> list[Item]:
        return [
            replace(item, path=str(self._root / item.path)) if item.path else item
            for item in self.stored_items(np.asarray(rows, int))
        ]

    def stored_items(self, rows: Array) -> list[Item]:
        """With their paths as seen from the index's root."""
        parts, order = self._layout.split(rows)
        found = [item for part, slots in parts for item in part.table.items(slots)]
        return [found[place] for place in order]

    def row(self, item_id: str) -> int:
        rows = self._layout.gather(lambda part: part.table.find("id", [item_id]))
        if not len(rows):
            raise InputError(f"no item in the index has the id {item_id!r}")
        return int(rows[0])

    def rows_of(self, keys: Collection[str]) -> Array:
        """The rows whose id or digest is one of `keys`."""
        by_id = self._layout.gather(lambda part: part.table.find("id", list(keys)))
        by_digest = self._layout.gather(lambda part: part.table.find("digest", list(keys)))
        return np.union1d(by_id, by_digest)

    def containing(self, term: str, fields: Sequence[Field] = FIELDS) -> Array:
        """The sorted rows that hold one of `search.terms.terms` in any of these fields."""
        return self._layout.gather(lambda part: part.table.containing(term, fields))

    def captioned(self) -> Array:
        return self._captioned

    def labelled(self) -> Array:
        return self._labelled

    def described(self) -> Array:
        """The rows that have a caption or a label."""
        return np.union1d(self._captioned, self._labelled)

    def field(self, *names: str) -> list[tuple[Any, ...]]:
        """Some stored fields of every row, such as "id" and "path"."""
        found: list[tuple[Any, ...]] = [()] * (len(self) + 1)
        for part, rows in self._layout:
            for row, cells in zip(rows.tolist(), part.table.field(*names), strict=True):
                found[row] = cells
        return found[:-1]

    def digests(self) -> list[str]:
        return [digest for (digest,) in self.field("digest")]

    def perceptual_hashes(self) -> Array:
        """(n, HASH_BYTES) bytes; zeros for an item without a look."""
        joined = b"".join(look or bytes(HASH_BYTES) for (look,) in self.field("look"))
        return np.frombuffer(joined, np.uint8).reshape(len(self), HASH_BYTES)

    @cached_property
    def column_names(self) -> list[str]:
        """Of the columns that have a filled cell: labels, splits, folders and the source's own."""
        names = (name for part in self._layout.segments for name in part.table.column_names())
        return list(dict.fromkeys(names))

    def counts(self, name: str, allowed: Array | None = None) -> Counter[str]:
        """How many of the allowed rows have each value of a column."""
        values, rows, codes = self.column(name)
        sizes = np.bincount(codes if allowed is None else codes[allowed[rows]])
        filled = np.flatnonzero(sizes).tolist()
        return Counter(
            dict(zip(map(values.__getitem__, filled), sizes[filled].tolist(), strict=True))
        )

    def where(self, where: Where | None) -> Array:
        """The mask of the rows that meet the conditions. Values of one column are alternatives."""
        mask, alternatives = np.ones(len(self), bool), defaultdict(list)
        for condition in conditions(where):
            condition = replace(condition, column=self._named(condition.column))
            if condition.sign == "=":
                alternatives[condition.column].append(self._meeting(condition))
            else:
                mask &= self._meeting(condition) ^ (condition.sign == "!=")
        for masks in alternatives.values():
            mask &= np.any(masks, axis=0)
        return mask

    @cached_property
    def _captioned(self) -> Array:
        return self._layout.gather(lambda part: part.table.captioned())

    @cached_property
    def _labelled(self) -> Array:
        return np.unique(self.column("label").rows)

    def _column(self, name: str) -> Column:
        numbers: dict[str, int] = {}
        cells = [np.zeros((2, 0), int)]
        for part, rows in self._layout:
            values, slots, codes = part.table.column(name)
            shared = np.array([numbers.setdefault(value, len(numbers)) for value in values], int)
            cells.append(np.stack([rows[slots], shared[codes]])[:, rows[slots] >= 0])
        return Column(list(numbers), *np.hstack(cells))

    def _rows_meeting(self, condition: Condition) -> Array:
        values, rows, codes = self.column(condition.column)
        mask = np.zeros(len(self), bool)
        if not condition.value and "=" in condition.sign:
            mask[rows] = True
            return ~mask
        mask[rows[condition.accepts(values)[codes]]] = True
        return mask

    def _named(self, typed: str) -> str:
        names: Iterable[str] = dict.fromkeys([*self.column_names, *ALWAYS_THERE])
        alike = [name for name in names if plain(name) == plain(typed)]
        if not alike:
            raise InputError(f"there is no column {typed!r}; the choices are {', '.join(names)}")
        return typed if typed in alike else alike[0]
