"""Which slot of which segment holds each row of an index."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from semalign.core.arrays import Array
from semalign.index.segments.segment import Segment


@dataclass(frozen=True, eq=False)
class Layout:
    """Rows in the source's order. A slot that no row names holds an item that has gone.

    Attributes:
        places: (rows, 2) the number of each row's segment, and its slot there.
    """

    segments: Sequence[Segment]
    places: Array

    @classmethod
    def of(cls, segment: Segment) -> Self:
        return cls([segment], _places(0, len(segment)))

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[tuple[Segment, Array]]:
        """Each segment, with the row of each of its slots, or -1."""
        return zip(self.segments, self._rows, strict=True)

    def replacing(self, rows: Array, segment: Segment) -> Self:
        """With the slots of one more segment in the places of `rows`."""
        places = self.places.copy()
        places[rows] = _places(len(self.segments), len(segment))
        return type(self)([*self.segments, segment], places)

    def trimmed(self) -> Self:
        """Without the rows that have no place yet, and the segments that no row needs."""
        places = self.places[self.places[:, 0] >= 0]
        used = np.bincount(places[:, 0], minlength=len(self.segments)) > 0
        places[:, 0] = (used.cumsum() - 1)[places[:, 0]]
        return type(self)(list(compress(self.segments, used)), places)

    def split(self, rows: Array) -> tuple[list[tuple[Segment, Array]], Array]:
        """The slots of `rows` by segment, and the order that brings those back in line."""
        numbers, slots = self.places[rows].T
        parts = [(self.segments[n], slots[numbers == n]) for n in np.unique(numbers)]
        return parts, numbers.argsort(kind="stable").argsort()

    def gather(self, slots_of: Callable[[Segment], Array]) -> Array:
        """The sorted rows of some slots of each segment."""
        found = np.concatenate([np.zeros(0, int), *(rows[slots_of(part)] for part, rows in self)])
        return np.sort(found[found >= 0])

    @cached_property
    def _rows(self) -> list[Array]:
        starts = np.cumsum([0, *map(len, self.segments)])
        rows, placed = np.full(starts[-1], -1), np.flatnonzero(self.places[:, 0] >= 0)
        rows[starts[self.places[placed, 0]] + self.places[placed, 1]] = placed
        return np.split(rows, starts[1:])[:-1]


def _places(number: int, count: int) -> Array:
    return np.column_stack([np.full(count, number), np.arange(count)]).astype(np.int32)
