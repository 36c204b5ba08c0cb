"""The user's own labels and captions, laid over the items of a source.

`edit_log` stores them as changes to subjects. `sightings` finds each subject's row, by the rules in
`identity`, and the changes are applied here. `steps` and `history` write to the log.
"""

import json
import logging
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from semalign.index.edit_log import EditLog, UnwritableLogError, last_step
from semalign.index.sightings import AMONG, Sightings, last_subject
from semalign.index.subject import Sighting
from semalign.sources.items import Item

if TYPE_CHECKING:
    from semalign.index.catalogue import Catalogue

log = logging.getLogger(__name__)

ACCEPTED = "accepted_suggestions"
"""The column that names those of an item's labels that the model suggested."""

EditKind = Literal["add", "remove", "accept", "reject", "caption"]


class Change(NamedTuple):
    """One change to one item.

    A label is added, removed, or renamed from `old`; a suggested one is accepted or rejected; the
    caption `old` is replaced; or, with "forget", all earlier changes are dropped.
    """

    kind: EditKind | Literal["rename", "forget"]
    value: str = ""
    old: str = ""

    def applied(self, item: Item) -> Item:
        """The item after this change."""
        if self.kind == "caption":
            captions = [*self._replaced(item.captions), self.value]
            return replace(item, captions=_distinct(captions))
        labels = list(item.labels)
        accepted = item.columns.get(ACCEPTED, "").split("|")
        if self.kind == "rename":
            labels = self._replaced(labels)
            accepted = self._replaced(accepted)
        elif self.kind == "accept":
            labels.append(self.value)
            accepted.append(self.value)
        elif self.kind == "add":
            labels.append(self.value)
            accepted = [label for label in accepted if label != self.value]
        elif self.kind == "remove":
            labels = [label for label in labels if label != self.value]
        columns = dict(item.columns)
        columns[ACCEPTED] = "|".join(sorted(set(accepted) & set(labels)))
        if not columns[ACCEPTED]:
            del columns[ACCEPTED]
        return replace(item, labels=_distinct(labels), columns=columns)

    def rejected_after(self, rejected: frozenset[str]) -> frozenset[str]:
        """The labels that should not be suggested for the item, given those before this change."""
        if self.kind in ("reject", "remove"):
            return rejected | {self.value}
        if self.kind in ("add", "accept"):
            return rejected - {self.value}
        return frozenset(self._replaced(rejected)) if self.kind == "rename" else rejected

    def _replaced(self, texts: Iterable[str]) -> list[str]:
        return [self.value if text == self.old else text for text in texts]


class WaitingEdit(NamedTuple):
    """The edits of a picture that is away, and where it was last seen."""

    source: str
    id: str
    path: str
    digest: str
    labels: tuple[str, ...]
    removed_labels: tuple[str, ...]
    captions: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Overlay:
    """The edits of one source at one version of the log.

    Attributes:
        catalogue: The source's items without edits.
        is_complete: Whether that holds all of the source.
        items: The edited items by row.
        rejected: By row, the labels that should not be suggested again.
        waiting: By subject, the edits whose picture is away.
        rows: The row of each subject that is here, edited or not.
        former_sources: What the source was called before it moved.
        last_subject: The newest subject that was looked for; None if the log was read-only.
    """

    source: Path
    catalogue: "Catalogue"
    is_complete: bool = True
    version: int = 0
    items: Mapping[int, Item] = field(default_factory=dict)
    rejected: Mapping[int, frozenset[str]] = field(default_factory=dict)
    waiting: Mapping[int, WaitingEdit] = field(default_factory=dict)
    rows: Mapping[int, int] = field(default_factory=dict)
    former_sources: frozenset[str] = frozenset()
    last_subject: int | None = 0

    def changed_since(self, base: "Overlay") -> dict[int, Item]:
        """The items that differ from those under an earlier overlay, undone ones included."""
        changed = {row: item for row, item in self.items.items() if item is not base.items.get(row)}
        undone = [row for row in base.items if row not in self.items]
        changed.update(zip(undone, self.catalogue.items(undone), strict=True))
        return changed

    def updated(self, database: sqlite3.Connection) -> "Overlay":
        """This overlay, with the steps and the subjects that the log has gained since."""
        if (
            self.last_subject is None
            or self.last_subject > last_subject(database)
            or self.version > last_step(database)
        ):  # The log is not the one that this was made from.
            return Overlay(self.source, self.catalogue, self.is_complete).updated(database)
        touched = _touched_subjects(database, self.version, self.last_subject)
        sightings = Sightings(database, self.source, self.catalogue)
        sought = touched - self.rows.keys()
        located = sightings.locate(sought, set(self.rows.values()), self.is_complete)
        rows = {**self.rows, **located.rows}
        changes = _standing_changes(database, touched & (rows.keys() | located.away.keys()))

        touched_rows = {rows[subject] for subject in touched & rows.keys()}
        items = {row: item for row, item in self.items.items() if row not in touched_rows}
        rejected = {row: labels for row, labels in self.rejected.items() if row not in touched_rows}
        edited = {rows[subject]: changes[subject] for subject in changes if subject in rows}
        for row, stored in zip(edited, self.catalogue.items(list(edited)), strict=True):
            item, labels = _after(stored, edited[row])
            if item != stored:
                items[row] = item
            if labels:
                rejected[row] = labels

        waiting = {
            subject: edit for subject, edit in self.waiting.items() if subject not in touched
        }
        for subject in sorted(located.away.keys() & changes.keys()):
            edit = _waiting(located.away[subject], changes[subject])
            if edit.labels or edit.removed_labels or edit.captions:
                waiting[subject] = edit
        return replace(
            self,
            version=last_step(database),
            items=items,
            rejected=rejected,
            waiting=waiting,
            rows=rows,
            former_sources=self.former_sources | located.former_sources,
            last_subject=last_subject(database),
        )


