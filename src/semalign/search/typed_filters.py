"""Reading filters out of typed words: "beach Lisbon 2019 -boat" is beaches, filtered, less boats.

Words in double quotes stay words.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array
from semalign.core.tokens import split_words
from semalign.index.catalogue import Catalogue
from semalign.index.filters import literal
from semalign.index.terms import STOP_WORDS, terms
from semalign.search.periods import PERIOD, periods_of
from semalign.sources.items import PLACE_COLUMNS, TEXT_KINDS, TextKind

LONGEST_PLACE = 5
"""In words."""
PREPOSITIONS = ("in", "at", "from", "near", "during")
PLAIN_NOUNS = frozenset(
    terms("all show find taken photo photos photographs picture pictures pic pics image images")
)
"""What is left of "all my photos from Lisbon" asks for nothing but its filter."""

_QUOTED_OR_NEGATED = re.compile(
    r'(?<!\S)-(?P<negated>["“][^"“”]+["”]|[^\W\d]\S*)|["“](?P<quoted>[^"“”]+)["”]'
)
_LEAD_IN = re.compile(rf"\b({'|'.join(PREPOSITIONS)}) (the )?$", re.IGNORECASE)
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class TypedFilter:
    """Some words of a query that became a filter.

    Attributes:
        words: As they were typed.
        where: The filter as `--where` would take it. Several are alternatives.
        title: A short name for it.
    """

    words: str
    where: tuple[str, ...]
    title: str


@dataclass(frozen=True)
class Understood:
    """What typed words ask for: the words to find, those to avoid, and the filters."""

    text: str = ""
    exclude: tuple[str, ...] = ()
    filters: tuple[TypedFilter, ...] = ()


def understand(text: str, catalogue: Catalogue) -> tuple[Understood, Array]:
    """Take exclusions, dates and the library's places out of a query.

    Returns:
        What was understood, and the mask of the rows that pass its filters.
    """
    typed = _TypedWords(" ".join(text.split()))
    exclude = []
    for found in _QUOTED_OR_NEGATED.finditer(typed.text):
        if found["negated"]:
            exclude.append(found["negated"].strip('"“”'))
        typed.settle(found.start(), found.end(), kept=found["quoted"] or "")
    dates = list(_date_filters(typed, catalogue))
    places = list(_place_filters(typed, catalogue, has_date=bool(dates)))
    filters = tuple(typed_filter for typed_filter, _ in places + dates)

    passes = np.ones(len(catalogue), bool)
    if dates:
        passes &= np.any([mask for _, mask in dates], axis=0)
    if places:
        passes &= _in_any_place(places, catalogue)
    words = typed.remaining()
    if filters and set(terms(words)) <= STOP_WORDS | PLAIN_NOUNS and '"' not in text:
        words = ""
    elif filters:
        # "Peugeot 2008" finds the picture with that caption, whenever it was taken.
        said = " ".join([words, *(typed_filter.words for typed_filter in filters)])
        passes |= _holding(catalogue, said, ("caption", "label", "printed"))
    return Understood(words, tuple(exclude), filters), passes


class _TypedWords:
    """A query whose parts are settled one by one.

    Attributes:
        unsettled: The text with a bar in place of each settled character.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.unsettled = text
        self._kept = list(text)

    def settle(self, start: int, end: int, kept: str = "") -> None:
        """Take a span out of the query, or leave only `kept` of it."""
        self.unsettled = self.unsettled[:start] + "|" * (end - start) + self.unsettled[end:]
        self._kept[start:end] = [kept] + [""] * (end - start - 1)

    def with_lead_in(self, start: int) -> int:
        """Where a span starts, if the "in" or "from" before it is counted."""
        lead_in = _LEAD_IN.search(self.unsettled, max(start - 12, 0), start)
        return lead_in.start() if lead_in else start

    def is_all_that_is_left(self, start: int, end: int) -> bool:
        """Whether no other word remains."""
        return not _WORD.search("".join(self._kept[:start] + self._kept[end:]))

    def remaining(self) -> str:
        """The words that were not taken out."""
        return " ".join("".join(self._kept).split()).strip(" ,")


