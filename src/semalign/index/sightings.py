"""Finding the edit log's subjects among a source's items, and noting where they were seen.

Sightings are only added, so no reading can take from the log what it knew of a picture.
"""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from semalign.core.paths import exists, is_inside, is_same_path
from semalign.index.edit_log import as_bytes, as_text
from semalign.index.header import HEADER
from semalign.index.identity import Matching
from semalign.index.subject import Sighting, Subject
from semalign.media.perceptual_hash import resaved_rows

if TYPE_CHECKING:
    from semalign.index.catalogue import Catalogue

AMONG = "IN (SELECT value FROM json_each(?))"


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
        matching = Matching(subjects, self._candidates(subjects.values(), taken))
        if is_complete:
            self._follow_renamed(matching, taken)
            self._note_changes(subjects, matching)

        former = _former_sources(subjects, matching)
        away = {
            number: subject.latest
            for number, subject in matching.missing.items()
            if is_complete and self._is_awaited(subject, former) and matching.has_left(subject)
        }
        # What has a subject's content or name, and is not it, must never be taken for it later.
        look_alikes = self.new_subjects(matching.free, {*taken, *matching.rows.values()})
        return Located(matching.rows | look_alikes, away, former)

    def new_subjects(self, rows: Collection[int], taken: Collection[int]) -> dict[int, int]:
        """Make a subject of each row, and return the row of each.

        Their equals that are not `taken` get one too, or they could later pass for these, moved.
        """
        wanted = self._seen_at(rows).values()
        contents = {seen.digest for seen in wanted} | {seen.pixels for seen in wanted}
        equals = [row for row in self._catalogue.rows_of(contents).tolist() if row not in taken]
        seen = self._seen_at(sorted({*rows, *equals}))
        made = dict(enumerate(seen, last_subject(self._database) + 1))
        self._add({number: seen[row] for number, row in made.items()})
        return made

    def _subjects(self, numbers: Collection[int]) -> dict[int, Subject]:
        @cache
        def source_named(name: str) -> str:
            return self._source if is_same_path(name, self._source) else name

        wanted = [json.dumps(list(numbers))]
        sightings = defaultdict(list)
        query = f"SELECT * FROM sightings WHERE subject {AMONG} ORDER BY rowid"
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
            keys.update(subject.contents, [subject.own.path, subject.latest.path])
            if not subject.own.path or not subject.is_foreign:
                keys.add(subject.own.id)
        rows = set(self._catalogue.rows_of(keys).tolist())
        if any(not subject.own.path and not subject.is_foreign for subject in subjects):
            # The catalogue has no digests of lone texts, whose ids may be row numbers.
            digests = self._catalogue.digests()
            texts = self._seen_at(r for r in self._catalogue.captioned().tolist() if not digests[r])
            rows |= {row for row, seen in texts.items() if seen.digest in keys}
        return self._seen_at(row for row in sorted(rows) if row not in taken)

    def _follow_renamed(self, matching: Matching, taken: Collection[int]) -> None:
        """Search the whole catalogue for the tiny image of each picture that has just gone."""
        gone = {
            number: subject.own.perceptual_hash
            for number, subject in self._newly_gone(matching).items()
            if subject.own.perceptual_hash
        }
        if not gone:
            return
        hashes = self._catalogue.perceptual_hashes()
        used = {*taken, *matching.rows.values()}
        for number, alike in zip(gone, resaved_rows(gone.values(), hashes), strict=True):
            rows = alike - used
            if len(rows) == 1:
                [(row, seen)] = self._seen_at(rows).items()
                matching.pair_renamed(number, row, seen)
                used.add(row)

    def _note_changes(self, subjects: Mapping[int, Subject], matching: Matching) -> None:
        news = {}
        for number, row in matching.rows.items():
            seen = matching.present[row]
            subject = subjects[number]
            # A row that is older than a move is news only to a log of format 1, which has no hash.
            if _is_news(subject, seen) and (exists(seen.path) or not subject.hashes):
                news[number] = seen
        for number, subject in self._newly_gone(matching).items():
            news[number] = subject.own._replace(is_away=True)
        self._add(news)

    def _newly_gone(self, matching: Matching) -> dict[int, Subject]:
        return {
            number: subject
            for number, subject in matching.missing.items()
            if not subject.is_foreign and not subject.own.is_away and matching.has_left(subject)
        }

    def _is_awaited(self, subject: Subject, former_sources: set[str]) -> bool:
        """Whether it was last seen here, and has not turned up in another source."""
        if not subject.has_edits:
            return False
        if not subject.is_foreign:
            return not subject.is_in_another_source
        return subject.latest.source in former_sources or self._holds(subject.latest.source)

    def _seen_at(self, rows: Iterable[int]) -> dict[int, Sighting]:
        rows = list(rows)
        items = self._catalogue.items(rows)
        return {row: Sighting.of(item, self._source) for row, item in zip(rows, items, strict=True)}

    def _add(self, sightings: Mapping[int, Sighting]) -> None:
        header = self._catalogue.sources[0].folder / HEADER
        scanned = header.stat().st_mtime if exists(header) else 0
        for number, seen in sightings.items():
            names = map(as_bytes, (seen.source, seen.id, seen.path))
            content = (seen.digest, seen.perceptual_hash, seen.is_away)
            self._database.execute(
                "INSERT INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (number, *names, *content, scanned, *_size_and_time(seen.path)),
            )


def last_subject(database: sqlite3.Connection) -> int:
    """The number of the log's newest subject, or 0."""
    return database.execute("SELECT coalesce(max(subject), 0) FROM sightings").fetchone()[0]


def _former_sources(subjects: Mapping[int, Subject], matching: Matching) -> set[str]:
    """The sources that are gone, and of whose subjects at least half are here.

    A few shared pictures do not make this source the heir of a disk that is only unplugged.
    """
    balance: Counter[str] = Counter()
    for number, subject in subjects.items():
        for source in {seen.source for seen in subject.sightings}:
            balance[source] += 1 if number in matching.rows else -1
    return {source for source in balance if balance[source] >= 0 and not exists(source)}


def _size_and_time(path: str) -> tuple[int, float]:
    if not exists(path):
        return 0, 0
    status = Path(path).stat()
    return status.st_size, status.st_mtime


def _is_news(subject: Subject, seen: Sighting) -> bool:
    own = subject.own
    if own.is_away or (own.source, own.id, own.path) != (seen.source, seen.id, seen.path):
        return True
    contents = {(old.digest, old.perceptual_hash) for old in subject.sightings}
    return (seen.digest, seen.perceptual_hash) not in contents
