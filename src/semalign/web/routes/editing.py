"""The routes that write, and the suggestions that lead to them."""

import unicodedata
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import BaseModel, Field

from semalign.core.errors import InputError
from semalign.index.edits import Change, Edits, Kind
from semalign.index.index import Index
from semalign.search.review import review_queue
from semalign.search.suggestions import spelled_as_labels
from semalign.sources.screening import MAX_LABEL_LENGTH
from semalign.web.routes.pictures import addresses
from semalign.web.session import Served

MAX_CAPTION_LENGTH = 100_000
MAX_SUGGESTIONS = 500

router = APIRouter()


def _require_writable(session: Served) -> None:
    if not session.writable:
        raise HTTPException(403, "the server listens beyond its machine, without --allow-edits")


_writes = [Depends(_require_writable)]


class Step(BaseModel, extra="forbid"):
    tab: str = Field(min_length=1, max_length=100)


class Edit(Step):
    ids: list[str] = Field(min_length=1)
    kind: Kind
    value: str = Field(max_length=MAX_CAPTION_LENGTH)
    old: str = ""

    def change(self, index: Index) -> Change:
        value = unicodedata.normalize("NFC", self.value).strip()
        if self.kind == "caption":
            return Change(self.kind, value, self.old)
        if not 0 < len(value) <= MAX_LABEL_LENGTH or "|" in value:
            raise InputError(f"a label has 1 to {MAX_LABEL_LENGTH} characters, and no '|'")
        return Change(self.kind, spelled_as_labels(index, [value])[0])


@router.post("/edits", dependencies=_writes)
def edit(session: Served, edit: Edit) -> dict[str, int]:
    with session.editing:
        index = session.latest(wait=True).index
        change = edit.change(index)
        items = index.catalogue.items(list(map(index.catalogue.row, dict.fromkeys(edit.ids))))
        edited = list(map(change.applied, items))
        if not all(item.path or item.captions for item in edited if change.kind == "caption"):
            raise InputError("an item without a picture needs its text")
        changed = sum(change.kind == "reject" or a != b for a, b in zip(items, edited, strict=True))
        if changed:
            digests = {item.digest for item in items if item.digest}
            twins = index.catalogue.items(index.catalogue.rows_of(digests))
            Edits(index.source).record(edit.tab, [(item, change) for item in items], twins)
            session.refresh(wait=True)
    return {"changed": changed}


@router.post("/undo", dependencies=_writes)
def undo(session: Served, step: Step) -> dict[str, bool]:
    with session.editing:
        undone = Edits(session.latest().index.source).undo(step.tab)
        session.refresh(wait=True)
    return {"undone": undone}


@router.post("/rescan", dependencies=_writes, status_code=202)
def rescan(session: Served) -> dict[str, Any]:
    session.scan.start()
    return {"work": session.scan.work}


@router.get("/review")
def review(
    session: Served,
    classes: Annotated[list[str], Query(default_factory=list)],
    k: Annotated[int, Query(ge=1, le=MAX_SUGGESTIONS)] = 10,
) -> list[dict[str, Any]]:
    index = session.latest(wait=True).index
    names = [name.strip() for name in classes if name.strip()]
    queue = review_queue(index, k, names, _rejected(index))
    items = index.catalogue.items([suggestion.row for suggestion in queue])
    return [
        {"id": item.id, "text": item.text, **addresses(item), **suggestion._asdict()}
        for item, suggestion in zip(items, queue, strict=True)
    ]


def _rejected(index: Index) -> list[tuple[int, str]]:
    pairs, catalogue = Edits(index.source).rejected(), index.catalogue
    known = catalogue.rows_of({item_id for item_id, _ in pairs})
    rows = {item.id: int(row) for row, item in zip(known, catalogue.items(known), strict=True)}
    return [(rows[item_id], label) for item_id, label in pairs if item_id in rows]
