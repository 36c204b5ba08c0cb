"""The facts of every file seen before, so that only new and changed files are opened."""

import logging
import os
import sqlite3
import stat
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from semalign.core.home import cache_folder
from semalign.core.progress import progress
from semalign.media.facts import Facts, examine, stamp_of
from semalign.media.perceptual_hash import HASH_BYTES

log = logging.getLogger(__name__)

VERSION = 1
"""Raise it when the same file would give other facts."""

BATCH = 500

OnProgress: TypeAlias = Callable[[int, int], None]
"""Called with the number of files opened so far, and the number that need it."""


def facts_file() -> Path:
    return cache_folder() / "files" / f"facts-{VERSION}-{HASH_BYTES}.sqlite"


def facts_of(paths: Sequence[str], on_progress: OnProgress | None = None) -> dict[str, Facts]:
    """The facts of each path that is a file."""
    stamps = dict(_stamps(paths))
    known = _recall(stamps)
    fresh = [path for path in stamps if path not in known]
    unsaved = []
    for done, (path, (facts, stamp)) in enumerate(zip(fresh, _examined(fresh), strict=True), 1):
        known[path] = facts
        unsaved += [(_key(path), stamp, *facts)] if stamp else []
        if done % BATCH == 0 or done == len(fresh):
            with _database() as database:
                database.executemany(f"REPLACE INTO facts VALUES (?, ?{_CELLS})", unsaved)
            unsaved.clear()
        if on_progress:
            on_progress(done, len(fresh))
    return known


_CELLS = ", ?" * len(Facts._fields)


def _stamps(paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    for path in paths:
        with suppress(OSError, ValueError):
            if stat.S_ISREG((status := os.stat(path)).st_mode):  # noqa: PTH116
                yield path, stamp_of(status)


def _key(path: str) -> bytes:
    return os.fsencode(os.path.abspath(path))  # noqa: PTH100


def _recall(stamps: dict[str, str]) -> dict[str, Facts]:
    known = {}
    with _database() as database:
        for path, stamp in stamps.items():
            query = "SELECT * FROM facts WHERE path = ? AND stamp = ?"
            if row := database.execute(query, (_key(path), stamp)).fetchone():
                known[path] = Facts(*row[2:])
    return known


def _examined(paths: list[str]) -> Iterator[tuple[Facts, str]]:
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    batches = (paths[start : start + BATCH] for start in range(0, len(paths), BATCH))
    results = (result for batch in batches for result in pool.map(examine, batch))
    try:
        yield from progress(results, "reading pictures", len(paths)) if paths else ()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    """One transaction. A cache that is damaged, busy or cannot be written costs only time."""
    try:
        with closing(_connect()) as database, database:
            yield database
    except sqlite3.Error as error:
        _discard_if_damaged(error)


def _connect() -> sqlite3.Connection:
    table = f"facts (path PRIMARY KEY, stamp, {', '.join(Facts._fields)})"
    try:
        facts_file().parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(facts_file(), timeout=30)
        database.executescript(f"CREATE TABLE IF NOT EXISTS {table}; BEGIN")
    except (OSError, sqlite3.Error) as error:
        _discard_if_damaged(error)
        database = sqlite3.connect(":memory:")
        database.execute(f"CREATE TABLE {table}")
    return database


def _discard_if_damaged(error: Exception) -> None:
    log.debug("%s cannot be used: %s", facts_file(), error)
    if type(error) is sqlite3.DatabaseError:
        with suppress(OSError):
            facts_file().unlink()
