"""Conditions on a column, as `--where` takes them."""

import operator
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import InputError

Where: TypeAlias = str | Iterable[str] | Mapping[str, Any]
"""Conditions such as "year=2019..2021"; or columns, each with a value or a list of values."""

_CONDITION = re.compile(r"\s*(.+?)\s*(!=|>=|<=|==?|>|<)\s*(.*?)\s*", re.DOTALL)
_RANGE = re.compile(r"([-+]?\d.*?)?\s*\.\.\s*([-+]?\d.*)?")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DATE = re.compile(r"(\d{4})[-/:](\d\d?)(?:[-/:.](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d))?.*)?)?")
_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}

Quantity: TypeAlias = tuple[float, ...]
"""A number alone; or a date's year, month, day and so on, as far as it gives them."""


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    value: str

    def accepts(self, cells: Sequence[str]) -> Array:
        """Which of a column's filled cells have the value, or lie in the range."""
        if bounds := self._bounds():
            return self._within(cells, bounds)
        wanted, is_folder = plain(self.value), self.column == "folder"
        if is_folder:
            wanted = wanted.replace("\\", "/").strip("/").removeprefix("./") + "/"
            return np.array([f"{plain(cell)}/".startswith(wanted) for cell in cells], bool)
        same = np.array([plain(cell) == wanted for cell in cells], bool)
        if same.any() or not (sought := _quantity(self.value)):
            return same
        return np.array([_quantity(cell)[: len(sought)] == sought for cell in cells], bool)

    def _bounds(self) -> list[tuple[str, Quantity]]:
        if self.sign in _COMPARISONS:
            return [(self.sign, self._end(self.value))]
        if not (ends := _RANGE.fullmatch(self.value)) or not any(ends.groups()):
            return []
        low, high = (self._end(end) if end else () for end in ends.groups())
        if high and low[: len(high)] > high:
            raise InputError(f"the range {self.value} ends before it starts")
        return [(sign, end) for sign, end in ((">=", low), ("<=", high)) if end]

    def _end(self, text: str) -> Quantity:
        if not (end := _quantity(text)):
            raise InputError(
                f"a range of {self.column} needs a number such as 1.5 or a date such as "
                f"2021-06-30, but has {text!r}"
            )
        return end

    def _within(self, cells: Sequence[str], bounds: list[tuple[str, Quantity]]) -> Array:
        inside, unread = np.zeros(len(cells), bool), []
        for number, cell in enumerate(cells):
            if found := _quantity(cell):
                inside[number] = all(_COMPARISONS[s](found[: len(end)], end) for s, end in bounds)
            elif re.search(r"\d", cell):
                unread.append(cell)
        # A word such as "unknown" lies in no range. "1,200" and "03/04/2021" might.
        if unread and self.column != "folder":
            raise InputError(
                f"the column {self.column} holds {unread[0]!r}, and a range needs numbers such as "
                "1200.5 or dates such as 2021-06-30"
            )
        return inside


def conditions(where: Where | None) -> list[Condition]:
    if isinstance(where, Mapping):
        return [
            Condition(str(column), "=", str(value))
            for column, values in where.items()
            for value in (values if isinstance(values, list | tuple | set) else [values])
        ]
    return [_parsed(text) for text in ([where] if isinstance(where, str) else where or ())]


def plain(text: str) -> str:
    """One form for the ways to type a name or a value."""
    return unicodedata.normalize("NFC", text).casefold().strip()


def _parsed(text: str) -> Condition:
    if not (found := _CONDITION.fullmatch(text)):
        raise InputError(f"a filter is like label=cat or year=2019..2021, but one is {text!r}")
    return Condition(found[1], found[2].replace("==", "="), found[3])


def _quantity(text: str) -> Quantity:
    if _NUMBER.fullmatch(text := text.strip()):
        return (float(text),)
    date = _DATE.fullmatch(text)
    return tuple(float(part) for part in date.groups() if part) if date else ()
