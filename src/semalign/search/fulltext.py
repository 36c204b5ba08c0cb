"""Where the words of a query stand in the items' own texts, and what each kind of text proves."""

import re
from collections import Counter
from functools import cached_property, lru_cache
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import regex

from semalign.core.arrays import Array
from semalign.core.tokens import is_unspaced
from semalign.index.catalogue import Catalogue
from semalign.index.terms import STOP_WORDS, Word, subject, terms, words
from semalign.relevance.numbers import CAPTION_FLOOR, NAME_FLOOR, TEXT_FLOOR
from semalign.search.ranker import Reason
from semalign.sources.items import Item, TextKind

MAX_WORDS = 32
"""A query's later words are not looked up. An encoder reads hardly more."""
NAMESAKES = 100
"""Words that more items hold are no title, and only the pictures put those items in order."""
TITLE_CHARACTERS = 200
"""Only so much of a text is read to see whether the words are its title."""
MARKED_CHARACTERS = 10_000
"""Only so much of a text is searched for words to highlight."""

_AMOUNT_WORD_OR_SYMBOL = regex.compile(
    r"\p{L}*\d[\d.,]*[.,]\d\d\b|[\p{L}\p{M}\p{N}]+|(?=\P{ASCII})\X"
)


class Evidence(NamedTuple):
    """Kinds of text, and the range of probabilities of an item that holds every word there."""

    kinds: tuple[TextKind, ...]
    reason: Reason
    floor: float
    ceiling: float


EVIDENCE = (
    Evidence((), "picture", 0, 0),
    Evidence(("name",), "name", NAME_FLOOR, TEXT_FLOOR),
    Evidence(("place",), "place", TEXT_FLOOR, CAPTION_FLOOR),
    Evidence(("printed",), "text", TEXT_FLOOR, CAPTION_FLOOR),
    Evidence(("column",), "caption", CAPTION_FLOOR, 1),
    Evidence(("caption", "label"), "caption", CAPTION_FLOOR, 1),
)
"""From none to the strongest. A level is a position in this list."""
NOWHERE, NAME, PLACE, PRINTED, COLUMN, DESCRIBED = range(len(EVIDENCE))


class TextMatch:
    """Where the words of one query stand. Masks take a byte a row, so a million rows are quick.

    A number that no picture shows, such as the year in "beach 2019" or the total of a receipt,
    only narrows the search.

    Attributes:
        visible: The query without such numbers.
        narrowed: The mask of the rows that hold them all.
        complete: For each row, the level of evidence at which it holds every other word.
        any_word: The mask of the rows that hold any of those.
    """

    def __init__(self, catalogue: Catalogue, text: str) -> None:
        self._catalogue = catalogue
        self._text = subject(text)
        levels = {word: _levels(catalogue, word) for word in words(self._text)[:MAX_WORDS]}
        numbers = [word for word in levels if _narrows(word, levels[word])]
        if len(numbers) == len(levels):
            numbers = []
        self.narrowed = np.ones(len(catalogue), bool)
        for number in numbers:
            self.narrowed &= levels.pop(number) > NOWHERE
        unseen = {number[0] for number in numbers}
        parts = [part for part in self._text.split() if unseen.isdisjoint(terms(part))]
        self.visible = " ".join(parts) or self._text

        self._words = list(levels)
        self._levels = list(levels.values()) or [np.zeros(len(catalogue), np.uint8)]
        self.complete = np.minimum.reduce(self._levels)
        self.any_word = np.maximum.reduce(self._levels) > NOWHERE
        holders = np.array([np.count_nonzero(levels) for levels in self._levels])
        rarities = np.log((len(catalogue) + 1) / (holders + 0.5))
        self._weights = rarities / rarities.sum()

    def share(self, rows: Array | slice) -> Array:
        """The share of the words that each row holds, by inverse document frequency.

        A word that nothing holds weighs most, or "red zebra" would be nearly held by "red".
        """
        held = np.array([levels[rows] for levels in self._levels]) > NOWHERE
        return np.where(held.all(axis=0), 1, self._weights @ held)

    def level(self, rows: Array) -> Array:
        """The weakest evidence among the words that each row holds."""
        levels = np.array([levels[rows] for levels in self._levels])
        return np.where(levels > NOWHERE, levels, levels.max(axis=0)).min(axis=0)

    def described(self) -> Array:
        """For each row, how many of the words its captions and labels hold."""
        held = np.array([levels == DESCRIBED for levels in self._levels])
        return np.asarray(held.sum(axis=0, dtype=np.uint8))

    @cached_property
    def closeness(self) -> dict[int, float]:
        """If few rows hold every word: how nearly the best text of each is the query, up to 9."""
        rows = np.flatnonzero((self.complete > NOWHERE) & self.narrowed)
        if len(rows) > NAMESAKES:
            return {}
        items = list(map(_titles, self._catalogue.stored_items(rows)))
        usage = Counter(term for titles in items for term in set().union(*titles))
        others = usage.keys() - set().union(*self._words)
        shared = {term: (usage[term] - 1) / len(items) for term in others}
        phrase = _from_first_word(terms(self.visible[:TITLE_CHARACTERS]))
        return {
            row: max((self._closeness(phrase, title, shared) for title in titles), default=0)
            for row, titles in zip(rows.tolist(), items, strict=True)
        }

    def _closeness(self, phrase: list[str], title: list[str], shared: dict[str, float]) -> float:
        """A text that begins with the query names its item, unless it goes on to name another.

        "house with garden" and "heart hands" do go on. But a next term that the other holders
        share is a keyword, and no part of the name.
        """
        title = _from_first_word(title)
        held = sum(word[0] in title for word in self._words)
        if not held:
            return 0
        size = len(phrase)
        starts = [start for start in range(len(title)) if title[start : start + size] == phrase]
        if not starts:
            return held / len(self._words) + held / max(len(title), len(self._words))
        following = "".join(title[starts[0] + size :][:1])
        ending = -1 if following in STOP_WORDS else 2 * shared.get(following, 0)
        earliness = 1 / (1 + starts[0])
        return 2 * (1 + earliness + size / len(title) + (title == phrase)) + ending