class Edits:
    """The edits of one source."""

    def __init__(self, source: Path) -> None:
        self.source = source.resolve()
        self._log = EditLog()

    @property
    def version(self) -> int:
        """Changes with each step, by any process and in any source."""
        return self._log.version

    def overlay(
        self, catalogue: "Catalogue", earlier: Overlay | None = None, is_complete: bool = True
    ) -> Overlay:
        """The edits of the source's unedited items; with `earlier`, only newer steps are read."""
        unedited = Overlay(self.source, catalogue, is_complete)
        if not self._log.exists():
            return unedited
        overlay = earlier or unedited
        try:
            with self._log.transaction() as database:
                updated = overlay.updated(database)
        except UnwritableLogError:
            with self._log.copy_in_memory() as database:
                updated = replace(overlay.updated(database), last_subject=None)
        if updated.waiting and earlier is None:
            count = len(updated.waiting)
            log.warning(
                "%s for %s to return to %s: `semalign edits waiting` lists them",
                "1 edit waits" if count == 1 else f"{count:,} edits wait",
                "its picture" if count == 1 else "their pictures",
                self.source,
            )
        return updated


def _touched_subjects(database: sqlite3.Connection, version: int, subject: int) -> set[int]:
    """Those that steps after `version` changed, and those that are newer than `subject`."""
    rows = database.execute(
        "SELECT subject FROM steps JOIN changes ON changes.step = coalesce(undoes, steps.step) "
        "WHERE steps.step > ? UNION SELECT subject FROM sightings WHERE subject > ?",
        (version, subject),
    )
    return {number for (number,) in rows}


def _standing_changes(
    database: sqlite3.Connection, subjects: Collection[int]
) -> dict[int, list[Change]]:
    changes: dict[int, list[Change]] = defaultdict(list)
    for subject, kind, value, old in database.execute(
        "SELECT subject, kind, value, old FROM changes JOIN standing USING (step) "
        f"WHERE subject {AMONG} ORDER BY changes.rowid",
        [json.dumps(list(subjects))],
    ):
        if kind == "forget":
            changes[subject].clear()
        else:
            changes[subject].append(Change(kind, value, old))
    return changes


def _after(item: Item, changes: Iterable[Change]) -> tuple[Item, frozenset[str]]:
    """The item after its changes, and its rejected labels."""
    rejected: frozenset[str] = frozenset()
    for change in changes:
        item = change.applied(item)
        rejected = change.rejected_after(rejected)
    return item, rejected


def _waiting(seen: Sighting, changes: Iterable[Change]) -> WaitingEdit:
    item, rejected = _after(Item(seen.id), changes)
    removed = tuple(sorted(rejected))
    return WaitingEdit(
        seen.source, seen.id, seen.path, seen.digest, item.labels, removed, item.captions
    )


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(text for text in dict.fromkeys(texts) if text)
