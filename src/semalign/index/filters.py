"""Columns, and conditions on them as `--where` takes them."""

import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.core.paths import folded

Where: TypeAlias = str | Iterable[str] | Mapping[str, Any]
"""Conditions such as "year=2019..2021"; or columns, each with a value or a list of values."""
Quantity: TypeAlias = tuple[float, ...]
"""A number alone; or a date's year, month, day and so on, as far as it gives them."""

MAX_FILTERS = 1000
MAX_FILTER_CHARACTERS = 10_000
DATE_FIELDS = 6

_SIGN = re.compile(r"!=|>=|<=|==?|>|<")
_NUMBER = re.compile(r"[-+]?(\d++\.?\d*+|\.\d++)([eE][-+]?\d++)?")
_DATE = re.compile(r"(\d{4})[-/:](\d\d?)(?:[-/:.](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d))?.*)?)?")
_AMBIGUOUS_DATE = r"^\d\d?[-/.]\d\d?[-/.]\d\d"
_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


@dataclass(frozen=True, eq=False)
class Column:
    """A column by dictionary encoding.

    Attributes:
        values: Its distinct values.
        rows, codes: For each filled cell, its row and the number of its value.
    """

    values: list[str]
    rows: Array
    codes: Array

    @cached_property
    def folded(self) -> Array:
        """The `plain` form of each value."""
        return np.array([plain(value) for value in self.values], np.dtypes.StringDType())

    @cached_property
    def quantities(self) -> Array:
        """(values, DATE_FIELDS) each value's `Quantity`, padded with -inf."""
        padding = (-np.inf,) * DATE_FIELDS
        padded = [(_quantity(value) + padding)[:DATE_FIELDS] for value in self.values]
        return np.array(padded).reshape(-1, DATE_FIELDS)

    def compared_with(self, quantity: Quantity) -> Array:
        """-1, 0 or 1 for each value, by as many fields as `quantity` has; NaN if it is a word."""
        signs = np.zeros(len(self.values))
        for number, field in reversed(list(enumerate(quantity))):
            own = self.quantities[:, number]
            signs = np.where(own == field, signs, np.where(own > field, 1, -1))
        return np.where(np.isneginf(self.quantities[:, 0]), np.nan, signs)


@dataclass(frozen=True)
class Condition:
    """One filter. A value that `is_literal` stood in double quotes, and is never a range."""

    column: str
    sign: str
    value: str
    is_literal: bool = False

    def accepts(self, column: Column) -> Array:
        """Which of a column's values are the one that is wanted, or lie in the range."""
        bounds = self._bounds()
        if bounds:
            return self._within(column, bounds)
        wanted = plain(self.value)
        if self.column == "folder":
            wanted = wanted.replace("\\", "/").strip("/").removeprefix("./")
            return (column.folded == wanted) | np.strings.startswith(column.folded, f"{wanted}/")
        is_same = column.folded == wanted
        quantity = _quantity(self.value)
        if not quantity:
            return is_same
        is_equal = column.compared_with(quantity) == 0
        if is_same.any():  # The code "007" is not "7", but "2019" holds "2019-06-01".
            is_date = np.isfinite(column.quantities[:, 1])
            return is_same | (is_equal & is_date)
        self._refuse_unread(column, _AMBIGUOUS_DATE)
        return is_equal

    def _bounds(self) -> list[tuple[str, Quantity]]:
        if self.sign in _COMPARISONS:
            return [(self.sign, self._bound(self.value))]
        start, dots, end = (part.strip() for part in self.value.partition(".."))
        is_range = dots and all(re.match(r"[-+]?\d|$", part) for part in (start, end))
        if self.is_literal or not is_range:
            return []
        low = self._bound(start) if start else ()
        high = self._bound(end) if end else ()
        if high and low[: len(high)] > high:
            raise InputError(f"the range {self.value} ends before it starts")
        return [(sign, bound) for sign, bound in ((">=", low), ("<=", high)) if bound]

    def _bound(self, text: str) -> Quantity:
        bound = _quantity(text)
        if not bound:
            raise InputError(
                f"a range of {self.column} needs a number such as 1.5 or a date such as "
                f"2021-06-30, but has {text!r}"
            )
        return bound

    def _within(self, column: Column, bounds: list[tuple[str, Quantity]]) -> Array:
        # A word such as "unknown" lies in no range. "1,200" and "03/04/2021" might.
        self._refuse_unread(column, r"\d")
        inside = np.ones(len(column.values), bool)
        for sign, bound in bounds:
            inside &= _COMPARISONS[sign](column.compared_with(bound), 0)
        return inside

    def _refuse_unread(self, column: Column, pattern: str) -> None:
        """Stop at a cell that has this pattern, and yet is neither a number nor a date."""
        for code in np.flatnonzero(np.isneginf(column.quantities[:, 0])):
            if self.column != "folder" and re.search(pattern, column.values[code]):
                raise InputError(
                    f"the column {self.column} holds {column.values[code]!r}, and this filter "
                    "needs numbers such as 1200.5 or dates such as 2021-06-30"
                )


def conditions(where: Where | None) -> list[Condition]:
    """Parse filters."""
    if isinstance(where, Mapping):
        parsed = [
            Condition(str(column), "=", str(value))
            for column, values in where.items()
            for value in (values if isinstance(values, list | tuple | set) else [values])
        ]
    else:
        parsed = [_parsed(text) for text in ([where] if isinstance(where, str) else where or ())]
    if len(parsed) > MAX_FILTERS:
        raise InputError(f"the query has more than {MAX_FILTERS:,} filters")
    return parsed


def literal(column: str, value: str) -> str:
    """The filter for just this value, even if it looks like a range or starts with a sign."""
    return f'{column}="{value}"'


def plain(text: str) -> str:
    """One form for the ways to type a name or a value."""
    return folded(text).strip()


def _parsed(text: str) -> Condition:
    if len(text) > MAX_FILTER_CHARACTERS:
        raise InputError(f"a filter is longer than {MAX_FILTER_CHARACTERS:,} characters")
    stripped = text.strip()
    sign = _SIGN.search(stripped, 1)
    if not sign:
        raise InputError(f"a filter is like label=cat or year=2019..2021, but one is {text!r}")
    column = stripped[: sign.start()].strip()
    value = stripped[sign.end() :].strip()
    is_literal = len(value) > 1 and value[0] == value[-1] == '"'
    if is_literal:
        value = value[1:-1]
    return Condition(column, sign[0].replace("==", "="), value, is_literal)


def _quantity(text: str) -> Quantity:
    text = text.strip()
    if _NUMBER.fullmatch(text):
        return (float(text),)
    date = _DATE.fullmatch(text)
    return tuple(float(field) for field in date.groups() if field) if date else ()
