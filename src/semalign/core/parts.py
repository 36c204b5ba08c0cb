"""The parts of items: a picture's regions, or a video's moments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from semalign.core.arrays import Array, runs


@dataclass(frozen=True, eq=False)
class Parts:
    """The m parts of n items, item after item. A vector takes one byte a dimension.

    Attributes:
        counts: (n,) how many parts each item has. That may be none.
        codes, scales: (m, d) int8 and (m,). A part's vector is its code times its scale.
        boxes: (m, 4) left, top, right and bottom, from 0 to 1.
        times: (m,) seconds into a video. NaN for the region of a picture.
    """

    counts: Array
    codes: Array
    scales: Array
    boxes: Array
    times: Array

    @classmethod
    def of(cls, vectors: Array, boxes: Array | None = None, times: Array | None = None) -> Self:
        """The parts of one item, by symmetric 8-bit quantisation of each vector."""
        count = len(vectors)
        largest = np.abs(vectors).max(axis=1, initial=np.finfo(np.float32).eps)
        scales = (largest / 127).astype(np.float32)
        if boxes is None:
            boxes = np.tile([0, 0, 1, 1], (count, 1))
        if times is None:
            times = np.full(count, np.nan)
        return cls(
            counts=np.array([count], np.int32),
            codes=np.rint(vectors / scales[:, None]).astype(np.int8),
            scales=scales,
            boxes=np.asarray(boxes, np.float32),
            times=np.asarray(times, np.float32),
        )

    @classmethod
    def none(cls, items: int = 1) -> Self:
        """Items that have no parts."""
        return cls(
            counts=np.zeros(items, np.int32),
            codes=np.zeros((0, 0), np.int8),
            scales=np.zeros(0, np.float32),
            boxes=np.zeros((0, 4), np.float32),
            times=np.zeros(0, np.float32),
        )

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        """The items of all the pieces, in their order."""
        filled = [piece for piece in pieces if len(piece.codes)] or [cls.none()]
        return cls(
            counts=np.concatenate([np.zeros(0, np.int32), *(piece.counts for piece in pieces)]),
            codes=np.concatenate([piece.codes for piece in filled]),
            scales=np.concatenate([piece.scales for piece in filled]),
            boxes=np.concatenate([piece.boxes for piece in filled]),
            times=np.concatenate([piece.times for piece in filled]),
        )

    def __getitem__(self, items: Array) -> Self:
        """The parts of some items."""
        chosen = self.positions(items)
        return type(self)(
            counts=self.counts[items],
            codes=self.codes[chosen],
            scales=self.scales[chosen],
            boxes=self.boxes[chosen],
            times=self.times[chosen],
        )

    @cached_property
    def starts(self) -> Array:
        """(n,) the position of each item's first part."""
        return np.cumsum(self.counts) - self.counts

    def positions(self, items: Array) -> Array:
        """Where the parts of some items stand among all parts."""
        return runs(self.starts[items], self.counts[items])

    def vectors(self) -> Array:
        """(m, d) float32."""
        return self.codes * self.scales[:, None]
