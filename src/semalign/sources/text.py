"""Comparing users' names, wording messages about them, and reading text files within limits."""

import json
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from semalign.core.errors import InputError
from semalign.sources.items import MAX_TEXT_LENGTH

MAX_TEXT_BYTES = 8 * 2**20
"""A side file, or a table with a cell, of this size is refused before it is held in memory."""

TOO_LONG = f"longer than the limit of {MAX_TEXT_LENGTH:,} characters"

_SURROGATE = re.compile("[\ud800-\udfff]")


class TooLongError(InputError):
    """A file is past `MAX_TEXT_BYTES`, and was not read."""


def valid_unicode(name: str) -> str:
    """A name that can be printed and stored. Bytes that are not UTF-8 are shown as cp1252."""

    def character(surrogate: re.Match[str]) -> str:
        byte = ord(surrogate[0]) - 0xDC00  # Python keeps such a byte as U+DC80 to U+DCFF.
        return bytes([byte]).decode("cp1252", "replace") if 0x80 <= byte <= 0xFF else "\ufffd"

    return name if name.isascii() else _SURROGATE.sub(character, name)


def composed(text: str) -> str:
    """One form for texts that look the same: composed accents (NFC), and ordinary spaces."""
    return unicodedata.normalize("NFC", valid_unicode(text)).replace("\xa0", " ")


def normalised(name: str) -> str:
    """The form in which names that differ only in case, spaces or character width are equal."""
    compatible = unicodedata.normalize("NFKC", valid_unicode(name))
    visible = compatible.replace("\u200b", "").replace("\ufeff", "")
    return " ".join(visible.casefold().split())


def first_few(names: Sequence[str], limit: int = 5) -> str:
    """The first names and the number of the others, for a message."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def option_name(option: str) -> str:
    """An option as a project and as a command spell it, for a message."""
    flag = option.replace("_", "-").replace("columns", "column")
    return f"ingest.{option} (--{flag})"


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """The lines of a text file, without byte order marks."""
    try:
        with path.open(encoding=encoding) as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_TEXT_BYTES), ""), 1):
                if "\0" in line:
                    raise UnicodeError(f"line {number} holds a NUL")
                if len(line) == MAX_TEXT_BYTES:
                    raise TooLongError(f"{path} line {number}: it is {TOO_LONG}")
                yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        reason = getattr(error, "reason", error)
        raise InputError(
            f"{path} is not {encoding} text ({reason}): save it as UTF-8, or set "
            f"{option_name('encoding')}; Excel writes cp1252 or utf-16"
        ) from None


def read_text(path: Path, encoding: str) -> str:
    """The whole of a small text file."""
    require_small_file(path)
    return "".join(read_lines(path, encoding))


def require_regular_file(path: Path) -> None:
    """Refuse a missing file, and a named pipe, which would never open."""
    if not path.is_file():
        fault = f"{path} is no regular file" if path.exists() else f"there is no file {path}"
        raise InputError(fault)


def require_small_file(path: Path) -> None:
    """Refuse all but a regular file of at most `MAX_TEXT_BYTES`."""
    require_regular_file(path)
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise TooLongError(f"{path} is {TOO_LONG}")


def read_document(path: Path) -> Any:
    """The value in a JSON file."""
    with path.open("rb") as file:
        refuse_long_cells(path, file, delimiter=b'"')
    with parsing(path, "JSON"):
        return json.loads(path.read_bytes())


def refuse_long_cells(path: Path, stream: IO[bytes], delimiter: bytes) -> None:
    """Look for a long stretch with no unescaped `delimiter`, before a parser holds it all."""
    for block in iter(partial(stream.read, MAX_TEXT_BYTES), b""):
        is_unbroken = block.count(delimiter) == block.count(b"\\" + delimiter)
        if len(block) == MAX_TEXT_BYTES and is_unbroken:
            raise TooLongError(f"{path} holds a text {TOO_LONG}")


@contextmanager
def parsing(file: object, format_name: str) -> Iterator[None]:
    """Turn a parser's error into one that names the file. Parsers share no base of errors."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error.__cause__ or error).split())
        if "pickle" in reason:
            reason = "it holds pickled objects or no arrays"
        raise InputError(f"{file} cannot be read as {format_name}: {reason}") from None
