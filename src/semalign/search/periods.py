"""Periods as people type them: "2019", "2019-2021", "December 2021", "summer 2020"."""

import re
from typing import NamedTuple

MONTHS = [
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
]
SEASONS = {
    "spring": [(3, 5)],
    "summer": [(6, 8)],
    "autumn": [(9, 11)],
    "fall": [(9, 11)],
    "winter": [(1, 2), (12, 12)],
}
"""The months of each season within one year, north of the equator."""

_YEAR = r"(?:19|20)\d\d"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_ORDINAL = r"(?:st|nd|rd|th)?"
_MONTH = "|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)])
PERIOD = re.compile(
    rf"""(?<![\w./:$€£-])(?:
        (?P<first_year>{_YEAR})\ ?(?:-|–|\.\.|to)\ ?(?P<last_year>{_YEAR})
      | (?P<iso>{_YEAR}-(?:0[1-9]|1[0-2])(?:-{_DAY})?)
      | (?:(?P<day>{_DAY}){_ORDINAL}\ (?:of\ )?)?(?P<month>{_MONTH})\.?
        (?:\ (?P<day_after>{_DAY}){_ORDINAL})?,?\ (?:of\ )?(?P<month_year>{_YEAR})
      | (?P<season>{"|".join(SEASONS)})\ (?:of\ )?(?P<season_year>{_YEAR})
      | (?P<year>{_YEAR})
      | (?P<lone_month>{"|".join(MONTHS)})
    )(?![\w/-]|[.,:]\d)""",
    re.IGNORECASE | re.VERBOSE,
)


class Period(NamedTuple):
    """From one year, month or day to another, both included."""

    first: tuple[int, ...]
    last: tuple[int, ...]

    @property
    def first_day(self) -> int:
        """As YYYYMMDD."""
        return _as_number((*self.first, 0, 0))

    @property
    def last_day(self) -> int:
        """As YYYYMMDD."""
        return _as_number((*self.last, 12, 31) if len(self.last) == 1 else (*self.last, 31))

    def __str__(self) -> str:
        """As a filter's value, such as "2020-06..2020-08"."""
        ends = ["-".join(f"{field:02}" for field in end) for end in self]
        return "..".join(dict.fromkeys(ends))


def periods_of(found: re.Match[str], years: list[int], has_lead_in: bool) -> list[Period]:
    """The periods that a match of `PERIOD` means, in a library that has pictures of these years.

    A month with no year may be a person or a verb, unless "in" or the like leads into it.
    """
    if found["first_year"]:
        first, last = sorted([int(found["first_year"]), int(found["last_year"])])
        return [Period((first,), (last,))]
    if found["season"]:
        year = int(found["season_year"])
        months = SEASONS[found["season"].lower()]
        return [Period((year, first), (year, last)) for first, last in months]
    if found["lone_month"]:
        month = _month_number(found["lone_month"])
        return [Period((year, month), (year, month)) for year in years if has_lead_in]
    if found["month"]:
        day = found["day"] or found["day_after"]
        fields = [found["month_year"], _month_number(found["month"]), *filter(None, [day])]
    else:
        fields = [*(found["iso"] or found["year"]).split("-")]
    date = tuple(map(int, fields))
    return [Period(date, date)]


def _month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3].lower()) + 1


def _as_number(date: tuple[int, ...]) -> int:
    year, month, day = date[:3]
    return year * 10_000 + month * 100 + day
