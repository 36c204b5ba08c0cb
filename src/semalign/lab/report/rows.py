"""Tables as lists of dicts, which is all that reports need of a data frame."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

Row: TypeAlias = dict[str, Any]

TEXT_COLUMNS = ("task", "method", "other", "class", "colour")


def read_rows(path: Path) -> list[Row]:
    return parse_rows(path.read_text(encoding="utf-8"))


def parse_rows(text: str) -> list[Row]:
    """One of the pipeline's CSV tables, with numbers as floats and empty cells left out."""
    return [
        {name: cell if name in TEXT_COLUMNS else float(cell) for name, cell in row.items() if cell}
        for row in csv.DictReader(text.splitlines(keepends=True))
    ]


def grouped(rows: Iterable[Row], key: str) -> dict[Any, list[Row]]:
    """The rows that share each value of a column, in order of first appearance."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups


def column(rows: Iterable[Row], name: str) -> list[Any]:
    return [row[name] for row in rows]


def task_title(task: str) -> str:
    return task.replace("_", " ").capitalize()
