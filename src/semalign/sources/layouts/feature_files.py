"""Precomputed features: matrices of images (I), texts (T) and labels (L) for each split."""

from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array, Matrix, dense, is_sparse, squared_norms
from semalign.core.errors import InputError
from semalign.core.features import Features, Modality
from semalign.sources.context import SourceContext
from semalign.sources.entries import Entry, Listing
from semalign.sources.layouts.matrix_files import MATRIX_SUFFIXES, MatrixFiles
from semalign.sources.options import SourceOptions
from semalign.sources.tables.cells import cell_texts
from semalign.sources.text import first_few
from semalign.sources.tree import FileTree

ENDINGS = {"train": "_tr", "test": "_te", "database": "_db", "": ""}

SplitMatrices = dict[str, dict[str, Matrix]]
"""The matrices by split, and then by letter."""

SplitVariables = dict[str, dict[str, str]]
"""Their names in the files, in the same way."""


def read(context: SourceContext) -> Listing | None:
    """An entry for each row of the matrices, if the source is or holds files of them."""
    path = context.path
    files = [path]
    if path.is_dir():
        files = [path / name for name in context.tree.others if "/" not in name]
    files = [file for file in files if file.suffix.lower() in MATRIX_SUFFIXES]
    # A folder of pictures may hold stray arrays, and a folder of features a figure.
    is_meant = bool(files) and not (path.is_dir() and context.tree.media)
    with suppress(InputError):  # The pictures' reader names the file among those it passes over.
        is_meant = is_meant or bool(_variables(MatrixFiles(files), context.options))
    return read_matrices(context, path, files) if is_meant else None


def read_matrices(context: SourceContext, path: Path, files: list[Path]) -> Listing:
    """The entries and features in some files. Messages call them `path`."""
    stored = MatrixFiles(files)
    variables = _variables(stored, context.options)
    _require_complete(context, path, variables, stored)
    splits = {
        split: {
            letter: _checked(path, letter, name, stored[name]) for letter, name in names.items()
        }
        for split, names in variables.items()
    }
    splits = _with_items_in_rows(path, splits, variables)
    entries = []
    for split, matrices in splits.items():
        entries += _entries(path, split, matrices, variables[split])
    features: dict[Modality, Features] = {
        "image": _features(context, [matrices["I"] for matrices in splits.values()], "image"),
        "text": _features(context, [matrices["T"] for matrices in splits.values()], "text"),
    }
    return Listing(entries, FileTree(path), features)


def _variables(stored: MatrixFiles, options: SourceOptions) -> SplitVariables:
    """The names to read. Unsplit matrices count only if they are alone."""
    given = {str(standard): name for standard, name in options.variables.items()}
    variables: SplitVariables = {}
    for split, ending in ENDINGS.items():
        names = {letter: given.get(letter + ending, letter + ending) for letter in "ITL"}
        names = {letter: name for letter, name in names.items() if name in stored}
        if names and (split or not variables):
            variables[split] = names
    return variables


def _require_complete(
    context: SourceContext, path: Path, variables: SplitVariables, stored: MatrixFiles
) -> None:
    letters = "ITL" if any("L" in names for names in variables.values()) else "IT"
    missing = [name for name in context.options.variables.values() if name not in stored]
    for split, names in (variables or {"train": {}}).items():
        missing += [letter + ENDINGS[split] for letter in letters if letter not in names]
    advice = f"it holds {first_few(stored.names, 20) or 'nothing'}; map names with ingest.variables"
    if missing:
        raise InputError(f"{path} has no variable {missing[0]}: {advice}")
    has_unread = len(stored.names) > len(variables) * len(letters)
    if has_unread and (letters == "IT" or list(variables) == ["train"]):
        absent = "L_tr" if letters == "IT" else "I_te"
        context.notes.append(f"{path} has no variable {absent}: {advice}")


def _checked(path: Path, letter: str, name: str, values: Matrix) -> Matrix:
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


