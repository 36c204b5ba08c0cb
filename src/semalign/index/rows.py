"""Items from a table of strings, as the pipeline and format 1 store one."""

from collections.abc import Mapping, Sequence
from typing import Any

from semalign.sources.items import Item


def items_of(table: Mapping[str, Sequence[str]], **fields: Sequence[Any]) -> list[Item]:
    """An item for each row. `fields` gives, row by row, what the table does not hold."""
    return [
        _item(
            {name: cells[row] for name, cells in table.items()},
            {name: values[row] for name, values in fields.items()},
        )
        for row in range(len(table["id"]))
    ]


def _item(cells: dict[str, str], given: dict[str, Any]) -> Item:
    fields: dict[str, Any] = {
        **{name: cells.pop(name) for name in ("id", "image", "split")},
        "captions": tuple(filter(None, [cells.pop("text")])),
        "labels": tuple(filter(None, cells.pop("label").split("|"))),
        "columns": {name: cell for name, cell in cells.items() if cell},
    }
    return Item(**fields | given)
