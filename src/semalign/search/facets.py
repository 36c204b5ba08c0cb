"""The values of a column that are worth offering as filters, with their counts."""

from collections import Counter
from collections.abc import Callable, Sequence
from heapq import nsmallest

import numpy as np

from semalign.core.arrays import Array
from semalign.index.catalogue import Catalogue
from semalign.index.filters import plain


def facet(
    catalogue: Catalogue, name: str, allowed: Array, chosen: Sequence[str], part: str, limit: int
) -> tuple[list[tuple[str, int]], bool]:
    """The commonest values that contain `part`, with their counts, and whether there are more.

    Folders and dates open a level at a time, along the `chosen` values, and dates are all given.
    The value "" counts the items that have none.

    Args:
        allowed: The mask of the rows to count: those of the search, without this column's filter.
    """
    if name == "date":
        counts = _day_counts(catalogue.dates[allowed])
    else:
        counts = catalogue.counts(name, allowed)
    if name in _LEVELS:
        counts = _summed(counts, _LEVELS[name], None if part else chosen)
    if part:
        counts = Counter({value: n for value, n in counts.items() if plain(part) in plain(value)})
    if name == "date" and not part:
        limit = len(counts)
    commonest = nsmallest(limit, counts, key=lambda value: (-counts[value], value))
    kept = {value: counts[value] for value in [*commonest, *chosen] if value}
    values = sorted(kept.items(), key=lambda pair: _order(name, *pair))

    is_empty = allowed.copy()
    is_empty[catalogue.column(name).rows] = False
    if is_empty.any() or "" in chosen:
        values.append(("", int(np.count_nonzero(is_empty))))
    return values, not counts.keys() <= kept.keys()


def timeline(catalogue: Catalogue, rows: Array) -> list[tuple[str, int]]:
    """The month of each run of rows that are sorted by date, and its length. "" is the undated."""
    months = catalogue.dates[rows] // 10**8
    starts = np.flatnonzero(np.diff(months, prepend=-1))
    lengths = np.diff(starts, append=len(months))
    return [
        (_iso_date(month * 100), length)
        for month, length in zip(months[starts].tolist(), lengths.tolist(), strict=True)
    ]


def _day_counts(dates: Array) -> Counter[str]:
    days, sizes = np.unique(dates[dates > 0] // 10**6, return_counts=True)
    return Counter(dict(zip(map(_iso_date, days.tolist()), sizes.tolist(), strict=True)))


def _iso_date(day: int) -> str:
    """YYYYMMDD as text, as far as it is known."""
    fields = [day // 10_000, day // 100 % 100, day % 100]
    return "-".join(f"{field:02}" for field in fields if field)


def _folder_levels(folder: str) -> list[str]:
    steps = folder.split("/")
    return ["/".join(steps[: depth + 1]) for depth in range(len(steps))]


def _date_levels(date: str) -> list[str]:
    return list(dict.fromkeys([date[:4], date[:7], date[:10]]))


_LEVELS: dict[str, Callable[[str], list[str]]] = {"folder": _folder_levels, "date": _date_levels}


def _summed(
    counts: Counter[str], levels: Callable[[str], list[str]], chosen: Sequence[str] | None
) -> Counter[str]:
    """Sums for the top level, and for the children of all that leads to a chosen value."""
    opened = {level for value in chosen or () for level in levels(value)}
    sums: Counter[str] = Counter()
    for value, count in counts.items():
        for level in levels(value):
            sums[level] += count
            if chosen is not None and level not in opened:
                break
    return sums


def _order(name: str, value: str, count: int) -> tuple[int, list[str]]:
    """Folders and dates go by name, and other values by count."""
    return 0 if name in _LEVELS else -count, plain(value).split("/")
