"""The vector index: the vectors of all rows in one modality, and the search among them."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np

from semalign.core.arrays import Array, runs
from semalign.core.features import Features, stacked
from semalign.core.parts import Parts
from semalign.core.ranking import top_k
from semalign.index.encoders import Encoders
from semalign.index.layout import Layout
from semalign.index.vector_table import Rivals, VectorTable, score_rivals
from semalign.index.vocabulary import vocabulary_digest

EXACT_ROWS = 10_000
SHORTLIST = 1000
"""Enough for the best ten by compact codes to be those of an exact scan."""


class VectorIndex:
    """Reads only the vectors that are asked for."""

    def __init__(self, layout: Layout[VectorTable], encoders: Encoders) -> None:
        self.layout = layout
        self._encoders = encoders

    @cached_property
    def present(self) -> Array:
        """The mask of the rows that have this modality."""
        present = np.zeros(len(self.layout), bool)
        present[self.layout.gather(lambda table: table.present)] = True
        return present

    @cached_property
    def shape(self) -> Features:
        """No rows, with the columns, the kind and the space of all."""
        empty = [table.packed[:0] for table in self.layout.tables]
        return stacked([*empty, Features.blank(np.zeros(0, bool))])

    @cached_property
    def has_rivals(self) -> bool:
        """Whether every vector was scored against today's vocabulary when it was stored."""
        return {table.vocabulary for table in self.layout.tables} <= {vocabulary_digest()}

    def features(self, rows: Array) -> Features:
        """The whole vectors of some rows."""
        pieces = []
        positions = [np.zeros(0, int)]
        for table, slots, table_positions in self.layout.by_table(rows):
            pieces.append(table.features(slots))
            positions.append(table_positions)
        if len(pieces) == 1 and pieces[0].values.shape[1]:
            return pieces[0]
        features = stacked([*pieces, self.shape])
        order = np.concatenate(positions).argsort()
        return features if (np.diff(order) > 0).all() else features[order]

    def parts(self, rows: Array) -> Parts:
        """The regions or moments of some rows. A row may have none."""
        return self._parts_and_rivals(rows)[0]

    def rivals(self, rows: Array) -> Rivals:
        """The vocabulary's best score on each of these rows, and on each of their `parts`."""
        return self.parts_with_rivals(rows)[1]

    def parts_with_rivals(self, rows: Array) -> tuple[Parts, Rivals]:
        """`parts` and `rivals`, from one read."""
        parts, rivals = self._parts_and_rivals(rows)
        if not self.has_rivals:
            rivals = score_rivals(self.features(rows), parts, self._encoders.rival_directions)
        return parts, rivals

    def shortlist(self, direction: Array, k: int, allowed: Array | None = None) -> Array:
        """Sorted rows, among which to look for the best by an exact score.

        That is every allowed row if they are few. Otherwise it is the `k` whose `euclidean`
        vectors seem to lie furthest in `direction`.
        """
        allowed = self.present if allowed is None else allowed & self.present
        if np.count_nonzero(allowed) <= max(k, EXACT_ROWS):
            return np.flatnonzero(allowed)
        return self.furthest(direction, k, allowed)

    def furthest(self, direction: Array, k: int, allowed: Array) -> Array:
        """The sorted `k` of the allowed rows that seem to lie furthest in a direction."""
        direction = direction.astype(np.float32)
        allowed = np.append(allowed, False)  # For the row -1 of a slot that is out of use.

        def best_of(table: VectorTable, rows: Array) -> tuple[Array, Array]:
            slots, scores = table.best(direction, k, allowed[rows])
            return rows[slots], scores

        # FAISS gives one query one core, so the tables share the cores out.
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            found = list(pool.map(best_of, *zip(*self.layout, strict=True)))
        rows = np.concatenate([rows for rows, _ in found])
        scores = np.concatenate([scores for _, scores in found])
        return np.sort(rows[top_k(scores, k)])

    def _parts_and_rivals(self, rows: Array) -> tuple[Parts, Rivals]:
        counts = np.zeros(len(rows), np.int32)
        whole_rivals = np.zeros(len(rows), np.float32)
        pieces = []
        for table, slots, positions in self.layout.by_table(rows):
            counts[positions] = table.part_counts[slots]
            whole_rivals[positions] = table.rivals[slots]
            if counts[positions].any():
                pieces.append((positions, table.records(slots)))
        if not pieces:
            return Parts.none(len(rows)), Rivals(whole_rivals, np.zeros(0, np.float32))
        records = pieces[0][1]
        if len(pieces) > 1:
            records = np.empty(counts.sum(), records.dtype)
            starts = np.cumsum(counts) - counts
            for positions, piece in pieces:
                records[runs(starts[positions], counts[positions])] = piece
        parts = Parts(counts, records["code"], records["scale"], records["box"], records["time"])
        return parts, Rivals(whole_rivals, records["rival"])
