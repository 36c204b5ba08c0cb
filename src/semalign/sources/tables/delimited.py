"""Tables as lines of text: with commas, semicolons, tabs or bars, or as Flickr's token files."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from semalign.core.errors import InputError
from semalign.sources.tables.table import (
    HEADER_DEPTH,
    NumberedRow,
    ParsedTable,
    header_score,
    table_below_header,
)
from semalign.sources.text import MAX_TEXT_BYTES, TOO_LONG, read_lines
from semalign.sources.tree import is_media

DELIMITERS = ",\t;|"

# `1.jpg#0`, a separator and a caption; or `1.jpg`, a tab and several words.
_TOKEN_LINE = re.compile(r'"?([^\t"]+?\.[\w.]+)(?:#\d+"?(?:,|\s+|$)|"?\t(?=[^\t]+ [^\t]+$))(.*)')
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')

csv.field_size_limit(MAX_TEXT_BYTES)


class _StrayQuoteError(InputError):
    pass


def read_delimited(path: Path, expected: list[str], encoding: str) -> ParsedTable:
    """The delimiter is the one that gives the best header, so nothing is guessed from the data."""
    head = [line[:100_000] for line in islice(read_lines(path, encoding), 2 * HEADER_DEPTH)]
    first_line = next(filter(None, map(str.strip, head)), "")
    token = _TOKEN_LINE.match(first_line[:2000])
    if token and is_media(token[1]):
        return _read_tokens(path, encoding)

    def best_header(delimiter: str) -> tuple[int, int]:
        rows = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
        scores = [header_score(row, expected) for row in islice(filter(any, rows), HEADER_DEPTH)]
        known, filled = max(scores, default=(0, 0))
        return (known, filled) if known or not scores else scores[0]

    table = _read_rows(path, encoding, max(DELIMITERS, key=best_header), expected)
    _mark_uneven_rows(table)
    return table


def _read_tokens(path: Path, encoding: str) -> ParsedTable:
    """Lines of `name#number`, a tab and a caption, without a header."""
    table = ParsedTable(["image", "text"], [])
    for number, line in enumerate(map(str.strip, read_lines(path, encoding)), 1):
        token = _TOKEN_LINE.match(line)
        cells = [token[1], *token[2].split("\t")] if token else line.split("\t")
        table.rows.append((number, [_unquoted(cell) for cell in cells]))
        if line and len(cells) != 2:
            table.faults[number] = "it should hold a picture's name, a tab and a caption"
    return table


def _unquoted(cell: str) -> str:
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _read_rows(path: Path, encoding: str, delimiter: str, expected: list[str]) -> ParsedTable:
    """Read the file as CSV, or else as one row a line with nothing quoted.

    Programs that write tabs or bars often do the latter, so a quotation mark is then plain text.
    """
    with suppress(_StrayQuoteError):  # It comes again below, unless the file is of that kind.
        table = table_below_header(_csv_rows(path, encoding, delimiter), expected)
        if not any("\n" in cell and delimiter in cell for _, row in table.rows for cell in row):
            return table
    if delimiter in "\t|":
        lines = (line.rstrip("\n").split(delimiter) for line in read_lines(path, encoding))
        table = table_below_header(enumerate(lines, 1), expected)
        if all(len(cells) == len(table.header) and cells[0] for _, cells in table.rows):
            return table
    return table_below_header(_csv_rows(path, encoding, delimiter), expected)


def _csv_rows(path: Path, encoding: str, delimiter: str) -> Iterator[NumberedRow]:
    lines = read_lines(path, encoding)
    number = 1
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            if any(_has_swallowed_rows(cell, delimiter, len(row)) for cell in row):
                raise csv.Error
            yield number, row
            number += 1
    except csv.Error as error:
        if "limit" in str(error):
            raise InputError(
                f"{path} row {number}: a cell is {TOO_LONG}, or its quotation mark is not closed"
            ) from None
        raise _StrayQuoteError(
            f"{path} row {number}: a cell opens with a quotation mark and does not end with "
            'one; put the whole cell in quotes, and write those inside it as ""'
        ) from None


def _has_swallowed_rows(cell: str, delimiter: str, width: int) -> bool:
    """Whether a stray quotation mark ran on to another, as `"Big cat` does to a later `TV, 32"`."""
    if "\n" not in cell or cell.count(delimiter) < max(width - 1, 1):
        return False
    return any(is_media(part.strip()) for part in cell.replace("\n", delimiter).split(delimiter))


def _mark_uneven_rows(table: ParsedTable) -> None:
    """Mark the rows with too few cells, with text past the last column, or with too many.

    The last kind is `a.png,Boats, dusk,`, whose label is not "dusk". Separators that trail
    the header, or every row, are a habit of the program that wrote the file.
    """
    named = max((position for position, name in enumerate(table.header, 1) if name), default=0)
    shortest = min((len(cells) for _, cells in table.rows), default=0)
    usual_width = max(len(table.header), shortest)
    fault = "it has more cells than the header: quote its text, or name every column"
    for number, cells in table.rows:
        if len(cells) > usual_width or any(map(str.strip, cells[named:])):
            table.faults[number] = fault
        elif len(cells) < named:
            table.short_rows.append(number)
