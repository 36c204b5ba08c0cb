"""Tables as lists of dicts, which is all that reports need of a data frame."""

import csv
from collections.abc import Iterable, Sequence
from io import StringIO
from pathlib import Path
from typing import Any

from semalign.core.files import spreadsheet_text, write_csv
from semalign.core.outputs import guarded
from semalign.core.terminal import one_line
from semalign.lab.evaluation.metrics import Row as Row

TEXT_COLUMNS = ("task", "method", "other", "class", "colour", "dash")


def read_rows(path: Path) -> list[Row]:
    """Read one of the pipeline's CSV tables."""
    return parse_rows(path.read_text(encoding="utf-8"))


def parse_rows(text: str) -> list[Row]:
    """One of the pipeline's CSV tables, with numbers as floats and empty cells left out."""
    return [
        {name: _parse_cell(name, cell) for name, cell in row.items() if cell}
        for row in csv.DictReader(StringIO(text))
    ]


def export_rows(
    path: Path, rows: list[Row], columns: Sequence[str] = (), run: str | None = None
) -> None:
    """Write a CSV file, but never over a user's. By default it has every column of the rows."""
    columns = columns or list(dict.fromkeys(name for row in rows for name in row))
    with guarded(path, run) as temporary:
        write_csv(temporary, columns, rows)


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


def format_value(value: Any) -> str:
    """A parameter's value as it is typed after `-S`."""
    if isinstance(value, tuple):
        return f"[{','.join(map(format_value, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return f"{value:.12g}" if isinstance(value, float) else one_line(str(value))


def format_values(values: dict[str, Any]) -> str:
    """Parameters as `name=value`, with commas between them."""
    return ", ".join(f"{name}={format_value(value)}" for name, value in values.items())


def is_number(value: Any) -> bool:
    """Whether a parameter's value has a place on a numeric axis."""
    return isinstance(value, int | float) and not isinstance(value, bool)


def _parse_cell(name: str, cell: str) -> str | float:
    return spreadsheet_text(cell) if name in TEXT_COLUMNS else float(cell)