def word_match(catalogue: Catalogue, text: str) -> Array:
    """For each row, the share of the query's words that it holds."""
    match = TextMatch(catalogue, text)
    return match.share(slice(None)) * match.narrowed


def matched_spans(query: str, text: str) -> list[tuple[int, int]]:
    """The start and end of each word of a text that the query finds.

    >>> matched_spans("dog 12.50", "Two Dogs, for 12,50")
    [(4, 8), (14, 19)]
    """
    sought = _sought(query)
    text = text[:MARKED_CHARACTERS]
    # In a script without spaces, a word may stand anywhere in a run of letters.
    unspaced = sorted(filter(is_unspaced, sought), key=len, reverse=True)
    spans = [found.span() for found in re.finditer("|".join(unspaced), text)] if unspaced else []
    spaced = sought.difference(unspaced)
    for token in _AMOUNT_WORD_OR_SYMBOL.finditer(text):
        if not spaced.isdisjoint(terms(token[0])):
            spans.append(token.span())
    return sorted(spans)


@lru_cache(1)
def _sought(query: str) -> frozenset[str]:
    """Every form of every word. A page asks once for each of its texts."""
    return frozenset(form for word in words(subject(query))[:MAX_WORDS] for form in word)


def _levels(catalogue: Catalogue, word: Word) -> Array:
    """For each row, the strongest evidence in which a word stands."""
    levels = np.zeros(len(catalogue), np.uint8)
    for level, evidence in enumerate(EVIDENCE):
        for form in word if evidence.kinds else ():
            levels[catalogue.containing(form, evidence.kinds)] = level
    return levels


def _narrows(word: Word, levels: Array) -> bool:
    """Whether it is an amount that some item holds, or a number that several are filed under."""
    if "." in word[0]:
        return bool(levels.any())
    if not re.search(r"\d{3}", word[0]) or levels.max(initial=NOWHERE) == DESCRIBED:
        return False
    # A lone 747.jpg has nothing to do with "Boeing 747".
    return int(np.count_nonzero((levels == NAME) | (levels == COLUMN))) > 2


def _titles(item: Item) -> list[list[str]]:
    names = [item.id, PurePath(item.image).stem]
    texts = [*item.labels, *names, *item.columns.values(), *item.captions]
    return [terms(text[:TITLE_CHARACTERS]) for text in texts[:NAMESAKES]]


def _from_first_word(text: list[str]) -> list[str]:
    """Without the stop words at its start."""
    for position, term in enumerate(text):
        if term not in STOP_WORDS:
            return text[position:]
    return text
