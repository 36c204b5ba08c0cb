"""A segment's vectors of one modality, memory-mapped, with compact codes if they are many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, Self
from weakref import finalize

import numpy as np

from semalign.core.arrays import Array, blocks, is_sparse, sample_rows
from semalign.core.features import Features
from semalign.core.files import read_tree, write_tree
from semalign.core.ranking import top_k

CODED_FROM = 20_000
"""Fewer vectors are scanned as they are, in a few milliseconds."""
TRAINING_ROWS = 4096


class RowReader:
    """Reads scattered rows of a memory-mapped file, without mapping them.

    A fault maps far more than one row, so twenty searches would leave gigabytes resident.
    """

    def __init__(self, path: Path, values: Array) -> None:
        self._file, self._values, self._turn = path.open("rb", buffering=0), values, Lock()
        self._start = path.stat().st_size - values.nbytes
        finalize(self, self._file.close)

    def __getitem__(self, rows: Array) -> Array:
        found = np.empty((len(rows), self._values.shape[1]), self._values.dtype)
        offsets = self._start + rows * self._values.strides[0]
        with self._turn:
            for offset, row in zip(offsets.tolist(), found, strict=True):
                self._file.seek(offset)
                self._file.readinto(row.data)
        return found


@dataclass(frozen=True)
class Vectors:
    """Features, of which only the rows that are present take room.

    Attributes:
        packed: Those rows.
        present: (slots,) which slots they belong to.
        centre, codes: Their mean, and a serialised FAISS index of their differences from it.
    """

    packed: Features
    present: Array
    centre: Array | None = None
    codes: Array | None = None
    reader: RowReader | None = None

    @classmethod
    def of(cls, features: Features) -> Self:
        present = features.present
        return cls(features if present.all() else features[present], present)

    @classmethod
    def open(cls, stem: Path) -> Self:
        tree = read_tree(stem.with_suffix(".npz"))
        if tree["features"]["values"] is None:
            tree["features"]["values"] = _mapped(stem.with_suffix(".npy"))
        packed = Features(**tree["features"])
        if tree["centre"] is None:
            return cls(packed, tree["present"])
        codes = _mapped(stem.with_suffix(".codes.npy"))
        reader = RowReader(stem.with_suffix(".npy"), packed.values)
        return cls(packed, tree["present"], tree["centre"], codes, reader)

    def save(self, stem: Path) -> None:
        features, values, centre = dict(vars(self.packed)), self.packed.values, None
        if not is_sparse(values) and values.size:
            np.save(stem.with_suffix(".npy"), np.ascontiguousarray(features.pop("values")))
        if self.packed.kind == "signed" and len(values) >= CODED_FROM and values.shape[1] % 2 == 0:
            centre, codes = _quantised(values)
            np.save(stem.with_suffix(".codes.npy"), codes)
        tree = {"features": {"values": None} | features, "present": self.present, "centre": centre}
        write_tree(stem.with_suffix(".npz"), tree)

    def take(self, slots: Array) -> Features:
        present = self.present[slots]
        if not len(self.packed):
            return Features.blank(present)
        features = self._fetch(self._rows[slots])
        return features if present.all() else features.keeping(present)

    def best(self, direction: Array, k: int, allowed: Array) -> tuple[Array, Array]:
        """At most `k` allowed slots that lie furthest in a direction, and about how far."""
        allowed = allowed[self.present] if len(self.packed) < len(allowed) else allowed
        if not (count := np.count_nonzero(allowed)):
            return np.zeros(0, int), np.zeros(0)
        # Fetching one vector costs as much as scanning fifty codes.
        if self.codes is not None and count > max(k, len(allowed) // 50):
            rows, scores = self._scan_codes(
                direction, k, None if count == len(allowed) else allowed
            )
        else:
            rows, scores = self._scan(direction, k, np.flatnonzero(allowed))
        return self._slots[rows], scores

    def _fetch(self, rows: Array) -> Features:
        if self.reader is None:
            return self.packed[rows]
        return replace(self.packed, values=self.reader[rows], present=self.packed.present[rows])

    def _scan(self, direction: Array, k: int, rows: Array) -> tuple[Array, Array]:
        if 3 * len(rows) > len(self.packed):
            parts = (self.packed[block] for block in blocks(len(self.packed), 4096))
            scores = np.concatenate([part.euclidean() @ direction for part in parts])[rows]
        else:
            parts = (self._fetch(rows[block]) for block in blocks(len(rows), 512))
            scores = np.concatenate([part.euclidean() @ direction for part in parts])
        best = top_k(scores, k)
        return rows[best], scores[best]

    def _scan_codes(self, direction: Array, k: int, allowed: Array | None) -> tuple[Array, Array]:
        import faiss

        options = None
        if allowed is not None:
            bits = np.packbits(allowed, bitorder="little")
            options = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits))
        (scores,), (rows,) = self._scanner.search(direction[None], k, params=options)
        return rows[rows >= 0], scores[rows >= 0] + direction @ self.centre

    @cached_property
    def _scanner(self) -> Any:
        import faiss

        return faiss.deserialize_index(self.codes)

    @cached_property
    def _slots(self) -> Array:
        return np.flatnonzero(self.present)

    @cached_property
    def _rows(self) -> Array:
        return np.maximum(self.present.cumsum() - 1, 0)


def stacked(parts: Sequence[Features]) -> Features:
    """One below the other. A part without columns gets zeros."""
    widest = max(parts, key=lambda part: part.values.shape[1])
    if len(parts) == 1:
        return widest
    zeros, stack = np.zeros, np.vstack
    if is_sparse(widest.values):
        from scipy.sparse import csr_array as zeros  # type: ignore[no-redef]
        from scipy.sparse import vstack as stack  # type: ignore[no-redef]
    width, kind = widest.values.shape[1], widest.values.dtype
    values = stack(
        [p.values if p.values.shape[1] else zeros((len(p), width), dtype=kind) for p in parts]
    )
    return replace(widest, values=values, present=np.concatenate([p.present for p in parts]))


def _mapped(path: Path) -> Array:
    return np.asarray(np.load(path, mmap_mode="r"))


def _quantised(values: Array) -> tuple[Array, Array]:
    """Four bits for every two dimensions. With half as many, words miss 2% of their best ten."""
    import faiss

    sample = values[sample_rows(len(values), TRAINING_ROWS, seed=0)].astype(np.float32)
    width, centre = values.shape[1], sample.mean(axis=0)
    index = faiss.index_factory(width, f"PQ{width // 2}x4fs", faiss.METRIC_INNER_PRODUCT)
    index.pq.cp.niter = 10
    index.train(sample - centre)
    for block in blocks(len(values), 16_384):
        index.add(values[block] - centre)
    return centre, faiss.serialize_index(index)
