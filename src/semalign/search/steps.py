"""Between an index's rows, which run over all its sources, and the subjects of the edit log."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from semalign.index.edit_log import EditLog
from semalign.index.edits import Change, Overlay, StepWriter
from semalign.index.history import settings

if TYPE_CHECKING:
    from semalign.index.index import Index


class NewStep:
    """A step that is being written."""

    def __init__(self, index: "Index", writer: StepWriter) -> None:
        self._overlays = overlays(index)
        self._writer = writer

    def subjects(self, rows: Sequence[int]) -> list[int]:
        """The subjects of these rows, source by source."""
        subjects = []
        for overlay, own_rows in self._overlays:
            chosen = [row - own_rows.start for row in rows if row in own_rows]
            if chosen:
                subjects += self._writer.subjects(overlay, chosen)
        return subjects

    def change(self, rows: Sequence[int], changes: Sequence[Change]) -> None:
        """Make each change to each row."""
        self._writer.change(self.subjects(rows), changes)

    def change_waiting(self, changes: Sequence[Change], label: str | None = None) -> None:
        """Make each change to the pictures that are away: all, or those that have `label`."""
        subjects = {
            subject
            for overlay, _ in self._overlays
            for subject, edit in overlay.waiting.items()
            if label is None or label in edit.labels
        }
        self._writer.change(sorted(subjects), changes)

    def store(self, kind: str, name: str, value: object) -> None:
        """Store a named JSON value in every source. None deletes it."""
        for overlay, own_rows in self._overlays:
            self._writer.setting(overlay.source, kind, name, value)
            self.subjects(own_rows[:1])  # A source that has moved is known again by its subjects.


@contextmanager
def new_step(index: "Index", tab: str, title: str) -> Iterator[NewStep]:
    """Write one step, wholly or not at all."""
    with EditLog().transaction() as database:
        yield NewStep(index, StepWriter(database, index.sources[0].path, tab, title))


def stored_values(index: "Index", kind: str) -> dict[str, Any]:
    """By name, what steps have stored in any of the index's sources."""
    with EditLog().reading() as database:
        return settings(database, [overlay for overlay, _ in overlays(index)], kind)


def rows_of_subjects(index: "Index", subjects: Collection[int]) -> list[int]:
    """The rows of those subjects that are in the index."""
    return [
        own_rows[overlay.rows[subject]]
        for overlay, own_rows in overlays(index)
        for subject in subjects
        if subject in overlay.rows
    ]


def overlays(index: "Index") -> list[tuple[Overlay, range]]:
    """Each source's edits, and the index's rows that are that source's."""
    return [
        (member.overlay, range(start, start + len(member)))
        for member, start in index.by_source()
        if member.overlay
    ]
