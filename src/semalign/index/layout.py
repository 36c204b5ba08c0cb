"""Which slot of which table holds each row of an index."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from semalign.core.arrays import Array


class _HasSlots(Protocol):
    def __len__(self) -> int: ...


Table = TypeVar("Table", bound=_HasSlots)
OtherTable = TypeVar("OtherTable", bound=_HasSlots)


@dataclass(frozen=True, eq=False)
class Layout(Generic[Table]):
    """Rows in the source's order, over tables that never change.

    An update or an edit adds a table and points some rows at it. A slot that no row points at
    holds an item that has gone.

    Attributes:
        addresses: (rows, 2) the number of each row's table, and its slot there; -1 for none yet.
    """

    tables: Sequence[Table]
    addresses: Array

    @classmethod
    def empty(cls, rows: int) -> Self:
        """Rows that have no address yet."""
        return cls([], np.full((rows, 2), -1, np.int32))

    @classmethod
    def of(cls, table: Table) -> Self:
        """A row for each slot of one table."""
        return cls.empty(len(table)).replacing(np.arange(len(table)), table)

    @classmethod
    def joined(cls, layouts: Sequence[Self]) -> Self:
        """The rows of each layout, one after the other."""
        tables: list[Table] = []
        addresses = []
        for layout in layouts:
            addresses.append(layout.addresses + np.array([len(tables), 0], np.int32))
            tables += layout.tables
        return cls(tables, np.vstack(addresses))

    def __len__(self) -> int:
        return len(self.addresses)

    def __iter__(self) -> Iterator[tuple[Table, Array]]:
        """Each table, with the row of each of its slots, or -1."""
        return zip(self.tables, self._rows_of_slots, strict=True)

    def map(self, function: Callable[[Table], OtherTable]) -> "Layout[OtherTable]":
        """The same addresses, in what `function` makes of each table."""
        return Layout([function(table) for table in self.tables], self.addresses)

    def replacing(self, rows: Array, table: Table) -> Self:
        """Point `rows` at the slots of one more table."""
        addresses = self.addresses.copy()
        addresses[rows, 0] = len(self.tables)
        addresses[rows, 1] = np.arange(len(table))
        return type(self)([*self.tables, table], addresses)

    def trimmed(self) -> Self:
        """Without the rows that have no address, and the tables that no row needs."""
        addresses = self.addresses[self.addresses[:, 0] >= 0]
        is_used = np.bincount(addresses[:, 0], minlength=len(self.tables)) > 0
        new_numbers = is_used.cumsum() - 1
        addresses[:, 0] = new_numbers[addresses[:, 0]]
        return type(self)(list(compress(self.tables, is_used)), addresses)

    def by_table(self, rows: Array) -> Iterator[tuple[Table, Array, Array]]:
        """Each table that holds some of `rows`, with their slots and their positions in `rows`."""
        numbers, slots = self.addresses[rows].T
        for number in np.unique(numbers):
            positions = np.flatnonzero(numbers == number)
            yield self.tables[number], slots[positions], positions

    def gather(self, slots_of: Callable[[Table], Array]) -> Array:
        """The sorted rows of some slots of each table."""
        pieces = [rows[slots_of(table)] for table, rows in self]
        found = np.concatenate([np.zeros(0, int), *pieces])
        return np.sort(found[found >= 0])

    @cached_property
    def _rows_of_slots(self) -> list[Array]:
        starts = np.cumsum([0, *map(len, self.tables)])
        rows = np.full(starts[-1], -1)
        placed = np.flatnonzero(self.addresses[:, 0] >= 0)
        numbers, slots = self.addresses[placed].T
        rows[starts[numbers] + slots] = placed
        return np.split(rows, starts[1:])[:-1]
