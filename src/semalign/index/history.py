"""Undo and Redo, and the named values that steps have stored, such as saved searches."""

import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from semalign.core.paths import is_same_path
from semalign.index.edit_log import as_text
from semalign.index.edits import Overlay


class LoggedStep(NamedTuple):
    """A step that a tab can undo or redo.

    Attributes:
        undone_by: The step that took it back, if it is to be redone.
    """

    number: int
    title: str
    undone_by: int | None = None


class TabSteps:
    """The steps that one browser tab has made in some sources."""

    def __init__(self, database: sqlite3.Connection, sources: Sequence[Path], tab: str) -> None:
        self._database = database
        stored = database.execute("SELECT DISTINCT source FROM steps WHERE tab = ?", [tab])
        names = [name for (name,) in stored if _is_among(as_text(name), sources)]
        self._own = f"tab = ? AND source IN ({','.join('?' * len(names))})"
        self._values = [tab, *names]

    def to_undo(self) -> LoggedStep | None:
        """The last step that stands."""
        return self._first(f"SELECT step, title FROM standing WHERE {self._own} ORDER BY step DESC")

    def to_redo(self) -> LoggedStep | None:
        """The step that was undone last, unless a new one has been made since."""
        return self._first(
            f"""WITH own AS (SELECT * FROM steps WHERE {self._own})
            SELECT undoes, title, step FROM own WHERE undoes IS NOT NULL
            AND step NOT IN (SELECT redoes FROM own WHERE redoes IS NOT NULL)
            AND step > (SELECT max(step) FROM own WHERE undoes IS NULL AND redoes IS NULL)
            ORDER BY step DESC"""
        )

    def undo(self, step: LoggedStep) -> None:
        """Add a step that takes this one back."""
        self._database.execute(
            "INSERT INTO steps (source, tab, title, undoes) "
            "SELECT source, tab, title, step FROM steps WHERE step = ?",
            [step.number],
        )

    def redo(self, step: LoggedStep) -> None:
        """Add a step that repeats this undone one."""
        new = self._database.execute(
            "INSERT INTO steps (source, tab, title, redoes) "
            "SELECT source, tab, title, step FROM steps WHERE step = ?",
            [step.undone_by],
        ).lastrowid
        for copy in (
            "INSERT INTO changes SELECT ?, subject, kind, value, old FROM changes",
            "INSERT INTO settings SELECT ?, source, kind, name, value FROM settings",
        ):
            self._database.execute(f"{copy} WHERE step = ? ORDER BY rowid", [new, step.number])

    def subjects(self, step: LoggedStep) -> set[int]:
        """Those that a step changed."""
        query = "SELECT subject FROM changes WHERE step = ?"
        return {subject for (subject,) in self._database.execute(query, [step.number])}

    def _first(self, query: str) -> LoggedStep | None:
        row = self._database.execute(f"{query} LIMIT 1", self._values).fetchone()
        return LoggedStep(*row) if row else None


def settings(
    database: sqlite3.Connection, overlays: Sequence[Overlay], kind: str
) -> dict[str, Any]:
    """The latest standing value of each name of a kind, in any of these sources."""
    sources = [overlay.source for overlay in overlays]
    sources += [Path(name) for overlay in overlays for name in overlay.former_sources]
    values = {}
    for source, name, value in database.execute(
        "SELECT settings.source, name, value FROM settings JOIN standing USING (step) "
        "WHERE kind = ? ORDER BY settings.rowid",
        [kind],
    ):
        if _is_among(as_text(source), sources):
            values[name] = json.loads(value)
    return {name: value for name, value in values.items() if value is not None}


def _is_among(name: str, sources: Sequence[Path]) -> bool:
    return any(is_same_path(name, str(source)) for source in sources)
