"""Searching an index by words, by pictures, or by its own items."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from semalign.core.errors import InputError
from semalign.core.features import Modality
from semalign.index.edits import Edits
from semalign.index.filters import Where
from semalign.index.header import HEADER
from semalign.index.index import Index
from semalign.search.alike import rank_alike
from semalign.search.gallery import Gallery
from semalign.search.records import Answer, Example, Query, Ranked, Result, Target, Wish
from semalign.search.results import query_concepts, results
from semalign.search.wishes import TARGETS, example_of, wish_of
from semalign.search.words import Matcher

MATCH = "match"
EDITS_REDONE = 1000
"""So many edited items are laid over the index again at each edit; more stay as a segment."""


class Searcher:
    """Searches the index in a folder. Keep it: the first search is the slow one.

    >>> searcher = Searcher("data/index")  # As `dvc repro` leaves it.
    >>> first, second = searcher.search("round", k=2)
    >>> "round" in first.text
    True
    >>> len(searcher.search(like=first.id, where={"label": first.label}, k=5))
    5
    """

    def __init__(self, index: str | Path = "data/index") -> None:
        self._folder = Path(index).absolute()
        self._threads = ThreadpoolController()
        self._base: tuple[Index, int]  # An edited index, and the version of the edits in it.
        self._open()

    def search(
        self,
        text: str | None = None,
        *,
        image: str | Path | bytes | None = None,
        like: str | Sequence[str] | None = None,
        target: Target = "images",
        method: str | None = None,
        k: int | None = None,
        exclude: str | Sequence[str] | None = None,
        unlike: str | Sequence[str] | None = None,
        where: Where | None = None,
        matches: bool = False,
    ) -> list[Result]:
        """The best items, best first. Words and examples combine.

        Args:
            text: Words to search by.
            image: A picture to search by, as a path or as its file's bytes.
            like, unlike: The ids of items to find more or fewer of. They are not returned.
            target: Whether to rank the items' "images" or their "texts".
            method: "match", or a method of the model. None takes the first that serves.
            k: How many results to give at most. None is 10, or with `matches` all of them.
            exclude: Words for what the results should not show.
            where: Filters, such as `{"label": "cat"}` or `["year=2019..2021"]`.
            matches: Stop where results are no longer likely, which may be before the first.
        """
        if text is not None and not (isinstance(text, str) and text.strip()):
            raise InputError("the query is empty: give some words")
        if image is not None and not image:
            raise InputError("the query is empty: give a picture")
        examples = _listed(like), _listed(unlike)
        query = Query(text or "", _listed(exclude), image, *examples, where, target, method)
        if query.browses and not where:
            raise InputError(
                "search by one of text (words), image (a path or bytes) and like (ids)"
            )
        if not matches:
            return results(self.index, self.rank(query, 10 if k is None else k))
        if not text or method not in (None, MATCH):
            raise InputError("only a search by words, with the method match, knows its matches")
        query = replace(query, method=MATCH)
        count = self.rank(query, 1 if k is None else k).matches
        return results(self.index, self.rank(query, min(count, k or count))) if count else []

    def find(self, query: Query, k: int, offset: int = 0) -> Answer:
        """A page of `k` results."""
        wish, ranked = self._ranked(query, offset + _count(k))
        found, total = results(self.index, ranked, offset), int(wish.allowed.sum())
        return Answer(found, total, ranked.matches, query_concepts(self.model, wish))

    def rank(self, query: Query, k: int) -> Ranked:
        """The rows of the first `k` results."""
        return self._ranked(query, _count(k))[1]

    def example(self, picture: str | Path | bytes) -> Example:
        """Encode a picture for several queries. Other threads may search meanwhile."""
        return example_of(self.index, picture)

    def methods(self, modality: Modality, target: Target) -> list[str]:
        """Those that serve a kind of search, the default first."""
        names = [MATCH, *sorted(self.index.model.methods, key=lambda name: name != "posterior")]
        return [name for name in names if self._serves(name, modality, TARGETS[target])]

    def refresh(self) -> bool:
        """Take up a newer index or newer edits, and say whether there were any."""
        with suppress(InputError, OSError):  # The pipeline may be halfway through its run.
            if self._written() != self._opened_at:
                self._open()
                return True
        edits, (base, since) = Edits(self._stored.source), self._base
        if (version := edits.version) == self._edits_version:
            return False
        ids = edits.touched(since)
        self._use(self._stored.edited(base if ids else None, ids), version)
        if not 0 < len(ids) <= EDITS_REDONE:
            self._base = self.index, version
        return True

    def _open(self) -> None:
        written, stored = self._written(), Index.read(self._folder)
        version, self.model = Edits(stored.source).version, stored.model
        self._use(stored.edited(), version)
        self._stored = stored
        self._base = self.index, version
        self._opened_at: object = written

    def _use(self, index: Index, edits_version: int) -> None:
        self.index, self._edits_version = index, edits_version
        self._matcher = Matcher(index)
        self._gallery = cache(lambda name: Gallery(index, name))

    def _written(self) -> object:
        path = self._folder / HEADER
        return path.read_bytes() if path.is_file() else None

    def _ranked(self, query: Query, k: int) -> tuple[Wish, Ranked]:
        wish, picture = wish_of(self.index, query)
        if query.browses:
            rows = np.flatnonzero(wish.allowed)[:k]
            return wish, Ranked(rows, *np.zeros((3, len(rows))))
        method = query.method or self._default(wish, query.target)
        if self._checked(method, wish, query.target) != MATCH:
            return wish, self._gallery(method).rank(wish, k)
        # After a product, BLAS's spare threads spin on the cores that the scan of codes needs.
        with self._threads.limit(limits=1, user_api="blas"):
            if picture and wish.target == "image":
                return wish, rank_alike(self.index, wish, picture, k)
            return wish, self._matcher.rank(wish, k)

    def _default(self, wish: Wish, target: Target) -> str:
        if all(self._serves(MATCH, asks, wish.target) for asks in wish.modalities):
            if not self._matcher.defers(wish):
                return MATCH
            return next(iter(self.methods("text", target)[1:]), MATCH)
        if not (others := self.methods("image", target)):
            raise InputError("the model cannot search texts by image")
        return others[0]

    def _checked(self, method: str, wish: Wish, target: Target) -> str:
        for asks in wish.modalities:
            if not self._serves(method, asks, wish.target):
                choices = ", ".join(self.methods(asks, target))
                raise InputError(
                    f"{method} cannot search {target} by {asks}; the choices are {choices}"
                )
        return method

    def _serves(self, method: str, asks: Modality, answers: Modality) -> bool:
        if method != MATCH:
            return self._gallery(method).serves(asks, answers)
        if (asks, answers) != ("image", "text"):
            return True
        return self.index.images.shape.shares_space_with(self.index.texts.shape)


def _count(k: int) -> int:
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k should be a whole number of at least 1, but is {k!r}")
    return k


def _listed(values: str | Sequence[str] | None) -> tuple[str, ...]:
    listed = (values,) if isinstance(values, str) else () if values is None else values
    if not isinstance(listed, Collection) or not all(isinstance(value, str) for value in listed):
        raise InputError(f"ids and words should be strings, but are {values!r}")
    return tuple(listed)
