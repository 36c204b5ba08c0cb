"""Spreadsheets for people to work in, which are therefore never written over."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

from semalign.core.errors import InputError

MAX_CELL = 32_767
MAX_ROWS = 1_048_576
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def require_new(path: Path) -> None:
    """Refuse a path that is taken, even by a broken link."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists and would be overwritten: name a new file")


@contextmanager
def creating(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` if the block finishes and that is still free."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{token_hex(8)}.partial")
    try:
        yield temporary
        try:
            os.link(temporary, path)  # Unlike a rename, this fails if another run came first.
        except OSError:  # Or the disk has no hard links, as a memory card has none.
            require_new(path)
            temporary.rename(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_workbook(path: Path, title: str, rows: Sequence[Sequence[str | float]]) -> None:
    """Write one sheet, with its first row frozen. Text stays text, even if it starts with "="."""
    from xlsxwriter import Workbook

    if len(rows) > MAX_ROWS:
        raise InputError(f"a workbook holds at most {MAX_ROWS:,} rows: write a .csv file")
    with path.open("wb") as file, Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet(title)
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                if not isinstance(cell, str):
                    sheet.write_number(number, column, cell)
                elif cell:
                    sheet.write_string(number, column, _fitted(cell, number + 1))


def xml_safe(text: str) -> str:
    """With a space for each character that XML cannot hold."""
    return _NOT_XML.sub(" ", text)


def _fitted(text: str, row: int) -> str:
    text = xml_safe(text)
    units = text.encode("utf-16-le")  # Excel counts an emoji as two characters.
    if len(units) <= 2 * MAX_CELL:
        return text
    logging.getLogger(__name__).warning(
        f"the text in row {row:,} is cut to the {MAX_CELL:,} characters that a workbook's cell "
        "holds; a .csv file keeps it whole"
    )
    return units[: 2 * (MAX_CELL - 1)].decode("utf-16-le", "ignore") + "…"
