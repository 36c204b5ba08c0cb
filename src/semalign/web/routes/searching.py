"""Searching and browsing: a query's results, its timeline, and its counts by column."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import fastapi
import numpy as np
from fastapi import APIRouter, Body, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.index.catalogue import Catalogue
from semalign.index.filters import conditions, literal, plain
from semalign.search import facets
from semalign.search.editing import MAX_IDS
from semalign.search.query import MAX_EXAMPLES, Example, Query, Sort, Target, encode_query
from semalign.search.typed_filters import understand
from semalign.web.cards import result_cards
from semalign.web.references import id_in, locate, references
from semalign.web.routes.uploads import UPLOADS, received
from semalign.web.session import Latest, Served, Snapshot

MAX_RESULTS = 500
MAX_VALUES = 1000
MAX_CHARACTERS = 10_000

Text = Annotated[str, Field(max_length=MAX_CHARACTERS)]
Ids = Annotated[list[Text], Field(max_length=MAX_IDS)]

router = APIRouter()


class SearchRequest(BaseModel, extra="forbid"):
    """A query as an address gives it, and which of its results are wanted.

    Attributes:
        sort: "auto" is by relevance, or newest first where there is nothing to look for.
        keep_liked: The liked items come first among the results.
    """

    text: Text = ""
    exclude: list[str] = []
    upload: str = ""
    like: list[str] = Field([], max_length=MAX_EXAMPLES)
    unlike: list[str] = Field([], max_length=MAX_EXAMPLES)
    where: list[str] = []
    target: Target = "images"
    method: str | None = None
    sort: Sort | Literal["auto"] = "relevance"
    keep_liked: bool = False
    k: int = Field(10, ge=1)
    offset: int = Field(0, ge=0)

    def query(self, catalogue: Catalogue, image: Example | None = None) -> Query:
        """The query for a searcher, whose marks have followed their pictures."""
        query = Query(
            text=self.text.strip(),
            exclude=tuple(self.exclude),
            image=image or (UPLOADS[self.upload].example if self.upload else None),
            like=_marked_ids(catalogue, self.like),
            unlike=_marked_ids(catalogue, self.unlike),
            where=tuple(self.where),
            target=self.target,
            method=self.method,
            keeps_liked=self.keep_liked,
        )
        if self.sort == "auto":
            return replace(query, sort="newest") if _browses(catalogue, query) else query
        return replace(query, sort=self.sort)

    def rows(self, latest: Snapshot) -> Array:
        """The rows of the wanted results."""
        query = self.query(latest.index.catalogue)
        return latest.searcher.rank(query, self.offset + self.k).rows[self.offset :]


class Page(SearchRequest):
    """A question whose results are given in full, and so are limited."""

    k: int = Field(10, ge=1, le=MAX_RESULTS)


class ItemRequest(SearchRequest):
    """A question about one item among the results."""

    id: str


class ColumnRequest(SearchRequest):
    """A question about a column's values, of which `k` that contain `part` are wanted."""

    column: str
    part: Text = ""
    k: int = Field(20, ge=1, le=MAX_VALUES)


Asked = Annotated[SearchRequest, fastapi.Query()]
AskedPage = Annotated[Page, fastapi.Query()]


@router.get("/results")
def results(latest: Latest, page: AskedPage) -> dict[str, Any]:
    """A page of results, with addresses that can be cached for good. An empty query browses."""
    return _answer(latest, page, lasting=True)


@router.get("/search")
def search(latest: Latest, page: AskedPage) -> dict[str, Any]:
    """A page of results."""
    if page.query(latest.index.catalogue).browses and not page.where:
        raise InputError("search by one of text (words), like (an id) and a picture")
    return _answer(latest, page)


@router.post("/search")
async def search_by_picture(request: Request, session: Served, page: AskedPage) -> dict[str, Any]:
    """A page of results for the picture in the body."""
    example = await received(request, lambda picture: session.latest().searcher.example(picture))
    return await run_in_threadpool(lambda: _answer(session.latest(), page, example))


@router.get("/ids")
def ids(latest: Latest, question: Asked) -> list[str]:
    """The results' ids."""
    return [item.id for item in latest.index.catalogue.items(question.rows(latest))]


@router.get("/refs")
def refs(latest: Latest, question: Asked) -> list[str]:
    """The results' references."""
    catalogue = latest.index.catalogue
    return references(catalogue, catalogue.items(question.rows(latest)))


