"""Searching and browsing."""

from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from semalign.core.errors import InputError
from semalign.search.records import Example, Query, Target
from semalign.web.routes.pictures import addresses
from semalign.web.routes.uploads import UPLOADS, received
from semalign.web.session import Served, Session

MAX_RESULTS = 500

router = APIRouter()


class Question(BaseModel, extra="forbid"):
    """A query as an address gives it, and which of its results are wanted."""

    text: str = ""
    exclude: list[str] = []
    upload: str = ""
    like: list[str] = []
    unlike: list[str] = []
    where: list[str] = []
    target: Target = "images"
    method: str | None = None
    k: int = Field(10, ge=1)
    offset: int = Field(0, ge=0)

    def query(self, image: Example | None = None) -> Query:
        image = image or (UPLOADS[self.upload].example if self.upload else None)
        examples = tuple(self.like), tuple(self.unlike)
        text, exclude = self.text.strip(), tuple(self.exclude)
        return Query(text, exclude, image, *examples, self.where, self.target, self.method)


class Page(Question):
    k: int = Field(10, ge=1, le=MAX_RESULTS)


@router.get("/results")
def results(session: Served, page: Annotated[Page, fastapi.Query()]) -> dict[str, Any]:
    return _answer(session, page.query(), page, lasting=True)


@router.get("/search")
def search(session: Served, page: Annotated[Page, fastapi.Query()]) -> dict[str, Any]:
    if page.query().browses and not page.where:
        raise InputError("search by one of text (words), like (an id) and a picture")
    return _answer(session, page.query(), page)


@router.post("/search")
async def search_by_picture(
    request: Request, session: Served, page: Annotated[Page, fastapi.Query()]
) -> dict[str, Any]:
    example = await received(request, lambda picture: session.latest().example(picture))
    return await run_in_threadpool(_answer, session, page.query(example), page)


@router.get("/ids")
def ids(session: Served, question: Annotated[Question, fastapi.Query()]) -> list[str]:
    searcher = session.latest()
    rows = searcher.rank(question.query(), question.offset + question.k).rows
    return [item.id for item in searcher.index.catalogue.items(rows[question.offset :])]


def _answer(session: Session, query: Query, page: Page, lasting: bool = False) -> dict[str, Any]:
    """An answer whose pictures are addresses on this server, in place of paths on its disk."""
    searcher = session.latest()
    answer, catalogue = searcher.find(query, page.k, page.offset), searcher.index.catalogue
    items = catalogue.items([catalogue.row(result.id) for result in answer.results])
    found = [
        vars(result) | addresses(item, lasting)
        for result, item in zip(answer.results, items, strict=True)
    ]
    return vars(answer) | {"results": found}
