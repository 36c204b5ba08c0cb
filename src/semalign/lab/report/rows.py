"""Tables as lists of dicts, which is all that reports need of a data frame."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from semalign.core.terminal import one_line
from semalign.lab.evaluation.tables import Row as Row

TEXT_COLUMNS = ("task", "method", "other", "class", "colour", "dash")


def read_rows(path: Path) -> list[Row]:
    """Read one of the pipeline's CSV tables."""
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
    """One column's cells."""
    return [row[name] for row in rows]


def task_title(task: str) -> str:
    """A task's name as a heading."""
    return task.replace("_", " ").capitalize()


def shown(value: Any) -> str:
    """A parameter's value as it is typed after `-S`."""
    if isinstance(value, tuple):
        return f"[{','.join(map(shown, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return f"{value:.12g}" if isinstance(value, float) else one_line(str(value))


def shown_values(values: dict[str, Any]) -> str:
    """Parameters as `name=value`, with commas between them."""
    return ", ".join(f"{name}={shown(value)}" for name, value in values.items())