@router.get("/place")
def place(latest: Latest, question: Annotated[ItemRequest, fastapi.Query()]) -> int | None:
    """How many of the results come before an item, or None if it is not among them."""
    row = locate(latest.index.catalogue, [question.id]).get(question.id)
    places = np.flatnonzero(question.rows(latest) == row)
    return int(places[0]) if len(places) else None


@router.post("/shown")
def shown(latest: Latest, question: Asked, ids: Annotated[Ids, Body(embed=True)]) -> dict[str, Any]:
    """Of some items, the present references of those among the results, and those that are gone."""
    catalogue = latest.index.catalogue
    rows = locate(catalogue, ids)
    among_results = set(question.rows(latest).tolist())
    kept = catalogue.items([row for row in rows.values() if row in among_results])
    missing = [id_in(name) for name in dict.fromkeys(ids) if name not in rows]
    return {"refs": references(catalogue, kept), "missing": missing}


@router.get("/timeline")
def timeline(latest: Latest, question: Asked) -> list[dict[str, Any]]:
    """The months and counts of results that are sorted by date, in their order."""
    catalogue = latest.index.catalogue
    query = question.query(catalogue)
    matching = None if query.sort == "relevance" else latest.matching(query)
    months = facets.timeline(catalogue, matching.rows) if matching else []
    return [{"month": month, "count": count} for month, count in months]


@router.get("/counts")
def counts(latest: Latest, question: Annotated[ColumnRequest, fastapi.Query()]) -> dict[str, Any]:
    """A column's values, each with the count that it would give in place of the column's filter."""
    catalogue = latest.index.catalogue
    column = question.column
    chosen = []
    others = []
    for text, condition in zip(question.where, conditions(question.where), strict=True):
        if plain(condition.column) == plain(column) and condition.sign == "=":
            chosen.append(condition.value)
        else:
            others.append(text)
    query = replace(question.query(catalogue), where=tuple(others), sort="relevance")
    matching = latest.matching(query)
    if matching:
        allowed = np.zeros(len(catalogue), bool)
        allowed[matching.rows] = True
    else:
        allowed = encode_query(latest.index, query).filtered
    values, more = facets.facet(catalogue, column, allowed, chosen, question.part, question.k)
    listed = [{"value": value, "count": n, "filter": literal(column, value)} for value, n in values]
    return {"values": listed, "more": more}


def _answer(
    latest: Snapshot, page: Page, image: Example | None = None, lasting: bool = False
) -> dict[str, Any]:
    catalogue = latest.index.catalogue
    query = page.query(catalogue, image)
    answer = latest.searcher.find(query, page.k, page.offset)
    found = result_cards(latest.index, answer.results, answer.understood.text, lasting)
    typed = " ".join(query.text.split())
    return {
        "results": [card | {"liked": card["id"] in query.like} for card in found],
        "total": answer.total,
        "matches": None if answer.matches is None else int(answer.matches),
        "concepts": answer.concepts,
        "browses": _browses(catalogue, query),
        "typed_filters": [
            {"title": one.title, "rest": " ".join(typed.replace(one.words, "", 1).split())}
            for one in answer.understood.filters
        ],
        "marks": {kind: _followed(catalogue, getattr(page, kind)) for kind in ("like", "unlike")},
    }


def _browses(catalogue: Catalogue, query: Query) -> bool:
    """Whether a query only lists items, as it also does if all its words are a place or a date."""
    understood, _ = understand(query.text, catalogue)
    return not understood.exclude and replace(query, text=understood.text).browses


def _marked_ids(catalogue: Catalogue, names: list[str]) -> tuple[str, ...]:
    """A reference whose picture is gone is dropped. An unknown id is left for search to refuse."""
    rows = locate(catalogue, names, any_twin=True)
    unknown = [name for name in names if name not in rows and name == id_in(name)]
    return (*(item.id for item in catalogue.items(list(rows.values()))), *unknown)


def _followed(catalogue: Catalogue, names: list[str]) -> list[str]:
    """The marks as they were given, but for those whose pictures have moved or gone."""
    rows = locate(catalogue, names, any_twin=True)
    items = catalogue.items(list(rows.values()))
    pairs = zip(rows, items, references(catalogue, items), strict=True)
    return [name if item.id in (name, id_in(name)) else ref for name, item, ref in pairs]
