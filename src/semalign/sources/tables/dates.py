"""A table's dates, in the forms that people and programs write, as ISO 8601."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from semalign.sources.text import normalised

MAX_DATE_LENGTH = 60

_DATE_HEADER = re.compile(
    r"(?<![a-z])(date(time|taken)?|datum|fecha|taken|created|captured|timestamp)(?![a-z])|日付|日期"
)
_ISO = re.compile(r"\d{4}(-\d\d(-\d\d([T ].*)?)?)?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.:年] ?(\d\d?)[-/.:月] ?(\d\d?)[日.]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_NUMBER = re.compile(r"(\d+)(\.\d+)?")
_YEAR = re.compile(r"(?<!\d)(1[89]|20)\d\d(?!\d)")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_UNIX_EPOCH = datetime(1970, 1, 1)


def iso_dates(title: str, cells: Sequence[str]) -> tuple[list[str], str]:
    """A column with its dates in ISO form, and a complaint about the first that is not, or "".

    A column holds dates if its title says so, or if each cell names a day and a full year. Only
    under such a title is a bare number a date. A cell that cannot be read stays as it is.
    """
    texts = [text for text in dict.fromkeys(cells) if text and not _ISO.fullmatch(text)]
    if not (_DATE_HEADER.search(normalised(title)) or all(map(_names_a_day, texts))):
        return list(cells), ""
    orders = _possible_orders(texts)
    converted = {}
    complaint = ""
    for text in texts:
        readings = {_parsed(text, is_day_first) for is_day_first in orders} - {""}
        if len(readings) == 1:
            converted[text] = readings.pop()
        elif readings and not complaint:
            complaint = f"{text!r} could be {' or '.join(sorted(readings))}"
        elif re.search(r"\d", text) and not complaint:  # A word such as "unknown" is no date.
            complaint = f"{text[:MAX_DATE_LENGTH]!r} is in no known form"
    return [converted.get(cell, cell) for cell in cells], complaint


def _names_a_day(text: str) -> bool:
    if _NUMBER.fullmatch(text) or not _YEAR.search(text[:MAX_DATE_LENGTH]):
        return False
    return len(_parsed(text, is_day_first=True)) >= len("2021-06-30")


def _possible_orders(texts: list[str]) -> set[bool]:
    """{True} if the cells show that the day comes first, {False} for the month, or else both.

    23/06 shows it, and so does 03.06, since no country writes the month first with dots.
    """
    shown = set()
    for date in filter(None, map(_YEAR_LAST.match, texts)):
        first, separator, second, _ = date.groups()
        if int(second) > 12:
            shown.add(False)
        elif int(first) > 12 or separator == ".":
            shown.add(True)
    return shown or {True, False}


def _parsed(text: str, is_day_first: bool) -> str:
    """A date as precise as the text is, in the time that it shows; or ""."""
    from dateutil.parser import parse

    if len(text) > MAX_DATE_LENGTH:
        return ""
    number = _NUMBER.fullmatch(text)
    try:
        if number:
            return _as_iso(_from_number(number[1], float(text)))
        dayfirst = is_day_first and bool(_YEAR_LAST.match(text))
        text = _YEAR_FIRST.sub(r"\1-\2-\3", text)
        # What the text leaves out is filled from the default, so two defaults show what that is.
        early = parse(text, default=datetime(2000, 1, 1), dayfirst=dayfirst, ignoretz=True)
        late = parse(text, default=datetime(2004, 3, 2), dayfirst=dayfirst, ignoretz=True)
    except (ValueError, ArithmeticError):
        return ""
    if (early.year, early.month) != (late.year, late.month):
        return ""
    return _as_iso(early) if early.day == late.day else f"{early:%Y-%m}"


def _from_number(digits: str, value: float) -> datetime:
    """The number of whole digits tells the form."""
    match len(digits):
        case 5:
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(value * 24 * 60 * 60))
        case 8:
            return datetime.strptime(digits, "%Y%m%d")
        case 9 | 10:
            return _UNIX_EPOCH + timedelta(seconds=value)
        case 12 | 13:
            return _UNIX_EPOCH + timedelta(milliseconds=value)
        case 14:
            return datetime.strptime(digits, "%Y%m%d%H%M%S")
    raise ValueError(digits)


def _as_iso(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")
