"""The user's own labels and captions: a log that only grows, apart from all that can be rebuilt."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from semalign.core.errors import InputError
from semalign.core.home import data_folder
from semalign.index.places import Place, follow
from semalign.sources.items import Item

FORMAT = 1
ACCEPTED = "accepted_suggestions"
"""The column that names those of an item's labels that the model suggested."""

SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS steps (
    step INTEGER PRIMARY KEY, source TEXT, tab TEXT, undoes INTEGER,
    time TEXT DEFAULT CURRENT_TIMESTAMP);
CREATE TABLE IF NOT EXISTS changes (step INTEGER, subject INTEGER, kind TEXT, value TEXT, old TEXT);
CREATE TABLE IF NOT EXISTS places (
    subject INTEGER, source TEXT, id TEXT, path TEXT, digest TEXT, PRIMARY KEY (subject, source));
CREATE INDEX IF NOT EXISTS places_by_id ON places (source, id);
CREATE VIEW IF NOT EXISTS standing AS SELECT * FROM steps
    WHERE undoes IS NULL AND step NOT IN (SELECT undoes FROM steps WHERE undoes IS NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""

Kind = Literal["add", "remove", "accept", "reject", "caption"]


class Change(NamedTuple):
    """A label added or removed, a suggested one accepted or rejected, or a caption replaced."""

    kind: Kind
    value: str
    old: str = ""

    def applied(self, item: Item) -> Item:
        if self.kind == "caption":
            texts = [self.value if text == self.old else text for text in item.captions]
            return replace(item, captions=tuple(filter(None, dict.fromkeys([*texts, self.value]))))
        if self.kind == "reject":
            return item
        labels = dict.fromkeys([*item.labels, self.value])
        if self.kind == "remove":
            del labels[self.value]
        accepted = set(item.columns.get(ACCEPTED, "").split("|")) - {"", self.value}
        if self.kind == "accept":
            accepted.add(self.value)
        columns = {**item.columns, ACCEPTED: "|".join(sorted(accepted))}
        return replace(item, labels=tuple(labels), columns={k: v for k, v in columns.items() if v})


class Edits:
    """The edits of one source. All sources share a file, so that edits can follow a picture."""

    def __init__(self, source: Path) -> None:
        self.source = source.resolve()
        self.path = data_folder() / "edits.sqlite"

    @property
    def version(self) -> int:
        """Grows with each edit and each undo, by any process."""
        return next(iter(self._read("SELECT max(step) FROM steps")), [0])[0] or 0

    def keys(self) -> set[str]:
        """The ids and digests by which edited items may be found."""
        return {key for row in self._read("SELECT id, digest FROM places") for key in row}

    def touched(self, version: int) -> set[str]:
        """The ids that steps since then have changed; none if another source has had one too."""
        rows = self._read(
            "SELECT steps.source, id FROM steps JOIN changes ON changes.step = "
            "coalesce(undoes, steps.step) JOIN places USING (subject, source) WHERE steps.step > ?",
            str(version),
        )
        return {name for _, name in rows} if {s for s, _ in rows} == {str(self.source)} else set()

    def overlay(self, items: Iterable[Item]) -> dict[str, Item]:
        """The edited items by id, given all whose id or digest is in `keys()`, or `touched`."""
        present = {Place.of(item, self.source): item for item in items}
        known = self._known()
        found = follow(known, list(present), self.source)
        if moved := [(key, *place) for key, place in found.items() if place != known[key]]:
            with self._opened() as database:
                database.executemany("REPLACE INTO places VALUES (?, ?, ?, ?, ?)", moved)
        changes, edited = self._changes(), dict[str, Item]()
        for subject, place in found.items():
            for change in changes[subject]:
                edited[place.id] = change.applied(edited.get(place.id, present[place]))
        return edited

    def rejected(self) -> set[tuple[str, str]]:
        """The ids and labels that should not be suggested again."""
        return set(
            self._read(
                "SELECT id, value FROM changes JOIN standing USING (step) JOIN places "
                "USING (subject) WHERE kind IN ('reject', 'remove') AND places.source = ?",
                str(self.source),
            )
        )

    def record(
        self, tab: str, changes: Sequence[tuple[Item, Change]], twins: Iterable[Item] = ()
    ) -> None:
        """Store the changes as one step of a browser tab.

        Naming the items' identical `twins` keeps them from being taken for the edited file, moved.
        """
        with self._opened() as database:
            step = database.execute(
                "INSERT INTO steps (source, tab) VALUES (?, ?)", (str(self.source), tab)
            ).lastrowid
            rows = [(step, self._subject(database, item), *change) for item, change in changes]
            database.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", rows)
            for twin in twins:
                self._subject(database, twin)

    def undo(self, tab: str) -> bool:
        """Take back that tab's last standing step, if it has one."""
        with self._opened() as database:
            added = database.execute(
                "INSERT INTO steps (source, tab, undoes) SELECT source, tab, step FROM standing "
                "WHERE source = ? AND tab = ? ORDER BY step DESC LIMIT 1",
                (str(self.source), tab),
            )
            return added.rowcount == 1

    def _known(self) -> dict[int, Place]:
        """Each subject's place in this source, or else its latest in another."""
        query = "SELECT * FROM places ORDER BY source = ?, rowid"
        return {subject: Place(*place) for subject, *place in self._read(query, str(self.source))}

    def _changes(self) -> dict[int, list[Change]]:
        changes = defaultdict(list)
        for subject, *change in self._read(
            "SELECT subject, kind, value, old FROM changes JOIN standing USING (step) "
            "ORDER BY changes.rowid"
        ):
            changes[subject].append(Change(*change))
        return changes

    def _subject(self, database: sqlite3.Connection, item: Item) -> int:
        place = Place.of(item, self.source)
        # An edited caption has changed a lone text's digest.
        known = (
            "SELECT subject FROM places WHERE source = ? AND id = ? AND path = ? "
            "AND (digest = ? OR path = '')"
        )
        if row := database.execute(known, place).fetchone():
            return row[0]
        (subject,) = database.execute("SELECT coalesce(max(subject), 0) + 1 FROM places").fetchone()
        database.execute("INSERT INTO places VALUES (?, ?, ?, ?, ?)", (subject, *place))
        return subject

    def _read(self, query: str, *values: str) -> list[Any]:
        if not self.path.exists():
            return []
        with self._opened() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise InputError(f"{self.path} has format {version}: upgrade semalign")
                if not version:
                    database.executescript(SCHEMA)
                yield database
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"cannot use your edits in {self.path}: {error}") from None
