"""What a running server holds."""

import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Annotated, Any, Self

from fastapi import Depends, HTTPException, Request

from semalign.core.errors import InputError
from semalign.index.folder import index_folder, is_index
from semalign.index.index import Index
from semalign.index.storing import OnProgress
from semalign.index.update import update_index
from semalign.search.duplicates import duplicate_groups
from semalign.search.query import Query
from semalign.search.ranker import Ranking
from semalign.search.review import Question, Review
from semalign.search.searcher import Searcher
from semalign.sources.text import valid_unicode
from semalign.web.scan import Scan, Update

QUERIES_KEPT = 8


class Snapshot:
    """One state of the indexes and the edits. A request keeps the one that it began with.

    Attributes:
        version: A name for this state, by which the page notices another.
    """

    def __init__(self, searcher: Searcher) -> None:
        searcher.load()  # The next update may remove its files.
        self.searcher = searcher
        self.index = searcher.index
        self.version = secrets.token_hex(4)
        self._matching: Callable[[Query], Ranking | None]
        self._matching = lru_cache(QUERIES_KEPT)(searcher.matching)
        self._lock = Lock()

    def matching(self, query: Query) -> Ranking | None:
        """`Searcher.matching`, worked out once for the timeline and all the facets of a view."""
        with self._lock:
            return self._matching(query)


class Session:
    """The latest state of some indexes, which may not exist until `scan` has written a part.

    Attributes:
        writable: Whether the routes that write are on.
    """

    def __init__(self, folders: Sequence[Path], updates: Mapping[str, Update]) -> None:
        self.folders = folders
        self.scan = Scan(updates)
        self.writable = True
        self._snapshot: Snapshot | None = None
        self._opened: list[Path] = []
        self._duplicates: list[list[int]] = []
        self._duplicates_of: object = None
        self._review = Review()
        self._reviewing = Lock()
        self._editing = Lock()
        self._refreshing = Lock()
        self._comparing = Lock()

    @classmethod
    def of_sources(cls, sources: Sequence[Path], **settings: Any) -> Self:
        """Begin to update each source's own index, with `update_index`'s keyword arguments."""
        folders = [index_folder(source) for source in sources]
        updates: dict[str, Update] = {}
        for source, folder in zip(sources, folders, strict=True):
            if not (source.exists() or is_index(folder)):
                raise InputError(f"the source {source} does not exist")
            updates[valid_unicode(str(source))] = partial(
                update_index, source.absolute(), folder, **settings
            )
        session = cls(folders, updates)
        session.scan.start()
        return session

    @classmethod
    def of_index(cls, folder: Path, **settings: Any) -> Self:
        """Serve an index as it is, until a rescan is asked for."""

        def update(on_progress: OnProgress) -> Counter[str]:
            index = Index.read(folder)
            if index.sources[0].header.format == 1:
                raise InputError("this index does not know its source: run `semalign index` once")
            return update_index(index.source, folder, on_progress=on_progress, **settings)

        session = cls([folder], {str(folder): update})
        session._snapshot = Snapshot(Searcher(folder))
        session._opened = [folder]
        return session

    def refresh(self, wait: bool = False) -> Snapshot | None:
        """Take up newer indexes or edits. Without `wait`, leave that to a thread that is at it."""
        if self._refreshing.acquire(blocking=wait or self._snapshot is None):
            try:
                self._refresh()
            finally:
                self._refreshing.release()
        return self._snapshot

    def latest(self, wait: bool = False) -> Snapshot:
        """As `refresh`, but refuses the request while nothing is indexed."""
        snapshot = self.refresh(wait)
        if snapshot is None:
            raise HTTPException(503, self.scan.error or "nothing is indexed yet")
        return snapshot

    def require_writable(self) -> None:
        """Refuse the request unless the routes that write are on."""
        if not self.writable:
            raise HTTPException(403, "the server listens beyond its machine, without --allow-edits")

    @contextmanager
    def editing(self) -> Iterator[Index]:
        """The latest index, to make one step on. The next request sees that step."""
        self.require_writable()
        with self._editing:
            yield self.latest(wait=True).index
            self.refresh(wait=True)

    def duplicates(self, index: Index) -> list[list[int]]:
        """The groups of rows. They are slow to find, and edits do not change them."""
        state = (index.catalogue.unedited, [source.is_offline for source in index.sources])
        with self._comparing:
            if self._duplicates_of != state:
                self._duplicates = duplicate_groups(index)
                self._duplicates_of = state
            return self._duplicates

    def questions(self, index: Index, k: int, classes: Sequence[str]) -> list[Question]:
        """Review's next questions. There are fewer than `k` only if no more are left."""
        with self._reviewing:
            while True:
                queue = self._review.queue(index, k, classes)
                if len(queue.questions) >= k or queue.is_complete:
                    return queue.questions

    def _refresh(self) -> None:
        ready = [folder for folder in self.folders if folder in self._opened or is_index(folder)]
        if ready != self._opened:
            self._snapshot = Snapshot(Searcher(*ready))
            self._opened = ready
        elif self._snapshot:
            searcher = copy(self._snapshot.searcher)
            if searcher.refresh():
                self._snapshot = Snapshot(searcher)


async def _session(request: Request) -> Session:
    return request.app.state.session


Served = Annotated[Session, Depends(_session)]


def _latest(session: Served) -> Snapshot:
    return session.latest()


Latest = Annotated[Snapshot, Depends(_latest)]
