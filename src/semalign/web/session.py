"""What a running server holds."""

import secrets
from collections.abc import Mapping
from copy import copy
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Annotated, Any, Self

from fastapi import Depends, HTTPException, Request

from semalign.core.errors import InputError
from semalign.index.destination import index_folder
from semalign.index.filling import OnProgress
from semalign.index.header import HEADER
from semalign.index.index import Index
from semalign.index.indexing import update_index
from semalign.search.duplicates import duplicate_groups
from semalign.search.searcher import Searcher
from semalign.web.scan import Scan, Update


class Session:
    """The latest state of one index, which may not exist until `scan` has written a part of it.

    Attributes:
        version: Changes with the index and the edits.
        editing: Held from reading an item to storing its change.
    """

    def __init__(self, folder: Path, update: Update, searcher: Searcher | None = None) -> None:
        self.folder, self.scan, self.writable = folder, Scan(update), True
        self.searcher, self.version = searcher, secrets.token_hex(4)
        self.editing, self._refreshing, self._comparing = Lock(), Lock(), Lock()
        self._duplicates: tuple[object, list[list[int]]] = None, []

    @classmethod
    def of_source(cls, source: Path, encoder: str | None, options: Mapping[str, Any]) -> Self:
        """Begins to bring the source's index up to date."""
        if not source.exists():
            raise InputError(f"the source {source} does not exist")
        folder = index_folder(source)
        update = partial(update_index, source.absolute(), folder, encoder=encoder, options=options)
        session = cls(folder, update)
        session.scan.start()
        return session

    @classmethod
    def of_index(cls, folder: Path) -> Self:
        def update(on_progress: OnProgress) -> None:
            index = Index.read(folder)
            if index.header.format == 1:
                raise InputError("this index does not know its source: run `semalign index` once")
            update_index(index.source, folder, on_progress=on_progress)

        searcher = Searcher(folder)
        searcher.model.load_all()
        return cls(folder, update, searcher)

    def refresh(self, wait: bool = False) -> None:
        """Take up a newer index or newer edits; or leave that to a thread that is at it."""
        if not self._refreshing.acquire(blocking=wait or self.searcher is None):
            return
        try:
            if self.searcher is None:
                fresh = Searcher(self.folder) if (self.folder / HEADER).is_file() else None
            # Requests that are under way keep the searcher that they began with.
            elif not (fresh := copy(self.searcher)).refresh():
                return
            if fresh:
                fresh.model.load_all()  # The next update may remove its files.
            self.searcher, self.version = fresh, secrets.token_hex(4)
        finally:
            self._refreshing.release()

    def latest(self, wait: bool = False) -> Searcher:
        self.refresh(wait)
        if self.searcher is None:
            raise HTTPException(503, self.scan.error or "nothing is indexed yet")
        return self.searcher

    def duplicates(self, index: Index) -> list[list[int]]:
        """The groups of rows. They are slow to find, and edits leave them and the header alone."""
        with self._comparing:
            if self._duplicates[0] is not index.header:
                self._duplicates = index.header, duplicate_groups(index)
            return self._duplicates[1]


async def _session(request: Request) -> Session:
    return request.app.state.session


Served = Annotated[Session, Depends(_session)]


def _index(session: Served) -> Index:
    return session.latest().index


Latest = Annotated[Index, Depends(_index)]
