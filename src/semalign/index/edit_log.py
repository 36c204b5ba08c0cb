"""The SQLite file that holds the user's edits: its tables, its migration and its backup.

Rows are only ever added. A *step* is one action of a browser tab, which a later step may undo. Its
*changes* each concern a *subject*, which is a picture wherever it lies, and `sightings` says where
each subject has been seen. Paths and ids are bytes, since a file's name need not be valid Unicode.
"""

import logging
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from semalign.core.errors import InputError, NewerFormatError
from semalign.core.files import replacing
from semalign.core.home import data_folder
from semalign.core.sheets import creating

log = logging.getLogger(__name__)

LOG_FORMAT = 2
LOCK_SECONDS = 60
SMALL_LOG_BYTES = 2 * 2**20
BACKUP_SECONDS = 60
"""A small log is backed up after every step, and a larger one at most this often."""
NOT_DAMAGE = ("BUSY", "LOCKED", "READONLY", "CANTOPEN", "FULL", "IOERR", "PERM")
"""SQLite's errors that come from a lock, a permission or the disk, and not from the file."""

FORMAT_1 = """
CREATE TABLE steps (
    step INTEGER PRIMARY KEY, source TEXT, tab TEXT, undoes INTEGER,
    time TEXT DEFAULT CURRENT_TIMESTAMP);
CREATE TABLE changes (step INTEGER, subject INTEGER, kind TEXT, value TEXT, old TEXT);
CREATE TABLE places (subject INTEGER, source TEXT, id TEXT, path TEXT, digest TEXT);
CREATE VIEW standing AS SELECT * FROM steps
    WHERE undoes IS NULL AND step NOT IN (SELECT undoes FROM steps WHERE undoes IS NOT NULL);
PRAGMA user_version = 1
"""
TO_FORMAT_2 = """
ALTER TABLE steps ADD COLUMN title TEXT DEFAULT 'An edit';
ALTER TABLE steps ADD COLUMN redoes INTEGER;
UPDATE steps SET source = CAST(source AS BLOB);
CREATE TABLE settings (step INTEGER, source BLOB, kind TEXT, name TEXT, value TEXT);
CREATE TABLE sightings (
    subject INTEGER, source BLOB, id BLOB, path BLOB, digest TEXT, perceptual_hash BLOB,
    is_away INTEGER, time REAL, size INTEGER, modified REAL);
INSERT INTO sightings
    SELECT subject, CAST(source AS BLOB), CAST(id AS BLOB), CAST(path AS BLOB), digest,
        x'', 0, 0, 0, 0
    FROM places ORDER BY rowid;
DROP TABLE places;
CREATE INDEX sightings_by_subject ON sightings (subject);
CREATE INDEX changes_by_subject ON changes (subject);
CREATE INDEX changes_by_step ON changes (step);
PRAGMA user_version = 2
"""
"""A new log takes the same way as one of format 1."""


class DamagedLogError(InputError):
    """The log is missing, empty or unreadable. The message offers the backup."""


class UnwritableLogError(InputError):
    """The log is sound, but a permission, a lock or a full disk is in the way."""


