"""The vector store: what an encoder made of some content, kept so that it is made once."""

import hashlib
import logging
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.home import cache_folder

KEYS_PER_QUERY = 900
LOCK_SECONDS = 20
# Nothing waits for the disk: what a power cut damages fails its checksum, and is made again.
SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS vectors (digest TEXT PRIMARY KEY, vector BLOB, blank INT, checksum INT);
"""


class Encoded(NamedTuple):
    """A vector, and whether its content was blank, so that the vector says nothing."""

    vector: Array
    blank: bool = False


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def store_folder() -> Path:
    return cache_folder() / "vectors"


class VectorStore:
    """One encoder's vectors by the digest of their content, in a SQLite file.

    Threads and processes may share it. It never fails: what it cannot give is encoded again.

    Args:
        identity: Everything but the content that a vector depends on.
    """

    def __init__(self, identity: str) -> None:
        self.path = store_folder() / f"{digest_of(ascii(identity).encode())[:24]}.sqlite"
        self._warned = False

    def get(self, digests: Sequence[str]) -> dict[str, Encoded]:
        found = {}
        with self._tolerant(), self._connect() as database:
            for part in blocks(len(digests), KEYS_PER_QUERY):
                marks = ",".join("?" * len(digests[part]))
                query = f"SELECT * FROM vectors WHERE digest IN ({marks})"
                for digest, vector, blank, checksum in database.execute(query, digests[part]):
                    if isinstance(vector, bytes) and checksum == _checksum(digest, vector):
                        found[digest] = Encoded(np.frombuffer(vector, "<f4"), bool(blank))
        return found

    def put(self, encoded: Mapping[str, Encoded]) -> None:
        rows = []
        for digest, (vector, blank) in encoded.items():
            content = vector.astype("<f4").tobytes()
            rows.append((digest, content, blank, _checksum(digest, content)))
        with self._tolerant(), self._connect() as database, database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        """A connection for each use, since the file may be deleted at any time."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=LOCK_SECONDS)) as database:
            database.executescript(SCHEMA)
            yield database

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeError) as error:
            if _is_damage(error):
                with suppress(OSError):
                    self.path.unlink()
            if not self._warned:
                self._warned = True
                logging.getLogger(__name__).warning(
                    "the vector store %s failed, which costs only time: %s", self.path, error
                )


def _checksum(digest: str, vector: bytes) -> int:
    return zlib.crc32(vector, zlib.crc32(ascii(digest).encode()))


def _is_damage(error: Exception) -> bool:
    """Whether the file is at fault, and not a lock, a permission or the disk."""
    passing = ("BUSY", "LOCKED", "READONLY", "CANTOPEN", "FULL", "IOERR", "PERM")
    name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
    return not isinstance(error, OSError) and not name.startswith(passing)
