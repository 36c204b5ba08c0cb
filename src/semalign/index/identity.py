"""Knowing an edited picture again after it has been renamed, moved, retagged or retouched.

Content decides: the file's digest, then its pixels. Paths only choose among files of equal content.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple, Self

from semalign.core.paths import exists, folded, is_inside, is_same_path
from semalign.index.header import HEADER
from semalign.media.perceptual_hash import is_resaved, is_retouched, pixel_digest
from semalign.sources.items import Item


class Sighting(NamedTuple):
    """Where an item was seen, and what it held. A lone text has no path.

    Attributes:
        is_away: The item was looked for there, and was gone.
        time: When the index that showed this was written.
    """

    source: str
    id: str
    path: str
    digest: str
    perceptual_hash: bytes = b""
    is_away: bool = False
    time: float = 0

    @classmethod
    def of(cls, item: Item, source: str) -> Self:
        """The sighting of an item as its source gives it, without edits."""
        digest = item.digest or hashlib.sha256(item.text.encode(errors="replace")).hexdigest()
        return cls(source, item.id, item.path, digest, item.perceptual_hash)

    @property
    def pixels(self) -> str:
        """The checksum of its pixels, or ""."""
        return pixel_digest(self.perceptual_hash)


@dataclass
class Subject:
    """All that the log knows of one picture, as a source sees it. Sightings are oldest first."""

    source: str
    sightings: list[Sighting]
    has_edits: bool

    @cached_property
    def latest(self) -> Sighting:
        """Where any source last saw it."""
        return next(seen for seen in reversed(self.sightings) if not seen.is_away)

    @cached_property
    def own(self) -> Sighting:
        """This source's last word on it; or `latest`, if this source has never seen it."""
        here = (seen for seen in reversed(self.sightings) if seen.source == self.source)
        return next(here, self.latest)

    @cached_property
    def contents(self) -> set[str]:
        """Every digest and every checksum of pixels that it has had."""
        return {key for seen in self.sightings for key in (seen.digest, seen.pixels) if key}

    def looks_like(self, perceptual_hash: bytes, test: Callable[[bytes, bytes], bool]) -> bool:
        """Whether one of its hashes and this one pass the test."""
        hashes = {seen.perceptual_hash for seen in self.sightings if seen.perceptual_hash}
        return bool(pixel_digest(perceptual_hash)) and any(test(h, perceptual_hash) for h in hashes)

    @cached_property
    def is_in_place(self) -> bool:
        """Whether the file at its latest path still holds it."""
        if not exists(self.latest.path):
            return False
        from semalign.media.reading import read_file

        facts = read_file(self.latest.path, needs_frames=lambda _: False).facts
        if self.contents & {facts.digest, pixel_digest(facts.perceptual_hash)}:
            return True
        return self.looks_like(facts.perceptual_hash, is_resaved)

    @cached_property
    def is_shared(self) -> bool:
        """Whether it was edited in this source, in one around or inside it, or in one now gone."""
        here = Path(self.source)
        for other in {Path(seen.source) for seen in self.sightings}:
            is_nested = is_inside(other, here) or is_inside(here, other)
            # An index of format 1 does not know its source, and stood in for it.
            if is_nested or not exists(other) or exists(other / HEADER):
                return True
        return False


Place = Callable[[Sighting], Hashable]
"""What an old sighting and a new one must have in common, besides their content."""
Test = Callable[[Subject, Sighting], bool]
Candidates = Mapping[tuple[Hashable, str], list[int]]


