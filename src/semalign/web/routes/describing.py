"""What the library holds: in all, item by item, and twice over."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter

from semalign.core.errors import InputError
from semalign.core.features import MODALITIES
from semalign.index.edits import ACCEPTED
from semalign.index.filters import literal
from semalign.index.index import Index
from semalign.media import places
from semalign.media.decoding import MAX_UPLOAD_BYTES
from semalign.media.reading import facts_of
from semalign.search.duplicates import copies, picture_file
from semalign.search.editing import waiting_edits
from semalign.search.query import TARGETS, Query
from semalign.sources.items import PLACE_COLUMNS, Item
from semalign.sources.originals import open_original
from semalign.sources.text import valid_unicode
from semalign.web.cards import Card, cards
from semalign.web.references import require_rows
from semalign.web.routes.pictures import Id
from semalign.web.session import Latest, Served

LABELS_LISTED = 1000
COPIES_SHOWN = 24
NEAREST = 100
"""An item's copies are looked for among so many of its nearest pictures."""
FIRST_COLUMNS = ("source", "kind", "date", "city", "state", "country", "people", "label", "folder")
LINKED_COLUMNS = (*PLACE_COLUMNS, "camera", "folder")

router = APIRouter()


@router.get("/status")
def status(session: Served) -> dict[str, Any]:
    """The scan's progress, and a version that changes with the index, the edits and the disks."""
    scan = session.scan
    # Read these first, so that the version is that of the index which they led to.
    progress = {"work": scan.work, "error": scan.error, "changes": scan.changes}
    latest = session.refresh()
    if latest is None:
        return {"version": None, **progress}
    disks = "".join(str(int(source.is_offline)) for source in latest.index.sources)
    return {"version": latest.version + disks, **progress}


@router.get("/index")
def describe(session: Served, latest: Latest) -> dict[str, Any]:
    """The library's sources, columns, labels and methods."""
    index = latest.index
    searcher = latest.searcher
    methods = {
        modality: {target: searcher.methods(modality, target) for target in TARGETS}
        for modality in MODALITIES
    }
    names = {name for by_target in methods.values() for some in by_target.values() for name in some}
    rankers = {name: searcher.ranker(name) for name in sorted(names)}
    labels = index.catalogue.counts("label").most_common(LABELS_LISTED)
    credits = [source.header.credit for source in index.sources]
    if "city" in index.catalogue.column_names:
        credits.append(places.CREDIT)
    sources = [
        {
            "name": valid_unicode(source.name),
            "path": valid_unicode(str(source.path)),
            "offline": source.is_offline,
        }
        for source in index.sources
    ]
    return {
        "name": ", ".join(str(source["name"]) for source in sources),
        "sources": sources,
        "counts": {name: int(index.vectors(side).present.sum()) for name, side in TARGETS.items()},
        "classes": index.model.record.classes if index.model else [],
        "labels": sorted(label for label, _ in labels),
        "columns": _columns(index),
        "methods": methods,
        "titles": {
            name: {"title": ranker.title, "sentence": ranker.summary}
            for name, ranker in rankers.items()
        },
        "credit": "\n".join(dict.fromkeys(filter(None, credits))),
        "skipped": sum(len(source.header.skipped) for source in index.sources),
        "waiting": len(waiting_edits(index)),
        "writable": session.writable,
        "max_upload_bytes": MAX_UPLOAD_BYTES,
    }


@router.get("/item")
def item(latest: Latest, name: Id) -> Card:
    """One item in full, with its duplicates, and the `problem` if its file cannot be had."""
    index = latest.index
    [found] = index.catalogue.items(require_rows(index.catalogue, [name]))
    problem = _problem(index, found)
    others = []
    if found.path:
        if not problem:
            facts_of([found.path])  # The cache may have lost its size.
        nearest = latest.searcher.rank(Query(like=[found.id]), NEAREST).rows
        others = index.catalogue.items(copies(index, picture_file(found), nearest)[:COPIES_SHOWN])
    [card] = _in_full(index, [found])
    return card | {"problem": problem, "duplicates": cards(index, others)}


@router.get("/duplicates")
def duplicates(
    session: Served, latest: Latest, k: Annotated[int, fastapi.Query(ge=1)] = 20
) -> dict[str, Any]:
    """The first groups of copies. Each starts with the one to keep."""
    index = latest.index
    groups = session.duplicates(index)
    shown = []
    for rows in groups[:k]:
        listed = index.catalogue.items(rows[:COPIES_SHOWN])
        # A file that has gone since the scan must not be shown as the one to keep.
        items = [copy for copy in listed if not _problem(index, copy)]
        if len(items) < 2:
            continue
        members = _in_full(index, items)
        for card, copy in zip(members, items, strict=True):
            card |= {"keep": copy is items[0], "identical": copy.digest == items[0].digest}
        shown.append({"items": members, "count": len(rows) - len(listed) + len(items)})
    return {"groups": shown, "total": len(shown) + len(groups[k:])}


def _columns(index: Index) -> list[str]:
    """Those to filter by: first what most libraries have, then the source's own."""
    names = list(index.catalogue.column_names)
    names += [name for name in ("source", "kind") if len(index.catalogue.counts(name)) > 1]
    return list(dict.fromkeys([*(name for name in FIRST_COLUMNS if name in names), *names]))


def _in_full(index: Index, items: list[Item]) -> list[Card]:
    found = cards(index, items)
    for card, one in zip(found, items, strict=True):
        columns = dict(one.columns)
        accepted = columns.pop(ACCEPTED).split("|") if ACCEPTED in columns else []
        linked = [name for name in LINKED_COLUMNS if name in columns]
        card |= {
            "texts": one.captions,
            "labels": one.labels,
            "accepted": accepted,
            "split": one.split,
            "path": valid_unicode(one.path),
            "printed": one.printed,
            "columns": columns,
            "filters": {name: literal(name, columns[name]) for name in linked},
        }
        if one.path:
            with suppress(OSError):
                card["bytes"] = Path(one.path).stat().st_size
    return found


def _problem(index: Index, item: Item) -> str:
    """Why an item's file cannot be opened, or ""."""
    if not item.path:
        return ""
    try:
        open_original(item).close()
    except InputError:
        if any(str(source.path) == item.source and source.is_offline for source in index.sources):
            return f"Its disk is offline. Plug in {valid_unicode(item.source)} to open it."
        return "This file was moved, changed or deleted after the last scan."
    return ""
