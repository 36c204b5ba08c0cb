"""Finding the edit log's subjects among a source's items, and noting where they were seen.

Sightings are only added, so no reading can take from the log what it knew of a picture.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from semalign.core.paths import exists, is_inside, is_same_path
from semalign.index.edit_log import as_bytes, as_text
from semalign.index.header import HEADER
from semalign.index.identity import Matching, Sighting, Subject, is_written_after
from semalign.media.perceptual_hash import resaved_rows

if TYPE_CHECKING:
    from semalign.index.catalogue import Catalogue

AMONG = "IN (SELECT value FROM json_each(?))"
COLUMNS = ", ".join(["subject", *Sighting._fields])


class Located(NamedTuple):
    """Where some subjects are.

    Attributes:
        rows: The row of each that is in the catalogue.
        away: The last sighting of each that belongs to the source, and has left it.
        former_sources: Where the source's pictures lay before, in sources that are now gone.
    """

    rows: dict[int, int]
    away: dict[int, Sighting]
    former_sources: set[str]


class Sightings:
    """The log's sightings, as one source reads and adds to them within a transaction."""

    def __init__(self, database: sqlite3.Connection, source: Path, catalogue: "Catalogue") -> None:
        self._database = database
        self._source = str(source)
        self._catalogue = catalogue
        self._holds = cache(lambda other: is_inside(Path(other), source))

    def locate(
        self, numbers: Collection[int], taken: Collection[int], is_complete: bool
    ) -> Located:
        """Find subjects among the rows that are not `taken`.

        A catalogue that is not complete proves no picture gone, so nothing is noted of it.
        """
        subjects = self._subjects(numbers)
        present = self._candidates(subjects.values(), taken)
        matching = Matching(subjects, present)
        if is_complete:
            self._follow_resaved(matching, present, taken)
            self._note_changes(subjects, matching, present)

        earlier = {seen.source for number in matching.rows for seen in subjects[number].sightings}
        former = {source for source in earlier if not exists(source)}
        away = {
            number: subject.latest
            for number, subject in matching.missing.items()
            if is_complete and self._is_awaited(subject, former) and matching.has_left(subject)
        }
        # The equals of a known picture become subjects, so that they are never taken for it, moved.
        contents = {key for subject in subjects.values() for key in subject.contents}
        equals = [
            row for row, seen in matching.free.items() if contents & {seen.digest, seen.pixels}
        ]
        return Located(matching.rows | self.new_subjects(equals), away, former)

    def new_subjects(self, rows: list[int]) -> dict[int, int]:
        """Make a subject of each row, and return the row of each."""
        made = dict(enumerate(rows, last_subject(self._database) + 1))
        seen = self._seen_at(rows)
        self._add({number: seen[row] for number, row in made.items()})
        return made

    def _subjects(self, numbers: Collection[int]) -> dict[int, Subject]:
        @cache
        def source_named(name: str) -> str:
            return self._source if is_same_path(name, self._source) else name

        wanted = [json.dumps(list(numbers))]
        sightings = defaultdict(list)
        query = f"SELECT {COLUMNS} FROM sightings WHERE subject {AMONG} ORDER BY rowid"
        for number, source, item_id, path, *content in self._database.execute(query, wanted):
            source = source_named(as_text(source))
            sightings[number].append(Sighting(source, as_text(item_id), as_text(path), *content))
        query = (
            f"SELECT DISTINCT subject FROM changes JOIN standing USING (step) WHERE subject {AMONG}"
        )
        edited = {number for (number,) in self._database.execute(query, wanted)}
        return {n: Subject(self._source, seen, n in edited) for n, seen in sightings.items()}

    def _candidates(
        self, subjects: Collection[Subject], taken: Collection[int]
    ) -> dict[int, Sighting]:
        """The free rows that share an id, a path or some content with a subject."""
        keys: set[str] = set()
        for subject in subjects:
            keys |= subject.contents
            keys |= {subject.own.path, subject.latest.path}
            if not subject.own.path or subject.own.source == self._source:
                keys.add(subject.own.id)
        rows = set(self._catalogue.rows_of(keys - {""}).tolist()) if keys else set()
        if any(not subject.own.path and subject.own.source == self._source for subject in subjects):
            # The catalogue has no digests of lone texts, whose ids may be row numbers.
            digests = self._catalogue.digests()
            texts = self._seen_at(r for r in self._catalogue.captioned().tolist() if not digests[r])
            rows |= {row for row, seen in texts.items() if seen.digest in keys}
        return self._seen_at(row for row in sorted(rows) if row not in taken)

    def _follow_resaved(
        self, matching: Matching, present: dict[int, Sighting], taken: Collection[int]
    ) -> None:
        """Follow a photograph that has just gone to the one new file with its tiny image."""
        gone = self._newly_gone(matching)
        if not gone:
            return
        hashes = self._catalogue.perceptual_hashes()
        used = {*taken, *matching.rows.values()}
        for number, subject in gone.items():
            last = subject.own
            alike = resaved_rows(last.perceptual_hash, hashes) if last.perceptual_hash else []
            free = self._seen_at(row for row in alike if row not in used)
            if len(free) != 1:
                continue
            [(row, seen)] = free.items()
            # A file that was there all along is a near copy, and not the picture saved anew.
            if seen.pixels and is_written_after(seen.path, last.time):
                present[row] = matching.free[row] = seen
                matching.give(number, row)
                used.add(row)

    def _note_changes(
        self, subjects: Mapping[int, Subject], matching: Matching, present: Mapping[int, Sighting]
    ) -> None:
        news = {}
        for number, row in matching.rows.items():
            seen = present[row]
            # Rows that are older than a move say nothing new.
            if _is_news(subjects[number], seen) and (not seen.path or exists(seen.path)):
                news[number] = seen
        for number, subject in self._newly_gone(matching).items():
            news[number] = subject.own._replace(is_away=True)
        self._add(news)

    def _newly_gone(self, matching: Matching) -> dict[int, Subject]:
        return {
            number: subject
            for number, subject in matching.missing.items()
            if subject.own.source == self._source
            and not subject.own.is_away
            and matching.has_left(subject)
        }

    def _is_awaited(self, subject: Subject, former_sources: set[str]) -> bool:
        """Whether it was last seen here, and has not turned up in another source."""
        latest = subject.latest
        if not subject.has_edits:
            return False
        if subject.own.source == self._source:
            return subject.own.path == latest.path or not subject.is_in_place
        return latest.source in former_sources or self._holds(latest.source)

    def _seen_at(self, rows: Iterable[int]) -> dict[int, Sighting]:
        rows = list(rows)
        items = self._catalogue.items(rows) if rows else []
        return {row: Sighting.of(item, self._source) for row, item in zip(rows, items, strict=True)}

    def _add(self, sightings: Mapping[int, Sighting]) -> None:
        header = self._catalogue.sources[0].folder / HEADER
        scanned = header.stat().st_mtime if exists(header) else 0
        for number, seen in sightings.items():
            names = map(as_bytes, (seen.source, seen.id, seen.path))
            self._database.execute(
                f"INSERT INTO sightings ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (number, *names, seen.digest, seen.perceptual_hash, seen.is_away, scanned),
            )


def last_subject(database: sqlite3.Connection) -> int:
    """The number of the log's newest subject, or 0."""
    return database.execute("SELECT coalesce(max(subject), 0) FROM sightings").fetchone()[0]


def _is_news(subject: Subject, seen: Sighting) -> bool:
    own = subject.own
    if own.is_away or (own.source, own.id, own.path) != (seen.source, seen.id, seen.path):
        return True
    contents = {(old.digest, old.perceptual_hash) for old in subject.sightings}
    return (seen.digest, seen.perceptual_hash) not in contents
