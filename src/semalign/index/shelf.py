"""The vectors of an index in one modality."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np

from semalign.core.arrays import Array
from semalign.core.features import Features, Modality
from semalign.core.ranking import top_k
from semalign.index.segments.layout import Layout
from semalign.index.segments.segment import Segment
from semalign.index.segments.vectors import stacked

EXACT_ROWS = 10_000
SHORTLIST = 1000
"""Enough for the best ten by compact codes to be those of an exact scan."""


class Shelf:
    """Reads only the vectors that are asked for."""

    def __init__(self, layout: Layout, modality: Modality) -> None:
        self._layout, self._modality = layout, modality

    @cached_property
    def present(self) -> Array:
        """The mask of the rows that have this modality."""
        present = np.zeros(len(self._layout), bool)
        present[self._layout.gather(lambda part: part.vectors[self._modality].present)] = True
        return present

    def features(self, rows: Array) -> Features:
        parts, order = self._layout.split(rows)
        found = [part.vectors[self._modality].take(slots) for part, slots in parts]
        if len(found) == 1 and found[0].values.shape[1]:
            return found[0]
        features = stacked([*found, self.shape])
        return features if (np.diff(order) > 0).all() else features[order]

    def shortlist(self, direction: Array, k: int, allowed: Array | None = None) -> Array:
        """Sorted rows, among which to look for the best by an exact score.

        That is every allowed row if they are few. Otherwise it is the `k` whose `euclidean`
        vectors seem to lie furthest in `direction`.
        """
        allowed = self.present if allowed is None else allowed & self.present
        if np.count_nonzero(allowed) <= max(k, EXACT_ROWS):
            return np.flatnonzero(allowed)
        direction, allowed = direction.astype(np.float32), np.append(allowed, False)

        def best(part: Segment, rows: Array) -> tuple[Array, Array]:
            slots, scores = part.vectors[self._modality].best(direction, k, allowed[rows])
            return rows[slots], scores

        # FAISS gives one query one core, so the segments share the cores out.
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            parts = pool.map(best, *zip(*self._layout, strict=True))
            found, scores = map(np.concatenate, zip(*parts, strict=True))
        return np.sort(found[top_k(scores, k)])

    @cached_property
    def shape(self) -> Features:
        """No rows, with the columns and the kind of all."""
        empty = [part.vectors[self._modality].packed[:0] for part in self._layout.segments]
        return stacked([*empty, Features.blank(np.zeros(0, bool))])
