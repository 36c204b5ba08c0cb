"""A header and numbered rows, and how to tell the one from the others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from semalign.sources.text import normalised

NumberedRow: TypeAlias = tuple[int, Sequence[Any]]
"""The number that a spreadsheet or editor shows beside a row, and its cells."""

HEADER_DEPTH = 30
"""How many filled rows are searched for the header."""


@dataclass(frozen=True)
class ParsedTable:
    """What the reader of any format gives.

    Attributes:
        faults: Why some rows cannot be used, by their numbers.
        short_rows: The numbers of the rows with fewer cells than the header.
        unit: What messages call a row.
    """

    header: list[str]
    rows: list[NumberedRow]
    faults: dict[int, str] = field(default_factory=dict)
    short_rows: list[int] = field(default_factory=list)
    unit: str = "row"


def header_score(cells: Sequence[Any], expected: list[str]) -> tuple[int, int]:
    """How much a row looks like the header: its expected names, and then its filled cells."""
    names = [normalised(str(cell)[:200]) for cell in cells if cell is not None]
    return len(set(expected).intersection(names)), sum(map(bool, names))


def table_below_header(rows: Iterable[NumberedRow], expected: list[str]) -> ParsedTable:
    """The header is the first row with two expected names, or else the one that scores best."""
    filled = [(number, cells) for number, cells in rows if any(map(_is_filled, cells))]
    if not filled:
        return ParsedTable([], [])
    scores = [header_score(cells, expected) for _, cells in filled[:HEADER_DEPTH]]
    certain = [position for position, (known, _) in enumerate(scores) if known > 1]
    top = certain[0] if certain else scores.index(max(scores))
    _, titles = filled[top]
    header = ["" if title is None else str(title).strip() for title in titles]
    # Files that were joined end to end repeat their header.
    body = [(number, cells) for number, cells in filled[top + 1 :] if cells != titles]
    return ParsedTable(header, body)


def _is_filled(cell: Any) -> bool:
    return cell is not None and bool(str(cell).strip())