class Matching:
    """Pairs subjects with a source's rows, one to one, by the surest evidence first.

    Attributes:
        rows: The row of each subject that was found.
        missing, free: The subjects and the rows that are left over.
    """

    def __init__(self, subjects: Mapping[int, Subject], present: Mapping[int, Sighting]) -> None:
        self.rows: dict[int, int] = {}
        self.missing = dict(subjects)
        self.free = dict(present)
        self._present_paths = {seen.path for seen in present.values()}
        self._paired_contents: set[str] = set()
        clues = {
            key for seen in present.values() for key in (seen.digest, seen.pixels, _address(seen))
        }
        related = {
            number: subject
            for number, subject in subjects.items()
            if clues & {*subject.contents, _address(subject.own), _address(subject.latest)}
        }
        for turn in range(3):
            self._sought = {n: s for n, s in related.items() if self._turn_of(s) == turn}
            self._pair_by_content()
        # Changed under its name, and to be found nowhere else.
        self._sought = {n: s for n, s in related.items() if n in self.missing}
        self._pair(_address, _retouched)

    def give(self, number: int, row: int) -> None:
        """Pair a missing subject with a free row."""
        self.rows[number] = row
        self._sought.pop(number, None)
        self._paired_contents |= self.missing.pop(number).contents
        del self.free[row]

    def has_left(self, subject: Subject) -> bool:
        """Whether a missing subject's file is gone or replaced, rather than not indexed."""
        path = subject.own.path
        return path in self._present_paths or not exists(path)

    def _turn_of(self, subject: Subject) -> int:
        """Those that were here choose first, then those that were away, then other sources'."""
        if subject.own.source == subject.source:
            return 1 if subject.own.is_away else 0
        return 0 if subject.latest.path in self._present_paths else 2

    def _pair_by_content(self) -> None:
        # Untouched. A link and its target may have one path, so the id counts first.
        self._pair(_id_and_address, _same_file, edited_first=True)
        self._pair(_address, _same_file, edited_first=True)
        # Written again under its name. This beats a backup that still has the old digest.
        self._pair(_address, _same_pixels)
        self._pair(_address, _resaved)
        # Moved or renamed. Among equal files, the one whose path ends most alike.
        depth = max((seen.path.count(os.sep) for seen in self.free.values()), default=0)
        endings = [_ending(length) for length in range(depth, 0, -1)]
        for place in [*endings, _folder_name, _anywhere]:
            self._pair(place, _same_file)
            self._pair(place, _same_pixels)

    def _pair(self, place: Place, test: Test, edited_first: bool = False) -> None:
        if not self._sought or not self.free:
            return
        candidates = self._candidates(place, test)
        for number in self._in_order(edited_first):
            row = self._first_match(self.missing[number], candidates, place, test)
            if row is not None:
                self.give(number, row)

    def _first_match(
        self, subject: Subject, candidates: Candidates, place: Place, test: Test
    ) -> int | None:
        contents = sorted(subject.contents) if test in EXACT_TESTS else [""]
        is_by_address = place in (_address, _id_and_address)
        for old, content in product((subject.latest, subject.own), contents):
            for row in candidates.get((place(old), content), ()):
                seen = self.free.get(row)
                if seen is None or (is_by_address and not is_same_path(old.path, seen.path)):
                    continue
                if test(subject, seen) and self._may_be(subject, seen):
                    return row
        return None

    def _candidates(self, place: Place, test: Test) -> Candidates:
        """The free rows by place and content. One whose digest is known goes by that alone."""
        known = set()
        if test is not _same_file:
            known = {key for subject in self.missing.values() for key in subject.contents}
        candidates = defaultdict(list)
        for row, seen in self.free.items():
            if seen.digest not in known:
                content = EXACT_TESTS[test](seen) if test in EXACT_TESTS else ""
                candidates[place(seen), content].append(row)
        return candidates

    def _in_order(self, edited_first: bool) -> list[int]:
        """If one of two equal files is left and paths do not say which, it gets no edits."""

        def rank(number: int) -> tuple[bool, bool, bool]:
            subject = self.missing[number]
            is_foreign = subject.own.source != subject.source
            return subject.own.is_away, is_foreign, subject.has_edits != edited_first

        return sorted(self._sought, key=rank)

    def _may_be(self, subject: Subject, seen: Sighting) -> bool:
        """False for a mere copy: the subject is still where it was, outside these rows."""
        own = subject.own
        if own.source == seen.source and own.path == seen.path and not own.is_away:
            return True
        if not seen.path or is_same_path(subject.latest.path, seen.path):
            return subject.is_shared
        has_equal = not subject.contents.isdisjoint(self._paired_contents)
        if own.is_away and has_equal and is_written_after(seen.path, own.time):
            return False  # A new copy of its equal, rather than itself come back.
        was_there = any(old.path == seen.path for old in subject.sightings)
        if was_there and not exists(seen.path):
            return True  # These rows are older than the move.
        return subject.latest.path in self._present_paths or not subject.is_in_place


def is_written_after(path: str, moment: float) -> bool:
    """Whether a file's content is newer than a moment. Moving a file does not make it so."""
    try:
        return Path(path).stat().st_mtime > moment
    except OSError:
        return False


def _address(seen: Sighting) -> Hashable:
    """A manifest's ids may be row numbers, so a picture goes by its path."""
    return folded(seen.path) or ("text", seen.id)


def _id_and_address(seen: Sighting) -> Hashable:
    return seen.id, _address(seen)


def _ending(length: int) -> Place:
    return lambda seen: tuple(seen.path.split(os.sep)[-length:])  # noqa: PTH206


def _folder_name(seen: Sighting) -> Hashable:
    return Path(seen.path).parent.name


def _anywhere(_: Sighting) -> Hashable:
    return None


def _same_file(subject: Subject, seen: Sighting) -> bool:
    return seen.digest in subject.contents


def _same_pixels(subject: Subject, seen: Sighting) -> bool:
    return seen.pixels in subject.contents


def _resaved(subject: Subject, seen: Sighting) -> bool:
    return subject.looks_like(seen.perceptual_hash, is_resaved)


def _retouched(subject: Subject, seen: Sighting) -> bool:
    """An older file is a look-alike that took the name, such as the next shot of a burst."""
    is_new = is_written_after(seen.path, subject.own.time)
    return is_new and subject.looks_like(seen.perceptual_hash, is_retouched)


EXACT_TESTS: dict[Test, Callable[[Sighting], str]] = {
    _same_file: lambda seen: seen.digest,
    _same_pixels: lambda seen: seen.pixels,
}
