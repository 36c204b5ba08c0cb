"""Undo and Redo. Each adds a step to the log, and removes none."""

import sqlite3
from typing import NamedTuple

from semalign.core.paths import is_same_path
from semalign.index.edit_log import as_text
from semalign.index.index import Index


class LoggedStep(NamedTuple):
    """A step that a tab can undo or redo, and the subjects that it changes.

    Attributes:
        undone_by: The step that took it back, if it is to be redone.
    """

    subjects: set[int]
    number: int
    title: str
    undone_by: int | None = None


class TabHistory:
    """The steps that one browser tab has made in an index's sources."""

    def __init__(self, database: sqlite3.Connection, index: Index, tab: str) -> None:
        self._database = database
        stored = database.execute("SELECT DISTINCT source FROM steps WHERE tab = ?", [tab])
        names = [
            name
            for (name,) in stored
            if any(is_same_path(as_text(name), source.path) for source in index.sources)
        ]
        self._own = f"tab = ? AND source IN ({','.join('?' * len(names))})"
        self._values = [tab, *names]

    def to_undo(self) -> LoggedStep | None:
        """The last step that stands."""
        return self._last(f"SELECT step, title FROM standing WHERE {self._own}")

    def to_redo(self) -> LoggedStep | None:
        """The step that was undone last, unless a new one has been made since."""
        return self._last(
            f"""WITH own AS (SELECT * FROM steps WHERE {self._own})
            SELECT undoes, title, step FROM own WHERE undoes IS NOT NULL
            AND step NOT IN (SELECT redoes FROM own WHERE redoes IS NOT NULL)
            AND step > (SELECT max(step) FROM own WHERE undoes IS NULL AND redoes IS NULL)"""
        )

    def undo(self) -> LoggedStep | None:
        """Take back the step `to_undo`, and return it."""
        step = self.to_undo()
        if step:
            self._add_step("undoes", step.number)
        return step

    def redo(self) -> LoggedStep | None:
        """Repeat the step `to_redo`, and return it."""
        step = self.to_redo()
        if step:
            new = self._add_step("redoes", step.undone_by)
            for copy in (
                "INSERT INTO changes SELECT ?, subject, kind, value, old FROM changes",
                "INSERT INTO settings SELECT ?, source, kind, name, value FROM settings",
            ):
                self._database.execute(f"{copy} WHERE step = ? ORDER BY rowid", [new, step.number])
        return step

    def _add_step(self, column: str, earlier: int | None) -> int | None:
        """Add a step that names an earlier one in a column, and return its number."""
        return self._database.execute(
            f"INSERT INTO steps (source, tab, title, {column}) "
            "SELECT source, tab, title, step FROM steps WHERE step = ?",
            [earlier],
        ).lastrowid

    def _last(self, query: str) -> LoggedStep | None:
        row = self._database.execute(f"{query} ORDER BY step DESC LIMIT 1", self._values).fetchone()
        if row is None:
            return None
        changed = self._database.execute("SELECT subject FROM changes WHERE step = ?", row[:1])
        return LoggedStep({subject for (subject,) in changed}, *row)
