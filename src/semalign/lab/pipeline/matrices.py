"""Files of named matrices, which `numpy.load` reads without semalign and without pickles."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from semalign.core.arrays import is_sparse
from semalign.core.errors import InputError
from semalign.core.files import replacing

CSR_PARTS = ("data", "indices", "indptr", "shape")


def write_matrices(path: Path, matrices: Mapping[str, Any]) -> None:
    """Write an `.npz` file, with NAME_data and the other parts for each CSR matrix.

    A list is a list of names, a number or a string an array without dimensions, and None is
    left out.
    """
    arrays: dict[str, Any] = {}
    for name, values in matrices.items():
        if is_sparse(values):
            arrays |= {f"{name}_{part}": getattr(values, part) for part in CSR_PARTS}
        elif values is not None:
            arrays[name] = np.asarray(values, dtype=str if isinstance(values, list) else None)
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