def _with_items_in_rows(
    path: Path, splits: SplitMatrices, variables: SplitVariables
) -> SplitMatrices:
    """Transpose as few of I, T and L as gives each split one length and each letter one width."""
    letters = list(next(iter(splits.values())))
    for flags in sorted(product((False, True), repeat=len(letters)), key=sum):
        is_transposed = dict(zip(letters, flags, strict=True))
        turned = {
            split: {key: values.T if is_transposed[key] else values for key, values in part.items()}
            for split, part in splits.items()
        }
        lengths = [{values.shape[0] for values in part.values()} for part in turned.values()]
        widths = [{part[letter].shape[1:] for part in turned.values()} for letter in letters]
        if all(len(sizes) == 1 for sizes in (*lengths, *widths)):
            return turned
    shapes = ", ".join(
        f"{variables[split][letter]} is {' × '.join(map(str, values.shape))}"
        for split, matrices in splits.items()
        for letter, values in matrices.items()
    )
    raise InputError(
        f"{path}: row counts differ within a split, or widths between splits: {shapes}"
    )


def _entries(
    path: Path, split: str, matrices: dict[str, Matrix], names: dict[str, str]
) -> list[Entry]:
    count = matrices["I"].shape[0]
    labels_by_row = _labels(matrices["L"]) if "L" in matrices else [[]] * count
    where = f"{path} {split} row" if split else f"{path} row"
    entries = [
        Entry(where=f"{where} {row}", id=f"{split or 'item'}-{row}", labels=labels, split=split)
        for row, labels in enumerate(labels_by_row, 1)
    ]
    for letter in "TI":
        for row in np.flatnonzero(_is_not_finite(matrices[letter])):
            entries[row].fault = f"{names[letter]} holds NaN or infinity"
    return entries


def _labels(values: Array) -> list[list[str]]:
    """A matrix's classes are its column numbers from 1, as in a MATLAB column of classes."""
    if values.ndim == 2:
        return [[str(column + 1) for column in row.nonzero()[0]] for row in values > 0]
    if values.dtype.kind == "S":
        values = np.strings.decode(values, errors="replace")
    return [cell_texts(np.asarray(cell).tolist()) for cell in values]


def _is_not_finite(values: Matrix) -> Array:
    """(n,) Whether each row holds NaN or infinity."""
    with np.errstate(invalid="ignore"):
        return ~np.isfinite(np.asarray(values.sum(axis=1, dtype=float)).ravel())


def _features(context: SourceContext, matrices: list[Matrix], modality: Modality) -> Features:
    """The splits' rows in one matrix. The first split, which trains, shows the kind."""
    kind = context.options.image_kind if modality == "image" else context.options.text_kind
    stays_sparse = kind == "sparse" if kind else any(map(is_sparse, matrices))
    values = _stacked(matrices, stays_sparse)
    empty = np.count_nonzero(squared_norms(values) == 0)
    if empty:
        count = values.shape[0]
        context.notes.append(f"{empty} of {count} rows of {modality} features are all zero")
    is_bad = _is_not_finite(values)
    if is_bad.any():  # Those rows are bad items, which never reach a dataset.
        if is_sparse(values):
            values.data[~np.isfinite(values.data)] = 0
        else:
            values[is_bad] = 0
    kind = kind or Features.of(values[: matrices[0].shape[0]]).kind
    if kind == "histogram" and values.min() < 0:
        raise InputError(
            f"the {modality} features count as histograms, but some are negative: "
            f"set ingest.{modality}_kind to signed"
        )
    return Features.of(values, kind=kind)


def _stacked(matrices: list[Matrix], as_sparse: bool) -> Matrix:
    """One matrix in row order, with at most one copy of the data."""
    dtype = np.result_type(np.float32, *(matrix.dtype for matrix in matrices))
    if as_sparse:
        from scipy.sparse import csr_array, vstack

        return vstack([csr_array(matrix.astype(dtype)) for matrix in matrices], format="csr")
    if len(matrices) == 1:
        return np.ascontiguousarray(dense(matrices[0]), dtype)
    shape = (sum(matrix.shape[0] for matrix in matrices), matrices[0].shape[1])
    return np.concatenate([dense(matrix) for matrix in matrices], out=np.empty(shape, dtype))
