"""The cache: what was made of some content, kept so that it is made once."""

import logging
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from semalign.core.arrays import blocks
from semalign.core.digests import short_digest
from semalign.core.home import cache_folder

log = logging.getLogger(__name__)

KEYS_PER_QUERY = 900
LOCK_SECONDS = 20
# Nothing waits for the disk: what a power cut damages fails its checksum, and is made again.
SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB, checksum INT);
"""
DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
"""The errors after which the file is deleted. After others, such as a full disk, it stays."""


class Cache:
    """Bytes by key, in a SQLite file that threads and processes may share.

    It never fails: what it cannot give is made again, which costs only time.

    Args:
        kind: What it holds, such as "vectors". Each kind has a folder, which `store` lists.
        identity: Everything but the key that a value depends on, such as a model and a version.
    """

    def __init__(self, kind: str, identity: object = "") -> None:
        self._kind = kind
        self._file_name = f"{short_digest(identity)}.sqlite"
        self._has_warned = False

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        """The values of those keys that have one."""
        found = {}
        with self._tolerating_errors(), self._connection() as database:
            for block in blocks(len(keys), KEYS_PER_QUERY):
                wanted = {_as_bytes(key): key for key in keys[block]}
                marks = ",".join("?" * len(wanted))
                query = f"SELECT * FROM entries WHERE key IN ({marks})"
                for key, value, checksum in database.execute(query, list(wanted)):
                    if isinstance(value, bytes) and checksum == _checksum(key, value):
                        found[wanted[key]] = value
        return found

    def put(self, values: Mapping[str, bytes]) -> None:
        """Store the values, in place of any that their keys have."""
        pairs = ((_as_bytes(key), value) for key, value in values.items())
        rows = [(key, value, _checksum(key, value)) for key, value in pairs]
        with self._tolerating_errors(), self._connection() as database, database:
            database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def delete(self, keys: Sequence[str]) -> None:
        """Remove the values of these keys, and overwrite them in the file."""
        rows = [(_as_bytes(key),) for key in keys]
        with self._tolerating_errors(), self._connection() as database, database:
            database.executemany("DELETE FROM entries WHERE key = ?", rows)

    @property
    def path(self) -> Path:
        """The cache's file."""
        return cache_folder() / self._kind / self._file_name

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """A connection for each use, since the file may be deleted at any time."""
        path = self.path
        path.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(path, timeout=LOCK_SECONDS)) as database:
            database.executescript(SCHEMA)
            yield database

    @contextmanager
    def _tolerating_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(DAMAGE):
                with suppress(OSError):
                    self.path.unlink()
            if not self._has_warned:
                self._has_warned = True
                log.warning("the cache of %s failed, which costs only time: %s", self._kind, error)


def _as_bytes(key: str) -> bytes:
    """A key may be a path that is not valid Unicode."""
    return key.encode(errors="surrogatepass")


def _checksum(key: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key))
