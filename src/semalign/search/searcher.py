"""Searching an index by words, by pictures, or by its own items."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.core.features import Modality
from semalign.index.filters import Where
from semalign.index.header import HEADER
from semalign.index.index import Index
from semalign.search.by_picture import rank_by_picture
from semalign.search.match import MatchRanker
from semalign.search.query import (
    TARGETS,
    EncodedQuery,
    Example,
    Query,
    Sort,
    Target,
    encode_example,
    encode_query,
)
from semalign.search.ranker import Ranker, Ranking
from semalign.search.results import Answer, Result, query_concepts, results
from semalign.search.similarity import CosineRanker
from semalign.search.trained import trained_model

MATCH = "match"
ZERO_SHOT = "zero_shot"
DEFAULT_RESULTS = 10


class Searcher:
    """Searches the index in a folder, or several as one. Keep it: the first search is the slow one.

    >>> searcher = Searcher("data/index")  # As `dvc repro` leaves it.
    >>> first, second = searcher.search("round", k=2)
    >>> "round" in first.text
    True
    >>> len(searcher.search(like=first.id, where={"label": first.label}, k=5))
    5
    """

    def __init__(self, index: str | Path = "data/index", *others: str | Path) -> None:
        self._folders = list(dict.fromkeys(Path(one).absolute() for one in (index, *others)))
        self._threads = ThreadpoolController()
        self._headers = self._read_headers()
        self._use(Index.open(*self._folders))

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
        sort: Sort = "relevance",
    ) -> list[Result]:
        """The best items, best first. Words and examples combine.

        Args:
            text: Words to search by. A place or a date among them becomes a filter.
            image: A picture to search by, as a path or as its file's bytes.
            like, unlike: The ids of items to find more or fewer of. They are not returned.
            target: Whether to rank the items' "images" or their "texts".
            method: "match", or a method of the model. None takes the first that serves.
            k: How many results to give at most. None is 10, or with `matches` all of them.
            exclude: Words for what the results should not show.
            where: Filters, such as `{"label": "cat"}` or `["year=2019..2021"]`.
            matches: Stop where results are no longer likely, which may be before the first.
            sort: "newest" or "oldest" gives the likely matches by date.
        """
        if text is not None and not (isinstance(text, str) and text.strip()):
            raise InputError("the query is empty: give some words")
        if image is not None and not image:
            raise InputError("the query is empty: give a picture")
        if matches and (not text or method not in (None, MATCH)):
            raise InputError("only a search by words, with the method match, knows its matches")
        query = Query(
            text=text or "",
            exclude=_listed(exclude),
            image=image,
            like=_listed(like),
            unlike=_listed(unlike),
            where=where,
            target=target,
            method=MATCH if matches else method,
            sort=sort,
        )
        if query.browses and not where and sort == "relevance":
            raise InputError(
                "search by one of text (words), image (a path or bytes) and like (ids)"
            )
        if k is None:
            k = len(self.index) if matches else DEFAULT_RESULTS
        _check_count(k)
        encoded = encode_query(self.index, query)
        ranking = self._matching(query, encoded) if matches or sort != "relevance" else None
        return results(self.index, (ranking or self._rank(query, encoded, k)).take(slice(k)))

    def find(self, query: Query, k: int, offset: int = 0) -> Answer:
        """A page of `k` results."""
        _check_count(k)
        encoded = encode_query(self.index, query)
        ranking = self._rank(query, encoded, offset + k)
        return Answer(
            results=results(self.index, ranking.take(slice(offset, None))),
            total=int(encoded.allowed.sum()) + len(self._liked_first(query, encoded)),
            matches=ranking.matches,
            concepts=query_concepts(self.index, encoded),
            understood=encoded.understood,
        )

    def rank(self, query: Query, k: int) -> Ranking:
        """The first `k` results, as rows. By date, the likely matches come before the others."""
        _check_count(k)
        return self._rank(query, encode_query(self.index, query), k)

    def matching(self, query: Query) -> Ranking | None:
        """All the likely matches, or all that a browsing query lists. None if they have no end."""
        return self._matching(query, encode_query(self.index, query))

    def example(self, picture: str | Path | bytes) -> Example:
        """Encode a picture for several queries. Other threads may search meanwhile."""
        return encode_example(self.index, picture)

    def methods(self, modality: Modality, target: Target) -> list[str]:
        """Those that serve a kind of search, the default first."""
        names = sorted(self._method_names(), key=lambda name: (name != MATCH, name != "posterior"))
        return [name for name in names if self.ranker(name).serves(modality, TARGETS[target])]

    def ranker(self, method: str) -> Ranker:
        """A method by its name."""
        if method not in self._method_names():
            choices = ", ".join(self._method_names())
            advice = "" if self.index.model else ". Trained ones come from `semalign init`"
            raise InputError(f"there is no method {method!r}; the choices are {choices}{advice}")
        if method not in self._rankers:
            model = trained_model(self.index)
            ranker = model.ranker(method, self.index) if model else CosineRanker(self.index)
            self._rankers[method] = ranker
        return self._rankers[method]

    def load(self) -> None:
        """Read the encoders and the model now, so that an update may then remove their files."""
        self.index.encoders.load()
        if self.index.model:
            self.index.model.load()

    def refresh(self) -> bool:
        """Take up a newer index or newer edits, and say whether there were any."""
        with suppress(InputError, OSError):  # The pipeline may be halfway through its run.
            headers = self._read_headers()
            if headers != self._headers:
                self._use(Index.open(*self._folders))
                self._headers = headers
                return True
        edited = self.index.with_latest_edits()
        if edited is self.index:
            return False
        self._use(edited)
        return True

    def _use(self, index: Index) -> None:
        self.index = index
        self._match = MatchRanker(index)
        self._rankers: dict[str, Ranker] = {MATCH: self._match}

    def _read_headers(self) -> list[bytes]:
        paths = [folder / HEADER for folder in self._folders]
        return [path.read_bytes() for path in paths if path.is_file()]

    def _method_names(self) -> list[str]:
        model = self.index.model
        return [MATCH, *(model.record.methods if model else [ZERO_SHOT])]

    def _rank(self, query: Query, encoded: EncodedQuery, k: int) -> Ranking:
        if not encoded.modalities:
            return self._listing(query, encoded).take(slice(k))
        if query.sort == "relevance":
            return self._by_relevance(query, encoded, k)
        matches = self._matching(query, encoded)
        if matches and len(matches.rows) >= k:
            return matches.take(slice(k))
        # Weaker results follow the matches by relevance. Where those have no end, all go by date.
        ranking = self._by_relevance(query, encoded, k)
        by_date = slice(len(matches.rows) if matches else k)
        order = np.arange(len(ranking.rows))
        order[by_date] = self._date_order(ranking.rows[by_date], query.sort)
        return ranking.take(order)

    def _by_relevance(self, query: Query, encoded: EncodedQuery, k: int) -> Ranking:
        method = self._method_for(query, encoded)
        if method != MATCH:
            ranking = self.ranker(method).rank(encoded, k)
        else:
            # After a product, BLAS's spare threads spin on the cores that the scan of codes needs.
            with self._threads.limit(limits=1, user_api="blas"):
                if encoded.picture and encoded.target == "image":
                    ranking = rank_by_picture(self.index, encoded.picture, encoded.allowed, k)
                else:
                    ranking = self._match.rank(encoded, k)
        return ranking.after(self._liked_first(query, encoded)).take(slice(k))

    def _matching(self, query: Query, encoded: EncodedQuery) -> Ranking | None:
        if not encoded.modalities:
            return self._listing(query, encoded)
        if not encoded.text or self._method_for(query, encoded) != MATCH:
            return None
        ranking = self._match.matching(encoded).after(self._liked_first(query, encoded))
        return ranking.take(self._date_order(ranking.rows, query.sort))

    def _listing(self, query: Query, encoded: EncodedQuery) -> Ranking:
        """Every row that passes the filters. Those that typed words set make each a match."""
        rows = np.flatnonzero(encoded.allowed)
        listing = Ranking.unscored(rows[self._date_order(rows, query.sort)])
        filters = encoded.understood.filters
        if not filters:
            return listing
        is_place = any(not one.where[0].startswith("date=") for one in filters)
        reasons = ["place" if is_place else None] * len(rows)
        return replace(listing, matches=len(rows), reasons=reasons)  # type: ignore[arg-type]

    def _date_order(self, rows: Array, sort: Sort) -> Array:
        """The positions of the rows by date, with the undated last; by relevance, as they are."""
        if sort == "relevance":
            return np.arange(len(rows))
        dates = self.index.catalogue.dates[rows]
        keys = -dates if sort == "newest" else np.where(dates > 0, dates, dates.max(initial=0) + 1)
        return np.argsort(keys, kind="stable")

    @staticmethod
    def _liked_first(query: Query, encoded: EncodedQuery) -> Array:
        rows = encoded.like_rows
        return rows[query.keeps_liked & encoded.filtered[rows] & ~encoded.allowed[rows]]

    def _method_for(self, query: Query, encoded: EncodedQuery) -> str:
        """The method that the query names, if that serves it; or else the default."""
        method = query.method or self._default_method(encoded, query.target)
        for asks in encoded.modalities:
            if not self.ranker(method).serves(asks, encoded.target):
                choices = ", ".join(self.methods(asks, query.target)) or "none"
                raise InputError(
                    f"{method} cannot search {query.target} by {asks}; the choices are {choices}"
                )
        return method

    def _default_method(self, encoded: EncodedQuery, target: Target) -> str:
        """`match`, unless only a trained method can link the query to the items."""
        if not all(self._match.serves(asks, encoded.target) for asks in encoded.modalities):
            others = self.methods("image", target)
        elif self._match.defers(encoded):
            others = self.methods("text", target)[1:]
        else:
            others = []
        return others[0] if others else MATCH


def _check_count(k: int) -> None:
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k should be a whole number of at least 1, but is {k!r}")


def _listed(values: str | Sequence[str] | None) -> tuple[str, ...]:
    if values is None:
        return ()
    if isinstance(values, str):
        return (values,)
    if not isinstance(values, Collection) or not all(isinstance(one, str) for one in values):
        raise InputError(f"ids and words should be strings, but are {values!r}")
    return tuple(values)
