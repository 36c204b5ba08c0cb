"""What the collection holds: in all, by column, and item by item."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter

from semalign.core.errors import InputError
from semalign.core.features import MODALITIES
from semalign.core.registry import DESCRIBED
from semalign.index.edits import ACCEPTED
from semalign.media.decoding import MAX_UPLOAD_BYTES, opened
from semalign.search.duplicates import copies
from semalign.search.facets import facet
from semalign.search.records import Query, Target
from semalign.search.wishes import TARGETS
from semalign.sources.items import Item
from semalign.web.routes.pictures import Id, addresses
from semalign.web.session import Latest, Served

MAX_LABELS = 1000
MAX_COPIES = 24
NEAR = 100

router = APIRouter()


@router.get("/status")
def status(session: Served) -> dict[str, Any]:
    work, error = session.scan.work, session.scan.error  # Before the index that it leads to.
    session.refresh()
    return {"version": session.searcher and session.version, "work": work, "error": error}


@router.get("/index")
def describe(session: Served) -> dict[str, Any]:
    searcher = session.latest()
    index = searcher.index
    labels = index.catalogue.counts("label").most_common(MAX_LABELS)
    first = {"folder": 0, "label": 1}
    return {
        "name": index.source.name,
        "counts": {
            target: int(index.shelf(side).present.sum()) for target, side in TARGETS.items()
        },
        "classes": index.model.classes,
        "labels": sorted(label for label, _ in labels),
        "columns": sorted(index.catalogue.column_names, key=lambda name: first.get(name, 2)),
        "methods": {
            modality: {target: searcher.methods(modality, target) for target in TARGETS}
            for modality in MODALITIES
        },
        "titles": {
            name: {"title": entry.title, "sentence": entry.summary}
            for name, entry in DESCRIBED.items()
        },
        "credit": index.header.credit,
        "skipped": len(index.header.skipped),
        "writable": session.writable,
        "max_upload_bytes": MAX_UPLOAD_BYTES,
    }


@router.get("/counts")
def counts(
    index: Latest,
    column: str,
    where: Annotated[list[str], fastapi.Query(default_factory=list)],
    target: Target = "images",
    part: str = "",
    k: Annotated[int, fastapi.Query(ge=1, le=MAX_LABELS)] = 20,
) -> dict[str, Any]:
    present = index.shelf(TARGETS[target]).present
    values, more = facet(index.catalogue, column, where, present, part, k)
    return {"values": [{"value": value, "count": count} for value, count in values], "more": more}


@router.get("/item")
def item(session: Served, item_id: Id) -> dict[str, Any]:
    searcher = session.latest()
    index = searcher.index
    (found,) = index.catalogue.items([index.catalogue.row(item_id)])
    others = []
    if found.path:
        near = searcher.rank(Query(like=[item_id]), NEAR).rows
        others = index.catalogue.items(
            copies(index, found.perceptual_hash, found.digest, near)[:MAX_COPIES]
        )
    return _in_full(found) | {"duplicates": [{"id": one.id, **addresses(one)} for one in others]}


@router.get("/duplicates")
def duplicates(session: Served, k: Annotated[int, fastapi.Query(ge=1)] = 20) -> dict[str, Any]:
    index = session.latest().index
    groups = session.duplicates(index)
    shown = ((index.catalogue.items(rows[:MAX_COPIES]), len(rows)) for rows in groups[:k])
    return {
        "groups": [{"items": list(map(_in_full, items)), "count": size} for items, size in shown],
        "total": len(groups),
    }


def _in_full(item: Item) -> dict[str, Any]:
    columns = dict(item.columns)
    accepted = columns.pop(ACCEPTED).split("|") if ACCEPTED in columns else []
    names = ("id", "text", "texts", "labels", "split", "path")
    facts = {name: getattr(item, name) for name in names} | addresses(item)
    with suppress(InputError), opened(item.path) as picture:
        facts |= {"width": picture.width, "height": picture.height}
        facts["bytes"] = Path(item.path).stat().st_size
    return facts | {"columns": columns, "accepted": accepted}
