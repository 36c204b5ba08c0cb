"""Names and texts in a user's files, and the limits past which a file is not read on."""

import json
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from semalign.core.errors import InputError

MAX_TEXT_LENGTH = 1_000_000
MAX_CELL = 8 * 2**20
"""A longer text costs only its own row up to here. Beyond, the file is refused unread."""

TOO_LONG = f"longer than the limit of {MAX_TEXT_LENGTH:,} characters"


def fold(name: str) -> str:
    """The form in which names that differ only in case, spaces or character width are equal."""
    visible = unicodedata.normalize("NFKC", name).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(visible.casefold().split())


def printable(text: str) -> str:
    """A file's name need not be valid Unicode, and a message has to be printed and stored."""
    return text.encode(errors="backslashreplace").decode()


def some(names: Sequence[str], limit: int = 5) -> str:
    """The first few names, for a message."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def setting(option: str) -> str:
    """An option as a project and as a command spell it, for a message."""
    return f"ingest.{option} (--{option.replace('_', '-').replace('columns', 'column')})"


def lines_of(path: Path, encoding: str) -> Iterator[str]:
    advice = f"save it as UTF-8, or set {setting('encoding')}; Excel writes cp1252 or utf-16"
    try:
        with path.open(encoding=encoding) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_CELL), ""), 1):
                if "\0" in line:
                    raise UnicodeError(f"line {number} holds a NUL")
                if len(line) == MAX_CELL:
                    raise InputError(f"{path} line {number}: it is {TOO_LONG}")
                yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        reason = getattr(error, "reason", error)
        raise InputError(f"{path} is not {encoding} text ({reason}): {advice}") from None


def read_text(path: Path, encoding: str) -> str:
    if path.stat().st_size > MAX_CELL:
        raise InputError(f"{path} is {TOO_LONG}")
    return "".join(lines_of(path, encoding))


def read_document(path: Path) -> Any:
    """The value in a JSON file."""
    with path.open("rb") as file:
        refuse_long_cells(path, file, b'"')
    with parsing(path, "JSON"):
        return json.loads(path.read_bytes())


@contextmanager
def parsing(file: object, kind: str) -> Iterator[None]:
    """Name a damaged file. Parsers have no common base of errors, and warn of what they skip."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error.__cause__ or error).split())
        reason = "it holds pickled objects or no arrays" if "pickle" in reason else reason
        raise InputError(f"{file} cannot be read as {kind}: {reason}") from None


def refuse_long_cells(path: Path, stream: IO[bytes], mark: bytes) -> None:
    """Look for a stretch without the `mark` that ends a cell, before a parser holds it all."""
    while len(block := stream.read(MAX_CELL)) == MAX_CELL:
        if block.count(mark) == block.count(b"\\" + mark):
            raise InputError(f"{path} holds a text {TOO_LONG}")
