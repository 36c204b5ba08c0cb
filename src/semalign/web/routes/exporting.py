"""Downloads: of results, of a selection, and of the whole library."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Body, Query
from fastapi.responses import StreamingResponse

from semalign.core.errors import InputError
from semalign.search.exports import csv_pieces, manifest_rows
from semalign.search.ranker import Ranking
from semalign.search.results import results, table_of
from semalign.search.xmp import side_files
from semalign.sources.originals import open_original
from semalign.web.archive import entry_of, originals, zipped
from semalign.web.recent import Recent
from semalign.web.references import require_rows
from semalign.web.routes.searching import Ids, SearchRequest
from semalign.web.session import Latest, Snapshot

TYPES = {".csv": "text/csv", ".txt": "text/plain", ".zip": "application/zip"}
SELECTIONS: Recent[list[str]] = Recent(8, "the server no longer has that selection: export again")

router = APIRouter()


class Export(SearchRequest):
    """A query's results, or else a selection, whose scores the query then gives."""

    selection: str = ""

    def chosen_rows(self, latest: Snapshot) -> list[int]:
        """The rows to export, each once."""
        if self.selection:
            return require_rows(latest.index.catalogue, SELECTIONS[self.selection])
        return self.rows(latest).tolist()


Asked = Annotated[Export, Query()]


@router.post("/selections")
def select(latest: Latest, ids: Annotated[Ids, Body(embed=True)]) -> dict[str, str]:
    """Keep ids for a download: a browser streams one only from an address, which has no room."""
    distinct = list(dict.fromkeys(ids))
    require_rows(latest.index.catalogue, distinct)
    return {"selection": SELECTIONS.add(distinct)}


@router.get("/missing")
def missing(latest: Latest, export: Asked) -> dict[str, Any]:
    """The ids of those items of an export whose files are gone, changed or offline."""
    items = [item for item in latest.index.catalogue.items(export.chosen_rows(latest)) if item.path]
    ids = []
    for item in items:
        try:
            open_original(item).close()
        except InputError:
            ids.append(item.id)
    return {"missing": ids, "total": len(items)}


@router.get("/export/{form}")
def download(
    latest: Latest, form: Literal["csv", "paths", "zip", "xmp"], export: Asked
) -> StreamingResponse:
    """A table, a list of paths, a zip of the originals, or a zip of XMP side files."""
    index = latest.index
    rows = export.chosen_rows(latest)
    if form == "csv":
        return _attachment(csv_pieces(_table(latest, export, rows)), "results.csv")
    if form == "xmp":
        entries = (entry_of(name, content) for name, content in side_files(index, rows))
        return _attachment(zipped(entries), "side-files.zip")
    items = index.catalogue.items(rows)
    if form == "zip":
        return _attachment(zipped(originals(items)), "pictures.zip")
    lines = [os.fsencode(f"{item.path}\n") for item in items if item.path]
    return _attachment([b"".join(lines)], "paths.txt")


@router.get("/manifest")
def manifest(latest: Latest) -> StreamingResponse:
    """The whole library with its edits, as a source."""
    items = latest.index.catalogue.items(range(len(latest.index)))
    return _attachment(csv_pieces(manifest_rows(items)), "manifest.csv")


def _table(latest: Snapshot, export: Export, rows: list[int]) -> Iterator[list[object]]:
    """The rows with their scores under the query. A row that it does not rank has none."""
    index = latest.index
    query = export.query(index.catalogue)
    scored = {}
    if not query.browses:
        ranking = latest.searcher.rank(query, export.offset + export.k)
        ranking = ranking.take(np.flatnonzero(np.isin(ranking.rows, rows)))
        scored = dict(zip(ranking.rows.tolist(), results(index, ranking), strict=True))
    others = [row for row in rows if row not in scored]
    unscored = results(index, Ranking.unscored(np.array(others, int)))
    for row, result in zip(others, unscored, strict=True):
        scored[row] = replace(result, score=None)  # type: ignore[arg-type]
    return table_of([scored[row] for row in rows])


def _attachment(pieces: Iterable[bytes], name: str) -> StreamingResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(pieces, media_type=TYPES[Path(name).suffix], headers=headers)
