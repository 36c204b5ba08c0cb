"""The user's work: labels, captions, saved searches, and the suggestions that lead to labels.

Each route that writes makes one step of a tab's Undo, and answers how much it `changed`.
"""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from semalign.index.edits import EditKind
from semalign.index.filters import literal
from semalign.index.index import Index
from semalign.search import editing
from semalign.search.judge import is_calibrated
from semalign.sources.text import valid_unicode
from semalign.web.cards import Card, cards
from semalign.web.references import references, require_rows
from semalign.web.routes.describing import LABELS_LISTED
from semalign.web.routes.searching import Ids, SearchRequest, Text
from semalign.web.session import Latest, Served

MAX_SUGGESTIONS = 500
SAVED_FIELDS = {"text", "exclude", "where", "target", "method", "sort"}

Changed = dict[str, int]

router = APIRouter()


class Step(BaseModel, extra="forbid"):
    """A request from one browser tab, or one script, which has its own Undo."""

    tab: str = Field(min_length=1, max_length=100)


class Edit(Step):
    """A change to some items' labels, or to their caption `old`."""

    ids: Ids = Field(min_length=1)
    kind: EditKind
    value: str
    old: str = ""


class NoneOfThese(Step):
    """Items that have none of the labels in Review, nor of `classes`."""

    ids: Ids = Field(min_length=1)
    classes: list[Text] = Field([], max_length=editing.MAX_LABELS)


class LabelStep(Step):
    """A change to one label everywhere."""

    label: Text


class Renaming(LabelStep):
    """A label's new name."""

    name: Text


class ReviewChoice(LabelStep):
    """Whether Review asks about a label."""

    reviewed: bool


class SearchStep(Step):
    """A change to one saved search."""

    name: Text


class Saving(SearchStep):
    """A query to save."""

    query: SearchRequest


@router.post("/edits")
def edit(session: Served, edit: Edit) -> Changed:
    """Change some items' labels or captions."""
    with session.editing() as index:
        step = editing.edit(index, edit.tab, _ids(index, edit.ids), edit.kind, edit.value, edit.old)
    return {"changed": step.changed}


@router.post("/undo")
def undo(session: Served, step: Step) -> dict[str, bool]:
    """Take back the tab's last step."""
    with session.editing() as index:
        return {"undone": editing.undo(index, step.tab) is not None}


@router.post("/redo")
def redo(session: Served, step: Step) -> dict[str, bool]:
    """Repeat the step that the tab undid last."""
    with session.editing() as index:
        return {"redone": editing.redo(index, step.tab) is not None}


@router.post("/rescan", status_code=202)
def rescan(session: Served) -> dict[str, Any]:
    """Start a scan."""
    session.require_writable()
    session.scan.start()
    return {"work": session.scan.work}


@router.get("/review")
def review(
    session: Served,
    classes: Annotated[list[str], Query(default_factory=list)],
    k: Annotated[int, Query(ge=1, le=MAX_SUGGESTIONS)] = 10,
) -> list[Card]:
    """Suggested labels, each with the references of its picture's copies."""
    index = session.latest(wait=True).index
    catalogue = index.catalogue
    questions = session.questions(index, k, _named(classes))
    found = cards(index, catalogue.items([question.row for question in questions]))
    for card, question in zip(found, questions, strict=True):
        card |= question._asdict()
        if not is_calibrated(index):
            card["confidence"] = None
        card["copies"] = references(catalogue, catalogue.items(question.copies))
        card["filter"] = literal("label", question.label)
    return found


@router.post("/review/none")
def reject_all(session: Served, answer: NoneOfThese) -> Changed:
    """Reject every label that Review could suggest for some items, the commonest first."""
    with session.editing() as index:
        ids = _ids(index, answer.ids)
        items = index.catalogue.items([index.catalogue.row(name) for name in ids])
        own = {label for item in items for label in item.labels}
        in_review = [entry.label for entry in editing.label_counts(index) if entry.in_review]
        labels = [label for label in _named(answer.classes) + in_review if label not in own]
        step = editing.reject_labels(index, answer.tab, ids, labels[: editing.MAX_LABELS])
    return {"changed": step.changed}


@router.get("/labels")
def labels(latest: Latest) -> dict[str, Any]:
    """The commonest labels, each with a picture; and the edits that wait for their pictures."""
    index = latest.index
    column = index.catalogue.column("label")
    counts = editing.label_counts(index)[:LABELS_LISTED]
    row_of_code = dict(zip(column.codes.tolist(), column.rows.tolist(), strict=True))
    row_of_label = {column.values[code]: row for code, row in row_of_code.items()}
    covers = cards(index, index.catalogue.items([row_of_label[entry.label] for entry in counts]))
    listed = [
        {"name": label, "count": count, "reviewed": in_review}
        | {"filter": literal("label", label), "cover": cover}
        for (label, count, in_review), cover in zip(counts, covers, strict=True)
    ]
    waiting = [
        {
            "path": valid_unicode(edit.path or edit.id),
            "labels": edit.labels,
            "captions": edit.captions,
        }
        for edit in editing.waiting_edits(index)
    ]
    return {"labels": listed, "waiting": waiting}


@router.post("/labels/rename")
def rename_label(session: Served, step: Renaming) -> Changed:
    """Rename a label, or merge it into the one that has that name."""
    with session.editing() as index:
        return {"changed": editing.rename_label(index, step.tab, step.label, step.name).changed}


@router.post("/labels/delete")
def delete_label(session: Served, step: LabelStep) -> Changed:
    """Take a label off every item."""
    with session.editing() as index:
        return {"changed": editing.delete_label(index, step.tab, step.label).changed}


@router.post("/labels/review")
def set_in_review(session: Served, step: ReviewChoice) -> Changed:
    """Keep a label out of Review, or let it back in."""
    with session.editing() as index:
        made = editing.set_in_review(index, step.tab, step.label, step.reviewed)
    return {"changed": made.changed}


@router.get("/searches")
def searches(latest: Latest) -> list[dict[str, Any]]:
    """The saved searches, with the present references of their marks."""
    catalogue = latest.index.catalogue

    def refs(ids: list[str]) -> list[str]:
        return references(catalogue, catalogue.items([catalogue.row(name) for name in ids]))

    return [
        {
            "name": saved.name,
            "query": saved.query | {"like": refs(saved.like), "unlike": refs(saved.unlike)},
        }
        for saved in editing.saved_searches(latest.index)
    ]


@router.post("/searches")
def save_search(session: Served, step: Saving) -> Changed:
    """Save a query under a name, in place of any that has it."""
    fields = step.query.model_dump(include=SAVED_FIELDS, exclude_unset=True)
    with session.editing() as index:
        query = step.query.query(index.catalogue)
        made = editing.save_search(index, step.tab, step.name, fields, query.like, query.unlike)
    return {"changed": made.changed}


@router.post("/searches/delete")
def delete_search(session: Served, step: SearchStep) -> Changed:
    """Delete a saved search."""
    with session.editing() as index:
        return {"changed": editing.delete_search(index, step.tab, step.name).changed}


def _ids(index: Index, names: list[str]) -> list[str]:
    """The present ids of some ids or references."""
    return [item.id for item in index.catalogue.items(require_rows(index.catalogue, names))]


def _named(classes: list[str]) -> list[str]:
    return [name.strip() for name in classes if name.strip()]
