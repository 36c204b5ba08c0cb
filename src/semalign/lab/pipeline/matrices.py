"""Files of named matrices, which `numpy.load` reads without semalign and without pickles."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from semalign.core.arrays import Array, is_sparse
from semalign.core.errors import InputError
from semalign.core.files import replacing

CSR_PARTS = ("data", "indices", "indptr", "shape")


def named_matrix(name: str, values: Any) -> dict[str, Array]:
    """The arrays that store a value: one, or NAME_data and the other parts of a CSR matrix.

    A list is a list of names, and a number or a string becomes an array without dimensions.
    """
    if is_sparse(values):
        return {f"{name}_{part}": np.asarray(getattr(values, part)) for part in CSR_PARTS}
    return {name: np.asarray(values, dtype=str if isinstance(values, list) else None)}


def write_matrices(path: Path, matrices: Mapping[str, Any]) -> None:
    """Write an `.npz` file. Values that are None are left out."""
    arrays: dict[str, Any] = {}
    for name, values in matrices.items():
        if values is not None:
            arrays |= named_matrix(name, values)
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, **arrays)


def read_matrices(path: Path, *names: str) -> dict[str, Any]:
    """Read what `write_matrices` wrote. Given `names`, read only those, where the file has them."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            arrays = {name: stored[name] for name in stored if name in names or not names}
    except (ValueError, EOFError, BadZipFile):
        raise InputError(f"{path} is damaged: run `dvc repro`") from None
    matrices = {name: array if array.ndim else array.item() for name, array in arrays.items()}
    for name in arrays:
        if name.endswith("_indptr"):
            _join_sparse(matrices, name.removesuffix("_indptr"))
    return matrices


def _join_sparse(matrices: dict[str, Any], name: str) -> None:
    from scipy.sparse import csr_array

    data, indices, indptr, shape = (matrices.pop(f"{name}_{part}") for part in CSR_PARTS)
    matrices[name] = csr_array((data, indices, indptr), shape=tuple(shape))