class EditLog:
    """The one log that all of a user's sources share, so that edits can follow a picture."""

    def __init__(self) -> None:
        self.path = data_folder() / "edits.sqlite"
        self.backup = data_folder() / "edits.backup.sqlite"

    def exists(self) -> bool:
        """Whether the user has ever made an edit."""
        return self.path.exists() or self.backup.exists()

    @property
    def version(self) -> int:
        """The number of the last step, by any process."""
        if not self.exists():
            return 0
        with self._connection() as database:
            return last_step(database)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Hold the log for one writer. What the block adds is on disk when it ends."""
        if not self.exists():
            self._create()
        with self._connection() as database:
            with database:
                database.execute("BEGIN IMMEDIATE")
                _migrate(database)
                yield database
            if self._needs_backup():
                self._back_up(database)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """The log, for queries that write nothing."""
        if self.exists():
            with self._connection() as database:
                if _format_of(database) == LOG_FORMAT:
                    yield database
                    return
        with self.copy_in_memory() as copy:
            yield copy

    @contextmanager
    def copy_in_memory(self) -> Iterator[sqlite3.Connection]:
        """A copy to work on, where the log itself cannot be written."""
        with closing(sqlite3.connect(":memory:")) as copy:
            if self.exists():
                with self._connection() as database:
                    database.backup(copy)
            else:
                copy.executescript(FORMAT_1)
            _migrate(copy)
            yield copy

    def restore(self) -> Path | None:
        """Put the backup, if any, in a damaged log's place. Return where that log is kept."""
        with suppress(DamagedLogError):
            if self.exists():
                with self._connection() as database:
                    _check(database)
            raise InputError(f"{self.path} is not damaged, so nothing was restored")
        kept = _set_aside(self.path) if self.path.exists() else None
        if self.backup.exists():
            try:
                with closing(sqlite3.connect(self.backup)) as backup:
                    _check(backup)
            except sqlite3.DatabaseError:
                _set_aside(self.backup)
            else:
                with replacing(self.path) as temporary:
                    shutil.copyfile(self.backup, temporary)
        return kept

    def _create(self) -> None:
        """The file appears whole, so an empty one is always a damaged one."""
        try:
            with (
                self._plain_errors(),
                creating(self.path) as temporary,
                closing(sqlite3.connect(temporary)) as database,
            ):
                database.executescript(FORMAT_1)
        except InputError:
            if not self.path.exists():  # Else another process came first.
                raise

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if self.backup.exists() and not self.path.exists():
            raise self._damage("the file is missing")
        with (
            self._plain_errors(),
            closing(sqlite3.connect(self.path, timeout=LOCK_SECONDS)) as database,
        ):
            stored_format = _format_of(database)
            if stored_format == 0:
                raise self._damage("the file is empty")
            if stored_format > LOG_FORMAT:
                raise NewerFormatError(f"{self.path} has format {stored_format}: upgrade semalign")
            yield database

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
            if not name.startswith(NOT_DAMAGE):
                raise self._damage(str(error)) from None
            raise UnwritableLogError(
                f"cannot use your edits in {self.path} ({error}), and none is lost: check that "
                "you may write to that file and its folder, and that the disk has room"
            ) from None

    def _damage(self, reason: str) -> DamagedLogError:
        if self.backup.exists():
            made = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.backup.stat().st_mtime))
            remedy = f"`semalign edits restore` brings back the backup of {made}, {self.backup}"
        else:
            remedy = "there is no backup; `semalign edits restore` sets it aside and starts anew"
        return DamagedLogError(f"your edits in {self.path} cannot be read ({reason}): {remedy}")

    def _needs_backup(self) -> bool:
        if not self.backup.exists():
            return True
        status = self.path.stat()
        backed_up = self.backup.stat().st_mtime
        is_due = status.st_size <= SMALL_LOG_BYTES or time.time() - backed_up > BACKUP_SECONDS
        return is_due and status.st_mtime >= backed_up

    def _back_up(self, database: sqlite3.Connection) -> None:
        """A copy that fails SQLite's check never replaces a sound backup."""
        try:
            with replacing(self.backup) as temporary, closing(sqlite3.connect(temporary)) as copy:
                database.backup(copy)
                _check(copy)
        except (sqlite3.Error, OSError) as error:
            log.warning("your edits in %s could not be backed up: %s", self.path, error)


def last_step(database: sqlite3.Connection) -> int:
    """The number of the log's last step, or 0."""
    return database.execute("SELECT coalesce(max(step), 0) FROM steps").fetchone()[0]


def as_bytes(name: str) -> bytes:
    """A path or an id as the log stores it."""
    return name.encode(errors="surrogatepass")


def as_text(name: bytes) -> str:
    """The inverse of `as_bytes`."""
    return name.decode(errors="surrogatepass")


def _format_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _migrate(database: sqlite3.Connection) -> None:
    if _format_of(database) == 1:
        for statement in TO_FORMAT_2.split(";"):  # `executescript` would end the transaction.
            database.execute(statement)


def _check(database: sqlite3.Connection) -> None:
    (verdict,) = database.execute("PRAGMA quick_check").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(verdict)
    last_step(database)  # An empty file passes that check.


def _set_aside(path: Path) -> Path:
    kept = path.with_name(f"{path.stem}.damaged-{time.time_ns()}.sqlite")
    with suppress(FileNotFoundError):  # SQLite would apply it to the next file of that name.
        Path(f"{path}-journal").rename(f"{kept}-journal")
    return path.rename(kept)
