"""Published matrices of images (I), texts (T) and labels (L), brought into one shape."""

import logging
from itertools import product
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array, Matrix, dense, is_sparse, squared_norms
from semalign.core.errors import InputError
from semalign.core.features import Features, Kind, Modality

log = logging.getLogger(__name__)

Parts = dict[str, dict[str, Matrix]]
"""The matrices by split, and then by letter."""


def checked(path: Path, letter: str, name: str, values: Matrix) -> Matrix:
    """Check the type. Labels in a row or a column become a vector."""
    if letter == "L":
        values = dense(values)
        if values.ndim == 1 or (values.ndim == 2 and 1 in values.shape):
            if values.dtype.kind == "f" and (np.abs(np.modf(values)[0]) > 0).any():
                raise InputError(f"{path}: {name} should hold whole numbers or names of classes")
            return values.ravel()
    if values.ndim != 2 or values.dtype.kind not in "biuf" or 0 in values.shape:
        raise InputError(
            f"{path}: {name} should be a matrix of numbers, "
            f"but is {values.dtype} of shape {values.shape}"
        )
    if letter == "L" and not np.isin(values, (-1, 0, 1)).all():
        raise InputError(f"{path}: {name} should be one column of classes, or hold only 0 and 1")
    return values


def items_in_rows(path: Path, parts: Parts, names: dict[str, dict[str, str]]) -> Parts:
    """Transpose as few of I, T and L as gives each split one length and each letter one width."""
    letters = list(next(iter(parts.values())))
    for turns in sorted(product((False, True), repeat=len(letters)), key=sum):
        turn = dict(zip(letters, turns, strict=True))
        turned = {
            split: {letter: values.T if turn[letter] else values for letter, values in part.items()}
            for split, part in parts.items()
        }
        lengths = [{values.shape[0] for values in part.values()} for part in turned.values()]
        widths = [{part[letter].shape[1:] for part in turned.values()} for letter in letters]
        if all(len(sizes) == 1 for sizes in (*lengths, *widths)):
            return turned
    shapes = ", ".join(
        f"{names[split][letter]} is {' × '.join(map(str, values.shape))}"
        for split, part in parts.items()
        for letter, values in part.items()
    )
    raise InputError(
        f"{path}: row counts differ within a split, or widths between splits: {shapes}"
    )


def not_finite(values: Matrix) -> Array:
    with np.errstate(invalid="ignore"):
        return ~np.isfinite(np.asarray(values.sum(axis=1, dtype=float)).ravel())


def stacked_features(parts: list[Matrix], kind: Kind | None, modality: Modality) -> Features:
    """The splits' rows in one matrix. The first split, which trains, shows the kind."""
    values = _stacked(parts, sparse=kind == "sparse" or (not kind and any(map(is_sparse, parts))))
    if empty := np.count_nonzero(squared_norms(values) == 0):
        log.warning("%d of %d rows of %s features are all zero", empty, values.shape[0], modality)
    if not_finite(values).any():  # Those rows are bad items, which never reach a dataset.
        if is_sparse(values):
            values.data[~np.isfinite(values.data)] = 0
        else:
            values[not_finite(values)] = 0
    kind = kind or Features.of(values[: parts[0].shape[0]]).kind
    if kind == "histogram" and values.min() < 0:
        raise InputError(
            f"the {modality} features count as histograms, but some are negative: "
            f"set ingest.{modality}_kind to signed"
        )
    return Features.of(values, kind=kind)


def _stacked(parts: list[Matrix], sparse: bool) -> Matrix:
    """One matrix in row order, with at most one copy of the data."""
    dtype = np.result_type(np.float32, *(part.dtype for part in parts))
    if sparse:
        from scipy.sparse import csr_array, vstack

        return vstack([csr_array(part.astype(dtype)) for part in parts], format="csr")
    if len(parts) == 1:
        return np.ascontiguousarray(dense(parts[0]), dtype)
    stacked = np.empty((sum(part.shape[0] for part in parts), parts[0].shape[1]), dtype)
    return np.concatenate([dense(part) for part in parts], out=stacked)
