"""Tables as lines of text: with commas, semicolons, tabs or bars, or as Flickr's token files."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from semalign.core.errors import InputError
from semalign.sources.files import MAX_CELL, TOO_LONG, lines_of
from semalign.sources.tables.table import HEADER_DEPTH, Row, Table, below_header, likeness
from semalign.sources.tree import is_picture

DELIMITERS = ",\t;|"
_TOKEN_LINE = re.compile(r'"?([^\t"]+?\.[\w.]+)(?:#\d+"?(?:,|\s+|$)|"?\t(?=[^\t]+ [^\t]+$))(.*)')
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')

csv.field_size_limit(MAX_CELL)


class _StrayQuoteError(InputError):
    pass


def read_delimited(path: Path, expected: list[str], encoding: str) -> Table:
    """The delimiter is the one that gives the best header, so nothing is guessed from the data."""
    head = [line[:100_000] for line in islice(lines_of(path, encoding), 2 * HEADER_DEPTH)]
    first = next(filter(None, map(str.strip, head)), "")
    if (token := _TOKEN_LINE.match(first)) and is_picture(token[1]):
        return _tokens(path, encoding)

    def best_header(delimiter: str) -> tuple[int, int]:
        rows = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
        scores = [likeness(row, expected) for row in islice(filter(any, rows), HEADER_DEPTH)]
        known = max(scores, default=(0, 0))
        return known if known[0] or not scores else scores[0]

    return _with_uneven_rows(_split(path, encoding, max(DELIMITERS, key=best_header), expected))


def _tokens(path: Path, encoding: str) -> Table:
    """Lines of `name#number`, a tab and a caption, without a header."""
    table = Table(["image", "text"], [])
    for number, line in enumerate(map(str.strip, lines_of(path, encoding)), 1):
        token = _TOKEN_LINE.match(line)
        cells = [token[1], *token[2].split("\t")] if token else line.split("\t")
        quoted = ((cell, _QUOTED.fullmatch(cell)) for cell in cells)
        table.rows.append((number, [q[1].replace('""', '"') if q else cell for cell, q in quoted]))
        if line and len(cells) != 2:
            table.faults[number] = "it should hold a picture's name, a tab and a caption"
    return table


def _split(path: Path, encoding: str, delimiter: str, expected: list[str]) -> Table:
    """Programs that write tabs or bars often quote nothing. Each line is then a whole row."""
    with suppress(_StrayQuoteError):  # It comes again below, unless the file is of that kind.
        table = below_header(_quoted(path, encoding, delimiter), expected)
        if not any("\n" in cell and delimiter in cell for _, row in table.rows for cell in row):
            return table
    if delimiter in "\t|":
        lines = (line.rstrip("\n").split(delimiter) for line in lines_of(path, encoding))
        table = below_header(enumerate(lines, 1), expected)
        if all(len(cells) == len(table.header) and cells[0] for _, cells in table.rows):
            return table
    return below_header(_quoted(path, encoding, delimiter), expected)


def _quoted(path: Path, encoding: str, delimiter: str) -> Iterator[Row]:
    lines, number = lines_of(path, encoding), 1
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            if any(_swallowed_rows(cell, delimiter, len(row)) for cell in row):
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


def _swallowed_rows(cell: str, delimiter: str, width: int) -> bool:
    """Whether a stray quotation mark ran on to another, as `"Big cat` does to a later `TV, 32"`."""
    if "\n" not in cell or cell.count(delimiter) < max(width - 1, 1):
        return False
    return any(is_picture(part.strip()) for part in cell.replace("\n", delimiter).split(delimiter))


def _with_uneven_rows(table: Table) -> Table:
    """Note the rows with too few cells, with text past the last column, or with too many.

    The last kind is `a.png,Boats, dusk,`, whose label is not "dusk". Separators that trail
    the header, or every row, are a habit of the program that wrote the file.
    """
    named = max((place for place, name in enumerate(table.header, 1) if name), default=0)
    usual = max(len(table.header), min((len(cells) for _, cells in table.rows), default=0))
    fault = "it has more cells than the header: quote its text, or name every column"
    for number, cells in table.rows:
        if len(cells) > usual or any(map(str.strip, cells[named:])):
            table.faults[number] = fault
        elif len(cells) < named:
            table.short.append(number)
    return table
