"""Feature vectors of one modality, with what a learner must know about them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from semalign.core.arrays import Array, Matrix, dense, is_sparse
from semalign.core.errors import InputError

FeatureKind = Literal["histogram", "sparse", "signed"]
Modality = Literal["image", "text"]
MODALITIES: tuple[Modality, ...] = ("image", "text")


@dataclass(frozen=True)
class Features:
    """A row per item.

    Attributes:
        values: (n, d). A CSR array if `kind` is "sparse", else dense.
        kind: "histogram" for counts or shares, "sparse" for weighted words, and "signed" for
            any other real vectors. It decides the square root and the kernel.
        present: (n,) False where the item lacks this modality; that row is zero.
        space: The pretrained model that gave the vectors, if one did. Images and texts in
            the same space can be compared directly.
    """

    values: Matrix
    kind: FeatureKind
    present: Array
    space: str | None = None

    @classmethod
    def of(cls, values: Any, name: str = "features", kind: FeatureKind | None = None) -> "Features":
        """Check a plain matrix, and infer its kind unless it is given."""
        if isinstance(values, Features):
            return values
        values = _real_matrix(values, name)
        kind = kind or _infer_kind(values)
        values = _sparse(values) if kind == "sparse" else dense(values)
        if kind == "histogram" and values.min(initial=0) < 0:
            raise InputError(f"{name} should be counts or shares, but some are negative")
        return cls(values, kind, np.ones(values.shape[0], bool))

    @classmethod
    def blank(cls, present: Array) -> Self:
        """Features without columns, for a reader that only asks what is present."""
        return cls(np.zeros((len(present), 0), np.float32), "signed", present)

    def __len__(self) -> int:
        return len(self.present)

    def __getitem__(self, rows: Array | slice) -> Self:
        return replace(self, values=self.values[rows], present=self.present[rows])

    def keeping(self, keep: Array) -> Self:
        """The same rows, with those outside the mask `keep` erased."""
        values = self.values * keep[:, None]
        values = values.tocsr() if is_sparse(values) else values
        return replace(self, values=values, present=self.present & keep)

    def shares_space_with(self, other: "Features") -> bool:
        """Whether one pretrained model gave both, so that they can be compared directly."""
        if self.space is None or other.space is None:
            return False
        # Format 1 named a model without its "@commit".
        shorter, longer = sorted([self.space, other.space], key=len)
        return shorter in (longer, longer.rpartition("@")[0])

    def euclidean(self) -> Matrix:
        """Vectors fit for a linear model or a neighbour graph.

        Histograms become the square roots of their shares, and sparse rows get length one.
        """
        if self.kind == "signed":
            return self.values
        if self.kind == "histogram":
            totals = self.values.sum(axis=1, keepdims=True)
            return np.sqrt(self.values / np.where(totals > 0, totals, 1))
        norms = np.sqrt(self.values.multiply(self.values).sum(axis=1))
        return (self.values / np.where(norms > 0, norms, 1)[:, None]).tocsr()


def stacked(pieces: Sequence[Features]) -> Features:
    """The rows of all the pieces, in their order. A piece without columns gets zeros."""
    widest = max(pieces, key=lambda piece: piece.values.shape[1])
    if len(pieces) == 1:
        return widest
    zeros: Any = np.zeros
    stack: Any = np.vstack
    if is_sparse(widest.values):
        from scipy import sparse

        zeros = sparse.csr_array
        stack = sparse.vstack
    matrices = []
    for piece in pieces:
        if piece.values.shape[1]:
            matrices.append(piece.values)
        else:
            matrices.append(zeros((len(piece), widest.values.shape[1]), dtype=widest.values.dtype))
    present = np.concatenate([piece.present for piece in pieces])
    return replace(widest, values=stack(matrices), present=present)


def _sparse(values: Matrix) -> Matrix:
    from scipy.sparse import csr_array

    return csr_array(values)


def _real_matrix(values: Any, name: str) -> Matrix:
    values = _sparse(values) if is_sparse(values) else np.asarray(values)
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise InputError(
            f"{name} should be a matrix of numbers, but is {values.dtype} of shape {values.shape}"
        )
    values = values.astype(np.result_type(values.dtype, np.float32), copy=False)
    bad_rows = np.flatnonzero(~np.isfinite(values.sum(axis=1, dtype=float)))
    if len(bad_rows):
        raise InputError(f"{name} holds NaN or infinity, first in row {bad_rows[0] + 1}")
    return values


def _infer_kind(values: Matrix) -> FeatureKind:
    if is_sparse(values):
        return "sparse"
    if values.min(initial=0) < 0:
        return "signed"
    totals = values.sum(axis=1)
    are_shares = np.allclose(totals[totals > 0], 1, atol=0.02)
    return "histogram" if are_shares or np.array_equal(values, values.round()) else "signed"
