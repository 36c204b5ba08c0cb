"""A segment's vectors of one modality, with their parts, and with compact codes if they are many.

The codes are product quantisation with FAISS's fast scan (André, Kermarrec and Le Scouarnec, 2015).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, Self
from weakref import finalize

import numpy as np

from semalign.core.arrays import Array, blocks, is_sparse, runs, sample_rows
from semalign.core.features import Features
from semalign.core.files import NUMPY_LOAD, read_tree, write_tree
from semalign.core.parts import Parts
from semalign.core.ranking import top_k
from semalign.index.vocabulary import vocabulary_digest

CODED_FROM = 20_000
"""Fewer vectors are scanned as they are, in a few milliseconds."""
TRAINING_ROWS = 4096
CODES_PER_FETCH = 50
"""Fetching one vector costs as much as scanning so many codes."""


class Rivals(NamedTuple):
    """The best score of any word of the vocabulary: (n,) on whole vectors, (m,) on parts."""

    whole: Array
    parts: Array


class RowReader:
    """Reads scattered runs of rows from an `.npy` file, without mapping it.

    A page fault maps far more than one row, so twenty searches would leave gigabytes resident.
    """

    def __init__(self, path: Path) -> None:
        self._mapped = _mapped(path)
        self._offset = path.stat().st_size - self._mapped.nbytes
        self._file = path.open("rb", buffering=0)
        self._lock = Lock()
        finalize(self, self._file.close)

    def read(self, starts: Array, counts: Array) -> Array:
        """`counts[i]` rows from each `starts[i]`, one run after the other."""
        found = np.empty((counts.sum(), *self._mapped.shape[1:]), self._mapped.dtype)
        buffer = found.reshape(-1).view(np.uint8).data
        row_bytes = self._mapped.strides[0]
        filled = 0
        with self._lock:
            for start, count in zip(starts.tolist(), counts.tolist(), strict=True):
                self._file.seek(self._offset + start * row_bytes)
                filled += self._file.readinto(buffer[filled : filled + count * row_bytes])
        return found


@dataclass(frozen=True, eq=False)
class VectorTable:
    """Vectors in numbered slots. Only those that are present take room.

    Attributes:
        packed: The vectors that are present.
        present: (slots,) which slots they belong to.
        part_counts: (slots,) how many parts each slot has.
        part_records: A record for each part, slot after slot, or their file.
        rivals, vocabulary: Each slot's best score against the vocabulary with that digest.
        centre, codes: The vectors' mean, and a serialised FAISS index of their offsets from it.
        reader: The file of `packed`, where there are codes.
    """

    packed: Features
    present: Array
    part_counts: Array
    part_records: Array | RowReader
    rivals: Array
    vocabulary: str = ""
    centre: Array | None = None
    codes: Array | None = None
    reader: RowReader | None = None

    @classmethod
    def of(
        cls, features: Features, parts: Parts | None = None, directions: Array | None = None
    ) -> Self:
        """A table in memory. With the vocabulary's `directions`, it holds the rivals' scores."""
        parts = parts or Parts.none(len(features))
        rivals = score_rivals(features, parts, directions)
        return cls(
            packed=features if features.present.all() else features[features.present],
            present=features.present,
            part_counts=parts.counts,
            part_records=_as_records(parts, rivals.parts),
            rivals=rivals.whole,
            vocabulary="" if directions is None else vocabulary_digest(),
        )

    @classmethod
    def open(cls, stem: Path) -> Self:
        """The table that `save` wrote."""
        stored = read_tree(stem.with_suffix(".npz"))
        if stored["features"]["values"] is None:
            stored["features"]["values"] = _mapped(stem.with_suffix(".npy"))
        table = cls.bare(Features(**stored["features"]), stored["present"])
        if stored.get("vocabulary"):
            table = replace(table, rivals=stored["rivals"], vocabulary=stored["vocabulary"])
        if stored.get("part_counts") is not None:
            records = RowReader(stem.with_suffix(".parts.npy"))
            table = replace(table, part_counts=stored["part_counts"], part_records=records)
        if stored["centre"] is not None:
            codes = _mapped(stem.with_suffix(".codes.npy"))
            reader = RowReader(stem.with_suffix(".npy"))
            table = replace(table, centre=stored["centre"], codes=codes, reader=reader)
        return table

    @classmethod
    def bare(cls, packed: Features, present: Array) -> Self:
        """A table with no parts, rivals or codes."""
        records = _as_records(Parts.none(), np.zeros(0))
        count = len(present)
        return cls(packed, present, np.zeros(count, np.int32), records, np.zeros(count, np.float32))

    def save(self, stem: Path) -> None:
        """Write a table in memory. Large arrays get files of their own, to be read in pieces."""
        features = dict(vars(self.packed))
        stored: dict[str, Any] = {"features": features, "present": self.present, "centre": None}
        values = self.packed.values
        if not is_sparse(values) and values.size:
            np.save(stem.with_suffix(".npy"), np.ascontiguousarray(values))
            features["values"] = None
        if self.vocabulary:
            stored |= {"rivals": self.rivals, "vocabulary": self.vocabulary}
        if self.part_counts.any():
            np.save(stem.with_suffix(".parts.npy"), np.asarray(self.part_records))
            stored["part_counts"] = self.part_counts
        if self.packed.kind == "signed" and len(values) >= CODED_FROM and values.shape[1] % 2 == 0:
            stored["centre"], codes = _quantised(values)
            np.save(stem.with_suffix(".codes.npy"), codes)
        write_tree(stem.with_suffix(".npz"), stored)

    def __len__(self) -> int:
        return len(self.present)

    def features(self, slots: Array) -> Features:
        """The vectors of some slots."""
        present = self.present[slots]
        if not len(self.packed):
            return Features.blank(present)
        features = self._fetch(self._packed_rows[slots])
        return features if present.all() else features.keeping(present)

    def records(self, slots: Array) -> Array:
        """The records of the parts of some slots, slot after slot."""
        starts = self._part_starts[slots]
        counts = self.part_counts[slots]
        if isinstance(self.part_records, RowReader):
            return self.part_records.read(starts, counts)
        return self.part_records[runs(starts, counts)]

    def best(self, direction: Array, k: int, allowed: Array) -> tuple[Array, Array]:
        """At most `k` allowed slots that lie furthest in a direction, and about how far."""
        if len(self.packed) < len(allowed):
            allowed = allowed[self.present]
        count = np.count_nonzero(allowed)
        if not count:
            return np.zeros(0, int), np.zeros(0)
        if self.codes is not None and count > len(allowed) // CODES_PER_FETCH:
            rows, scores = self._scan_codes(direction, k, allowed)
        else:
            rows, scores = self._scan_vectors(direction, k, np.flatnonzero(allowed))
        return self._packed_slots[rows], scores

    def _fetch(self, rows: Array) -> Features:
        if self.reader is None:
            return self.packed[rows]
        values = self.reader.read(rows, np.ones_like(rows))
        return replace(self.packed, values=values, present=self.packed.present[rows])

    def _scan_vectors(self, direction: Array, k: int, rows: Array) -> tuple[Array, Array]:
        if 3 * len(rows) > len(self.packed):
            pieces = (self.packed[block] for block in blocks(len(self.packed), 4096))
            scores = np.concatenate([piece.euclidean() @ direction for piece in pieces])[rows]
        else:
            pieces = (self._fetch(rows[block]) for block in blocks(len(rows), 512))
            scores = np.concatenate([piece.euclidean() @ direction for piece in pieces])
        best = top_k(scores, k)
        return rows[best], scores[best]

    def _scan_codes(self, direction: Array, k: int, allowed: Array) -> tuple[Array, Array]:
        import faiss

        options = None
        if not allowed.all():
            bits = np.packbits(allowed, bitorder="little")
            options = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits))
        (scores,), (rows,) = self._scanner.search(direction[None], k, params=options)
        is_found = rows >= 0
        return rows[is_found], scores[is_found] + direction @ self.centre

    @cached_property
    def _scanner(self) -> Any:
        import faiss

        return faiss.deserialize_index(self.codes)

    @cached_property
    def _packed_slots(self) -> Array:
        return np.flatnonzero(self.present)

    @cached_property
    def _packed_rows(self) -> Array:
        return np.maximum(self.present.cumsum() - 1, 0)

    @cached_property
    def _part_starts(self) -> Array:
        return np.cumsum(self.part_counts) - self.part_counts


def score_rivals(features: Features, parts: Parts, directions: Array | None) -> Rivals:
    """max_j (x · directions[j]) for each vector x and each part; zeros with no directions."""
    rivals = Rivals(np.zeros(len(features), np.float32), np.zeros(len(parts.codes), np.float32))
    if directions is None:
        return rivals
    for vectors, scores in zip((features.values, parts.codes), rivals, strict=True):
        for block in blocks(len(vectors), 4096) if vectors.size else ():
            scores[block] = (vectors[block].astype(np.float32) @ directions.T).max(axis=1)
    return Rivals(rivals.whole, rivals.parts * parts.scales)


def _as_records(parts: Parts, rivals: Array) -> Array:
    """All that is known of a part stands together, so that one read gives an item's parts."""
    width = parts.codes.shape[1]
    fields: list[Any] = [("code", "i1", (width,)), ("scale", "<f4"), ("box", "<f4", (4,))]
    records = np.empty(len(parts.codes), [*fields, ("time", "<f4"), ("rival", "<f4")])
    records["code"] = parts.codes
    records["scale"] = parts.scales
    records["box"] = parts.boxes
    records["time"] = parts.times
    records["rival"] = rivals
    return records


def _mapped(path: Path) -> Array:
    with NUMPY_LOAD:
        return np.asarray(np.load(path, mmap_mode="r"))


def _quantised(values: Array) -> tuple[Array, Array]:
    """Four bits for every two dimensions. With half as many, words miss 2% of their best ten."""
    import faiss

    sample = values[sample_rows(len(values), TRAINING_ROWS, seed=0)].astype(np.float32)
    centre = sample.mean(axis=0)
    width = values.shape[1]
    index = faiss.index_factory(width, f"PQ{width // 2}x4fs", faiss.METRIC_INNER_PRODUCT)
    index.pq.cp.niter = 10
    index.train(sample - centre)
    for block in blocks(len(values), 16_384):
        index.add(values[block] - centre)
    return centre, faiss.serialize_index(index)
