"""A header and numbered rows, and how to tell the one from the others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from semalign.sources.files import fold

Row: TypeAlias = tuple[int, Sequence[Any]]
"""The number that a spreadsheet or editor shows beside a row, and its cells."""

HEADER_DEPTH = 30


@dataclass(frozen=True)
class Table:
    """`faults` says why some rows cannot be used, and `short` lists those that lack cells."""

    header: list[str]
    rows: list[Row]
    faults: dict[int, str] = field(default_factory=dict)
    short: list[int] = field(default_factory=list)
    unit: str = "row"


@dataclass(frozen=True)
class Link:
    """A cell that shows one thing and leads to a file."""

    shown: Any
    target: str

    def __str__(self) -> str:
        return str(self.shown)


def likeness(cells: Sequence[Any], expected: list[str]) -> tuple[int, int]:
    """How much a row looks like the header. Without known names, the fullest row will do."""
    names = [fold(str(cell)[:200]) for cell in cells if cell is not None]
    return len(set(expected).intersection(names)), sum(map(bool, names))


def below_header(rows: Iterable[Row], expected: list[str]) -> Table:
    filled = [row for row in rows if any(c is not None and str(c).strip() for c in row[1])]
    if not filled:
        return Table([], [])
    scores = [likeness(cells, expected) for _, cells in filled[:HEADER_DEPTH]]
    sure = (place for place, (known, _) in enumerate(scores) if known > 1)
    top = next(sure, scores.index(max(scores)))
    header = ["" if cell is None else str(cell).strip() for cell in filled[top][1]]
    # Files that were joined end to end repeat their header.
    return Table(header, [row for row in filled[top + 1 :] if row[1] != filled[top][1]])