def _date_filters(typed: _TypedWords, catalogue: Catalogue) -> Iterator[tuple[TypedFilter, Array]]:
    """Each period that is named, in a library that has dates."""
    for found in PERIOD.finditer(typed.unsettled):
        days = catalogue.dates // 10**6
        if not days.any():
            return
        start = typed.with_lead_in(found.start())
        years = np.unique(days[days > 0] // 10**4).tolist()
        periods = periods_of(found, years, has_lead_in=start < found.start())
        mask = np.zeros(len(catalogue), bool)
        for period in periods:
            mask |= (days >= period.first_day) & (days <= period.last_day)
        holders = _holding(catalogue, found[0])
        # As with scans in a folder "1985", the words may be all that tells of that time.
        if periods and (mask.any() or not holders.any()):
            typed.settle(start, found.end())
            where = tuple(f"date={period}" for period in periods)
            typed_filter = TypedFilter(typed.text[start : found.end()], where, found[0])
            yield typed_filter, mask | (holders & (days == 0))


def _place_filters(
    typed: _TypedWords, catalogue: Catalogue, has_date: bool
) -> Iterator[tuple[TypedFilter, Array]]:
    """Each of the library's places that is named, by its longest name."""
    columns = [name for name in PLACE_COLUMNS if name in catalogue.column_names]
    places: dict[tuple[str, ...], list[tuple[str, str]]] = {}
    for column in columns:
        for value in catalogue.column(column).values:
            places.setdefault(_name_terms(value), []).append((column, value))
    words = list(_WORD.finditer(typed.unsettled)) if places else []
    for length in range(LONGEST_PLACE, 0, -1):
        for first, last in zip(words, words[length - 1 :], strict=False):
            name = typed.unsettled[first.start() : last.end()]
            cells = places.get(_name_terms(name))
            if not cells or "|" in name or not _means_place(typed, first.start(), name, has_date):
                continue
            start = typed.with_lead_in(first.start())
            typed.settle(start, last.end())
            where = tuple(literal(column, value) for column, value in cells)
            mask = np.any([catalogue.where(condition) for condition in where], axis=0)
            yield TypedFilter(typed.text[start : last.end()], where[:1], cells[0][1]), mask


def _means_place(typed: _TypedWords, start: int, name: str, has_date: bool) -> bool:
    """Whether a place's name is meant as a filter.

    A name alone is left to the full text, which finds the place and a caption alike. An ordinary
    word, such as "turkey", needs a capital letter that is not just the start of a sentence.
    """
    is_alone = typed.is_all_that_is_left(start, start + len(name))
    if is_alone and not has_date:
        return False
    if not set(terms(name)) <= _ordinary_words() | STOP_WORDS:
        return True
    return name[0].isupper() and (start > 0 or is_alone or " " in name)


def _in_any_place(places: list[tuple[TypedFilter, Array]], catalogue: Catalogue) -> Array:
    """Places are alternatives, but "Paris, France" is only Paris.

    A camera without GPS leaves the place to a caption or a folder's name.
    """
    columns = [name for name in PLACE_COLUMNS if name in catalogue.column_names]
    has_no_place = catalogue.where([f"{column}=" for column in columns])
    passes = np.zeros(len(catalogue), bool)
    for typed_filter, mask in places:
        for _, other in places:
            if (mask & other).any():
                mask = mask & other
        passes |= mask | (has_no_place & _holding(catalogue, typed_filter.title))
    return passes


def _holding(catalogue: Catalogue, words: str, kinds: Sequence[TextKind] = TEXT_KINDS) -> Array:
    """The mask of the rows whose texts of these kinds hold all the words."""
    mask = np.ones(len(catalogue), bool)
    for term in set(terms(words)) - STOP_WORDS:
        holders = np.zeros(len(catalogue), bool)
        holders[catalogue.containing(term, kinds)] = True
        mask &= holders
        if not mask.any():
            break
    return mask


@lru_cache(2**16)
def _name_terms(name: str) -> tuple[str, ...]:
    return tuple(term for word in split_words(name) for term in terms(word)[:1])


@cache
def _ordinary_words() -> frozenset[str]:
    text = Path(__file__).with_name("ordinary_words.txt").read_text(encoding="utf-8")
    return frozenset(re.sub(r"#.*", "", text).split())
