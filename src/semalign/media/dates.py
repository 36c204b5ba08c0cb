"""Dates as metadata and file names write them.

A timestamp here is `YYYY-MM-DDTHH:MM:SS` on the clock that wrote it, or just `YYYY-MM-DD`.
"""

import re
from datetime import date, datetime
from pathlib import PurePath

_IN_METADATA = re.compile(
    r"\s*(\d{4})\D?(\d\d)\D?(\d\d)"  # 2021:12:31, 2021-12-31 or 20211231
    r"(?:\D(\d\d)\D?(\d\d)(?:[:.]?(\d\d))?)?"
)
_IN_NAME = re.compile(
    r"(?<!\d)(?P<year>19\d\d|20[0-4]\d)(?P<mark>[-_. ]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)"
    # The time may follow a word, as in "at 15.41.14", and have milliseconds.
    r"(?:(?:[-_ T]?| \w{1,6} )(?P<hour>\d\d?)[-_.:]?(?P<minute>\d\d)[-_.:]?(?P<second>\d\d)"
    r"(?:\d{3})?(?P<afternoon>\sPM)?)?(?![\da-f])"
)
_UNSET_CLOCKS = (datetime(1904, 1, 1), datetime(1970, 1, 1))


def timestamp_in(text: str) -> str:
    """The timestamp that an EXIF, IPTC or ISO 8601 date gives, without its time zone; or ""."""
    found = _IN_METADATA.match(text)
    if not found:
        return ""
    return _timestamp([int(number) for number in found.groups() if number])


def date_in_name(name: str) -> str:
    """The timestamp in a file's name, year first as phones and messengers write it; or "".

    >>> date_in_name("IMG-20220121-WA0004.jpg")
    '2022-01-21'
    """
    for found in _IN_NAME.finditer(PurePath(name).stem):
        parts = found.group("year", "month", "day", "hour", "minute", "second")
        numbers = [int(part) for part in parts if part]
        if found["afternoon"] and numbers[3] < 12:
            numbers[3] += 12
        timestamp = _timestamp(numbers)
        if timestamp:
            return timestamp
    return ""


def _timestamp(numbers: list[int]) -> str:
    """From the year, month and day, and perhaps the hour, minute and second."""
    try:
        day = date(*numbers[:3])
    except ValueError:  # A camera whose clock was never set writes zeros.
        return ""
    try:
        moment = datetime(*numbers, tzinfo=None)  # type: ignore[misc, arg-type]
    except ValueError:
        return day.isoformat()
    if moment in _UNSET_CLOCKS:
        return ""
    return moment.isoformat() if numbers[3:] else day.isoformat()
