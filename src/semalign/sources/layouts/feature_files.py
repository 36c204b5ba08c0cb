"""Precomputed features: matrices of images (I), texts (T) and labels (L) for each split."""

import logging
from contextlib import suppress
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array, Matrix
from semalign.core.errors import InputError
from semalign.core.features import Features, Modality
from semalign.sources.files import some
from semalign.sources.listing import Entry, Listing
from semalign.sources.matrices import checked, items_in_rows, not_finite, stacked_features
from semalign.sources.options import SourceOptions
from semalign.sources.source import Source
from semalign.sources.tables.columns import cell_texts
from semalign.sources.tree import Tree
from semalign.sources.variables import SUFFIXES, Variables

log = logging.getLogger(__name__)

ENDINGS = {"train": "_tr", "test": "_te", "database": "_db", "": ""}


def read(source: Source) -> Listing | None:
    path, options = source.path, source.options
    names = [name for name in source.tree.others if "/" not in name] if path.is_dir() else [""]
    files = [path / name for name in names if (path / name).suffix.lower() in SUFFIXES]
    # A folder of pictures may hold stray arrays, and a folder of features a figure.
    is_meant = bool(files) and not (path.is_dir() and source.tree.pictures)
    with suppress(InputError):  # The pictures' reader names the file among those it passes over.
        is_meant = is_meant or bool(_names(Variables(files), options))
    return read_rows(path, files, options) if is_meant else None


def read_rows(path: Path, files: list[Path], options: SourceOptions) -> Listing:
    variables = Variables(files)
    names = _names(variables, options)
    _require_complete(path, names, variables, options)
    parts = {
        split: {key: checked(path, key, name, variables[name]) for key, name in row.items()}
        for split, row in names.items()
    }
    parts = items_in_rows(path, parts, names)
    entries = [
        entry for split in parts for entry in _entries(path, split, parts[split], names[split])
    ]
    images, texts = ([part[letter] for part in parts.values()] for letter in "IT")
    features: dict[Modality, Features] = {
        "image": stacked_features(images, options.image_kind, "image"),
        "text": stacked_features(texts, options.text_kind, "text"),
    }
    return Listing(entries, Tree(path), features)


def _names(variables: Variables, options: SourceOptions) -> dict[str, dict[str, str]]:
    """The names to read, by split and letter. Unsplit matrices count only if they are alone."""
    given = {str(standard): name for standard, name in options.variables.items()}
    found: dict[str, dict[str, str]] = {}
    for split, ending in ENDINGS.items():
        row = {letter: given.get(letter + ending, letter + ending) for letter in "ITL"}
        row = {letter: name for letter, name in row.items() if name in variables}
        if row and (split or not found):
            found[split] = row
    return found


def _require_complete(
    path: Path, names: dict[str, dict[str, str]], variables: Variables, options: SourceOptions
) -> None:
    letters = "ITL" if any("L" in row for row in names.values()) else "IT"
    missing = [name for name in options.variables.values() if name not in variables] or [
        letter + ENDINGS[split]
        for split, row in (names or {"train": {}}).items()
        for letter in letters
        if letter not in row
    ]
    advice = f"it holds {some(variables.names, 20) or 'nothing'}; map names with ingest.variables"
    if missing:
        raise InputError(f"{path} has no variable {missing[0]}: {advice}")
    has_unread = len(variables.names) > len(names) * len(letters)
    if has_unread and (letters == "IT" or list(names) == ["train"]):
        absent = "L_tr" if letters == "IT" else "I_te"
        log.warning("%s has no variable %s: %s", path, absent, advice)


def _entries(path: Path, split: str, part: dict[str, Matrix], names: dict[str, str]) -> list[Entry]:
    count = part["I"].shape[0]
    labels = _labels(part["L"]) if "L" in part else [[]] * count
    rows = f"{path} {split} row" if split else f"{path} row"
    entries = [
        Entry(where=f"{rows} {row}", id=f"{split or 'item'}-{row}", labels=item, split=split)
        for row, item in enumerate(labels, 1)
    ]
    for letter in "TI":
        for row in np.flatnonzero(not_finite(part[letter])):
            entries[row].fault = f"{names[letter]} holds NaN or infinity"
    return entries


def _labels(values: Array) -> list[list[str]]:
    """A matrix's classes are its column numbers from 1, as in a MATLAB column of classes."""
    if values.ndim == 2:
        return [[str(column + 1) for column in row.nonzero()[0]] for row in values > 0]
    if values.dtype.kind == "S":
        values = np.strings.decode(values, errors="replace")
    return [cell_texts(np.asarray(cell).tolist()) for cell in values]
