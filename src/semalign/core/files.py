"""Reading and writing arrays, JSON and CSV: atomic, byte-reproducible and free of pickles."""

import csv
import json
import os
import re
import secrets
import shutil
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from semalign.core.arrays import Array, is_sparse
from semalign.core.digests import file_digest
from semalign.core.errors import InputError, NewerFormatError

FORMAT = 3
"""The version of every stored model and index. Estimators are stored alike in all formats."""

Record = TypeVar("Record", bound=BaseModel)

NUMPY_LOAD = RLock()
"""Held around `np.load` where threads run. It parses headers with `ast`, which some releases of
Python cannot do in two threads at once (CPython issue 106905)."""

RENAME_TRIES = 20
_CSR_PARTS = ("data", "indices", "indptr")

# A spreadsheet may also start a cell after a semicolon, a tab or a line's end, by its locale.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"""(?=['" ]*[=+@-])"""
_CONTROL = r"(?='*[\t\r\n])"
_NEEDS_ESCAPE = re.compile(rf"{_CELL_START}{_FORMULA}|^{_CONTROL}")
_ESCAPE = re.compile(rf"{_CELL_START}'{_FORMULA}|^'{_CONTROL}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(8)}.partial{path.suffix}")
    try:
        yield temporary
        flush_to_disk(temporary)
        with suppress(OSError):  # A file that its owner has closed to others stays so.
            shutil.copymode(path, temporary)
        _rename(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    """Call `fsync`, so that a power cut cannot leave the file empty after it is renamed."""
    with path.open("r+b") as file:  # Windows flushes only a file that is open for writing.
        os.fsync(file.fileno())


def _rename(temporary: Path, path: Path) -> None:
    """Windows refuses to replace a file while a reader has it open, so wait a moment for that."""
    for _ in range(RENAME_TRIES if os.name == "nt" else 0):
        with suppress(PermissionError):
            temporary.replace(path)
            return
        time.sleep(0.05)
    temporary.replace(path)


def copy_file(source: Path, target: Path) -> None:
    """Copy atomically, unless the target has that content already."""
    if not target.is_file() or file_digest(target) != file_digest(source):
        with replacing(target) as temporary:
            shutil.copyfile(source, temporary)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 atomically, with the line ends as they are."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any) -> None:
    """Write indented JSON atomically. NaN is refused."""
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    """Read JSON, or raise an error that names the damaged file."""
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from None


def read_record(path: Path, shape: type[Record]) -> Record:
    """A JSON file that states its `format`."""
    fields = read_json(path)
    try:
        check_format(fields["format"], path)
        return shape.model_validate(fields)
    except (ValidationError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or was not written by semalign") from None


def spreadsheet_safe(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return _NEEDS_ESCAPE.sub("'", cell) if isinstance(cell, str) else cell


def spreadsheet_text(cell: str) -> str:
    """Undo `spreadsheet_safe`."""
    return _ESCAPE.sub("", cell)


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """A table that is safe to open in a spreadsheet."""
    # With "\n" as its terminator, the writer would leave a "\r" in a cell unquoted.
    line_of = csv.writer(SimpleNamespace(write=str)).writerow
    return (line_of(map(spreadsheet_safe, row)).removesuffix("\r\n") + "\n" for row in rows)


def write_csv(
    path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], encoding: str = "utf-8"
) -> None:
    """A missing cell stays empty."""
    with replacing(path) as temporary, temporary.open("w", encoding=encoding, newline="") as file:
        file.writelines(csv_lines([columns, *(map(row.get, columns) for row in rows)]))


def write_tree(path: Path, tree: Any) -> None:
    """Store nested dicts, lists, scalars and dense or sparse arrays in one `.npz` file.

    The member `tree` holds the structure as JSON, in which `{"$array": name}` stands for
    another member. Each array is named by the keys that lead to it, such as "operators_".
    """
    arrays: dict[str, Any] = {}

    def encode(value: Any, name: str) -> Any:
        if is_sparse(value):
            rows = value.tocsr()
            pieces = [encode(getattr(rows, part), f"{name}_{part}") for part in _CSR_PARTS]
            return {"$sparse": pieces, "shape": rows.shape}
        if isinstance(value, np.ndarray):
            name = name.lstrip("/").replace("state/", "") or "array"
            arrays[name] = value
            return {"$array": name}
        if isinstance(value, Mapping):
            return {key: encode(inner, f"{name}/{key}") for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [encode(inner, f"{name}/{number}") for number, inner in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    text = json.dumps({"format": FORMAT, "tree": encode(tree, "")}, allow_nan=False)
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, tree=np.frombuffer(text.encode(), np.uint8), **arrays)


def read_tree(path: Path) -> Any:
    """Read what `write_tree` wrote."""
    try:
        with NUMPY_LOAD, path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            text = arrays["tree"].tobytes()
            check_format(json.loads(text)["format"], path)
            return json.loads(text, object_hook=lambda node: _decode(node, arrays))["tree"]
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is damaged, or was not written by semalign") from None


def check_format(version: int, path: Path) -> None:
    """Refuse a file that a later release wrote."""
    if version > FORMAT:
        raise NewerFormatError(
            f"{path} has format {version} and this semalign reads up to {FORMAT}: upgrade semalign"
        )


def _decode(node: dict[str, Any], arrays: Mapping[str, Array]) -> Any:
    if "$array" in node:
        return arrays[node["$array"]]
    if "$sparse" in node:
        from scipy.sparse import csr_array

        matrix = csr_array(tuple(node["$sparse"]), shape=tuple(node["shape"]))
        matrix.check_format()
        return matrix
    return node
