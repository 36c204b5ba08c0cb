"""Writing a step to the edit log, and reading the named values that steps have stored.

An index's rows run over all its sources, while the log knows subjects. This translates.
"""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from semalign.core.paths import is_same_path
from semalign.index.edit_log import EditLog, as_bytes, as_text
from semalign.index.edits import Change, Overlay
from semalign.index.index import Index
from semalign.index.sightings import Sightings


class NewStep:
    """A step that is being written, within a transaction. It may span sources."""

    def __init__(self, database: sqlite3.Connection, index: Index, tab: str, title: str) -> None:
        self._database = database
        self._overlays = overlays(index)
        self._number = database.execute(
            "INSERT INTO steps (source, tab, title) VALUES (?, ?, ?)",
            (as_bytes(str(index.sources[0].path)), tab, title),
        ).lastrowid

    def subjects(self, rows: Sequence[int]) -> list[int]:
        """The subjects of these rows, source by source. A row that has none gets one."""
        subjects = []
        for overlay, own_rows in self._overlays:
            chosen = [row - own_rows.start for row in rows if row in own_rows]
            if chosen:
                subjects += self._subjects_in(overlay.updated(self._database), chosen)
        return subjects

    def change(self, rows: Sequence[int], changes: Sequence[Change]) -> None:
        """Make each change to each row."""
        self._add(self.subjects(rows), changes)

    def change_waiting(self, changes: Sequence[Change], label: str | None = None) -> None:
        """Make each change to the pictures that are away: all, or those that have `label`."""
        subjects = {
            subject
            for overlay, _ in self._overlays
            for subject, edit in overlay.waiting.items()
            if label is None or label in edit.labels
        }
        self._add(sorted(subjects), changes)

    def store(self, kind: str, name: str, value: object) -> None:
        """Store a named JSON value in every source. None deletes it."""
        for overlay, own_rows in self._overlays:
            self._database.execute(
                "INSERT INTO settings VALUES (?, ?, ?, ?, ?)",
                (self._number, as_bytes(str(overlay.source)), kind, name, json.dumps(value)),
            )
            self.subjects(own_rows[:1])  # A source that has moved is known again by its subjects.

    def _subjects_in(self, overlay: Overlay, rows: list[int]) -> list[int]:
        subject_of = {row: subject for subject, row in overlay.rows.items()}
        sightings = Sightings(self._database, overlay.source, overlay.catalogue)
        made = sightings.new_subjects(set(rows) - subject_of.keys(), subject_of)
        subject_of.update({row: subject for subject, row in made.items()})
        return [subject_of[row] for row in rows]

    def _add(self, subjects: Iterable[int], changes: Sequence[Change]) -> None:
        rows = ((self._number, subject, *change) for subject in subjects for change in changes)
        self._database.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", rows)


@contextmanager
def new_step(index: Index, tab: str, title: str) -> Iterator[NewStep]:
    """Write one step, wholly or not at all."""
    with EditLog().transaction() as database:
        yield NewStep(database, index, tab, title)


def stored_values(index: Index, kind: str) -> dict[str, Any]:
    """The latest standing value of each name of a kind, in any of the index's sources."""
    sources = []
    for overlay, _ in overlays(index):
        sources += [str(overlay.source), *overlay.former_sources]
    values = {}
    with EditLog().reading() as database:
        for source, name, value in database.execute(
            "SELECT settings.source, name, value FROM settings JOIN standing USING (step) "
            "WHERE kind = ? ORDER BY settings.rowid",
            [kind],
        ):
            if any(is_same_path(as_text(source), own) for own in sources):
                values[name] = json.loads(value)
    return {name: value for name, value in values.items() if value is not None}


def rows_of_subjects(index: Index, subjects: Collection[int]) -> list[int]:
    """The rows of those subjects that are in the index."""
    return [
        own_rows[overlay.rows[subject]]
        for overlay, own_rows in overlays(index)
        for subject in subjects
        if subject in overlay.rows
    ]


def overlays(index: Index) -> list[tuple[Overlay, range]]:
    """Each source's edits, and the index's rows that are that source's."""
    return [
        (member.overlay, range(start, start + len(member)))
        for member, start in index.by_source()
        if member.overlay
    ]
