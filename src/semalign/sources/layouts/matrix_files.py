"""The named matrices in MATLAB and NumPy files, read only when asked for."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from semalign.core.arrays import Matrix, is_sparse
from semalign.core.errors import InputError
from semalign.sources.text import first_few, parsing, require_regular_file

MATRIX_SUFFIXES = (".mat", ".npz", ".npy")


class MatrixFiles:
    """The variables of some files.

    Each answers to its own name and to `file/name`, and to `file` if it is alone there, where
    `file` is the file's name without its suffix. A struct's field answers to `struct.field`
    and to `field`.
    """

    def __init__(self, files: list[Path]) -> None:
        self._by_alias: dict[str, list[tuple[Path, str, Callable[[], Matrix]]]] = {}
        self.names: list[str] = []
        for file in files:
            with parsing(file, "matrices"):
                loaders = _loaders(file)
            for name, load in loaders.items():
                aliases = [name, f"{file.stem}/{name}"]
                if len(loaders) == 1:
                    aliases.append(file.stem)
                self.names.append(name if len(files) == 1 else aliases[-1])
                for alias in {*aliases, name.rpartition(".")[2]}:
                    self._by_alias.setdefault(alias, []).append((file, name, load))

    def __contains__(self, name: str) -> bool:
        return name in self._by_alias

    def __getitem__(self, name: str) -> Matrix:
        found = self._by_alias[name]
        if len(found) > 1:
            files = first_few([file.name for file, _, _ in found])
            choices = first_few([f"{file.stem}/{full_name}" for file, full_name, _ in found])
            raise InputError(f"{name} is in {files}: with ingest.variables, choose among {choices}")
        file, _, load = found[0]
        with parsing(file, "matrices"):
            values = load()
            if hasattr(values, "check_format"):
                values.check_format()  # SciPy would otherwise follow damaged indices, and crash.
            return values if is_sparse(values) else np.asarray(values)


def _loaders(file: Path) -> Mapping[str, Callable[[], Matrix]]:
    """For each variable of a file, a function that reads it."""
    require_regular_file(file)
    if file.suffix.lower() == ".npy":
        return {file.stem: partial(np.load, file)}
    if file.suffix.lower() == ".npz":
        archive = np.load(file)
        if "indptr" in archive:
            from scipy.sparse import load_npz

            return {file.stem: partial(load_npz, file)}
        return {name: partial(archive.get, name) for name in archive}
    import h5py
    from scipy.io import loadmat, whosmat

    if h5py.is_hdf5(file):  # Like the archive, it closes once its loaders are gone.
        return {name: partial(_from_hdf5, node) for name, node in _leaves(h5py.File(file))}

    def load(name: str) -> Matrix:
        return dict(_leaves(loadmat(file, variable_names=[name.partition(".")[0]])))[name]

    # A struct's fields are known only once it is read.
    types = {name: matlab_type for name, _, matlab_type in whosmat(file)}
    structs = [name for name in types if types[name] == "struct"]
    tops = types | loadmat(file, variable_names=structs)
    return {name: partial(load, name) for name, _ in _leaves(tops)}


def _leaves(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The variables within structs, which are groups in HDF5 and single records in SciPy."""
    for name, value in fields.items():
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            value = dict(zip(value.dtype.names, value.item(), strict=True))
        if name.startswith(("#", "__")):
            continue
        if isinstance(value, Mapping) and "MATLAB_sparse" not in getattr(value, "attrs", {}):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _from_hdf5(node: Any) -> Matrix:
    """MATLAB v7.3 stores columns first, text as UTF-16 and a cell array as references."""
    if "MATLAB_sparse" in node.attrs:
        from scipy.sparse import csc_array

        data = np.asarray(node.get("data", []))
        rows = np.asarray(node.get("ir", [])).astype(np.int64)
        starts = np.asarray(node.get("jc", [])).astype(np.int64)
        shape = (int(node.attrs["MATLAB_sparse"]), len(starts) - 1)
        return csc_array((data, rows, starts), shape=shape)
    if node.attrs.get("MATLAB_empty"):
        return np.zeros((0, 0))
    values = node[()].T
    if node.attrs.get("MATLAB_class") == b"char":
        return np.array([row.tobytes().decode("utf-16-le") for row in values])
    if node.attrs.get("MATLAB_class") == b"cell":
        return np.frompyfunc(lambda reference: _from_hdf5(node.file[reference]), 1, 1)(values)
    return values
