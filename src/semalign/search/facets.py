"""The values of a column that are worth offering as filters, with their counts."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from heapq import nsmallest

import numpy as np

from semalign.core.arrays import Array
from semalign.index.catalogue import Catalogue
from semalign.index.filters import conditions, plain


def facet(
    catalogue: Catalogue, name: str, where: Sequence[str], present: Array, part: str, limit: int
) -> tuple[list[tuple[str, int]], bool]:
    """The commonest values that contain `part`, and whether there are more.

    A count is what choosing that value would give, in place of the column's own filter. Folders
    and dates open a level at a time. The value "" counts the items that have none.
    """
    parsed = dict(zip(where, conditions(where), strict=True))
    chosen = [own.value for own in parsed.values() if own.column == name]
    allowed = present & catalogue.where([text for text in where if parsed[text].column != name])
    counts = catalogue.counts(name, allowed)
    if name in LEVELS:
        counts = _opened(counts, LEVELS[name], None if part else chosen)
    if part:
        counts = Counter({value: n for value, n in counts.items() if plain(part) in plain(value)})
    commonest = nsmallest(limit, counts, key=lambda value: (-counts[value], value))
    kept = {value: counts[value] for value in [*commonest, *chosen] if value}
    values = sorted(kept.items(), key=lambda pair: _order(name, *pair))
    allowed[catalogue.column(name).rows] = False
    empty = [("", int(np.count_nonzero(allowed)))] if allowed.any() or "" in chosen else []
    return values + empty, len(counts) > len(kept)


def _folders(folder: str) -> list[str]:
    steps = folder.split("/")
    return ["/".join(steps[: depth + 1]) for depth in range(len(steps))]


def _periods(date: str) -> list[str]:
    found = re.match(r"\d{4}(-\d\d){1,2}($|[T ])", date)
    return list(dict.fromkeys([date[:4], date[:7], date[:10]])) if found else [date]


LEVELS: dict[str, Callable[[str], list[str]]] = {"folder": _folders, "date": _periods}


def _opened(
    counts: Counter[str], levels: Callable[[str], list[str]], chosen: Sequence[str] | None
) -> Counter[str]:
    """Sums for the top level and for the children of all that leads to a chosen value."""
    opened = {level for value in chosen or () for level in levels(value)}
    sums: Counter[str] = Counter()
    for value, count in counts.items():
        for level in levels(value):
            sums[level] += count
            if chosen is not None and level not in opened:
                break
    return sums


def _order(name: str, value: str, count: int) -> tuple[int, list[str]]:
    return 0 if name in LEVELS else -count, plain(value).split("/")
