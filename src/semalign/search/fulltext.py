"""Where the words of a query stand in the items' own captions, labels, names and columns."""

import re
from collections import Counter
from pathlib import PurePath

import numpy as np

from semalign.core.arrays import Array
from semalign.index.catalogue import Catalogue
from semalign.index.segments.table import Field
from semalign.index.terms import STOP_WORDS, Word, terms, words
from semalign.sources.items import Item

MAX_WORDS = 32
OTHER_FORM = 0.5
"""What "dogs" counts for where "dog" was typed."""
_FIELD_GROUPS: list[list[Field]] = [["caption"], ["label"], ["name", "other"]]


class Mention:
    """Where one word stands.

    Attributes:
        described: The sorted rows whose captions or labels hold it.
        held: The mask of the rows that hold it in any field.
        is_serial: Whether it is a number that only names or columns hold.
    """

    def __init__(self, catalogue: Catalogue, word: Word) -> None:
        captions, labels, others = (
            [catalogue.containing(form, fields) for form in word] for fields in _FIELD_GROUPS
        )
        self.in_captions, self.in_labels = any(map(len, captions)), any(map(len, labels))
        self._as_typed = np.concatenate([captions[0], labels[0]])
        self.held = np.zeros(len(catalogue), bool)
        self.held[np.concatenate(captions + labels)] = True
        self.described = np.flatnonzero(self.held)
        self.held[named := np.concatenate(others)] = True
        is_number = bool(re.search(r"\d{3}", word[0]))
        self.is_serial = is_number and len(named) > 0 and not len(self.described)

    def strengths(self, rows: Array) -> Array:
        """For some of `described`: 1, or `OTHER_FORM` if other rows have the word as typed."""
        if not len(self._as_typed):
            return np.ones(len(rows))
        return np.where(np.isin(rows, self._as_typed), 1, OTHER_FORM)


class Mentions:
    """Where each word of a query stands. Masks take a byte a row, so a million rows are quick.

    Attributes:
        serials: The holders of each number that no picture shows, such as a year.
        visible: The query without those.
    """

    def __init__(self, catalogue: Catalogue, text: str) -> None:
        self._catalogue, self._phrase = catalogue, _from_first_word(terms(text))
        self._words = words(text)[:MAX_WORDS]
        self.each = [Mention(catalogue, word) for word in self._words]
        self._counts = sum((word.held for word in self.each), np.zeros(len(catalogue), np.uint8))
        self.any_word, self.every_word = self._counts > 0, self._counts == max(len(self.each), 1)
        # A lone 747.jpg has nothing to do with "Boeing 747".
        self.serials = {
            word[0]: found.held
            for word, found in zip(self._words, self.each, strict=True)
            if found.is_serial and (np.count_nonzero(found.held) > 2 or self.every_word.any())
        }
        parts = [part for part in text.split() if self.serials.keys().isdisjoint(terms(part))]
        self.visible = " ".join(parts) or text

    def share(self, rows: Array) -> Array:
        """The share of the words that each row holds."""
        return self._counts[rows] / max(len(self.each), 1)

    def closeness(self, rows: Array) -> Array:
        """How nearly the best field of each row is the query itself, from 0 to 9."""
        items = [list(map(terms, _fields(item))) for item in self._catalogue.stored_items(rows)]
        usage = Counter(term for fields in items for term in set().union(*fields))
        others = usage.keys() - set().union(*self._words)
        shared = {term: (usage[term] - 1) / len(items) for term in others}
        return np.array([max(self._closeness(one, shared) for one in fields) for fields in items])

    def _closeness(self, field: list[str], shared: dict[str, float]) -> float:
        """A field that begins with the query names its item, unless it goes on to name another.

        So do "house with garden" and "heart hands". A term that the other holders share is a
        keyword, and no part of the name.
        """
        if not any(word[0] in field for word in self._words):
            return 0
        phrase, field = self._phrase, _from_first_word(field)
        size, count = len(phrase), len(self._words)
        place = next((at for at in range(len(field)) if field[at : at + size] == phrase), None)
        if place is None:
            share = sum(word[0] in field for word in self._words) / count
            return share * (1 + count / max(len(field), count))
        following = "".join(field[place + size :][:1])
        ends = -1 if following in STOP_WORDS else 2 * shared.get(following, 0)
        return 2 + 2 / (1 + place) + 2 * size / len(field) + 2 * (field == phrase) + ends


def _fields(item: Item) -> list[str]:
    names = item.id, PurePath(item.image).stem
    return [*item.captions, *item.labels, *names, *item.columns.values()]


def _from_first_word(text: list[str]) -> list[str]:
    return text[next((at for at, term in enumerate(text) if term not in STOP_WORDS), 0) :]
