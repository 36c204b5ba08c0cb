"""Knowing an edited picture again after it has been renamed, moved, retagged or retouched.

Content decides, and paths only choose among equals. A picture is the first of these that exists:

1. The file at its old path, with its digest or its pixels.
2. That file, if it is the picture saved again, or retouched while a backup was kept.
3. Any file with its digest or its pixels. Of several, the one whose path ends most alike.
4. The file at its old path, if that is the picture retouched.
5. The one new file anywhere that is the picture saved again.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from itertools import product
from pathlib import Path

from semalign.core.paths import exists, folded, is_same_path
from semalign.index.subject import Sighting, Subject
from semalign.media.perceptual_hash import is_resaved, is_retouched, is_turned

SIMILAR_SIZE = 0.1
"""Two pages that one program wrote from one form differ in bytes by less than this share."""


class Matching:
    """Pairs subjects with a source's rows, one to one, by rules 1 to 4.

    Attributes:
        present: The rows that may be a subject's, and what they hold.
        rows: The row of each subject that was found.
        missing, free: The subjects and the rows that are left over.
    """

    def __init__(self, subjects: Mapping[int, Subject], present: Mapping[int, Sighting]) -> None:
        self.present = dict(present)
        self.rows: dict[int, int] = {}
        self.missing = dict(subjects)
        self.free = dict(present)
        self._found_contents: set[str] = set()
        self._present_paths = {seen.path for seen in present.values()}
        self._rows_by_clue: dict[Hashable, list[int]] = defaultdict(list)
        for row, seen in present.items():
            for clue in (seen.digest, seen.pixels, _address(seen)):
                self._rows_by_clue[clue].append(row)

        turns = self._turns()
        for numbers in turns:
            edited_first = sorted(numbers, key=lambda number: not subjects[number].has_edits)
            self._pair_in_place(edited_first, _is_untouched)
            self._pair_in_place(edited_first, _has_same_content)
            self._pair_in_place(numbers, self._is_saved_again_or_backed_up)
            self._pair_moved(numbers)
        for numbers in turns:
            self._pair_in_place(numbers, _is_retouched)

    def pair_renamed(self, number: int, row: int, seen: Sighting) -> None:
        """Rule 5, given the only row that has the subject's tiny image and no subject."""
        subject = self.missing[number]
        # A file that was there all along is a near copy, and not the picture saved again.
        if _modified(seen.path) > subject.latest.time and _is_saved_again(subject, seen):
            self.present[row] = seen
            self._pair(number, row)

    def has_left(self, subject: Subject) -> bool:
        """Whether a missing subject's old path is empty or in use, rather than not indexed."""
        path = subject.own.path
        return path in self._present_paths or not exists(path)

    def _turns(self) -> list[list[int]]:
        """Those that were here choose first, then those that were away, then other sources'.

        Within a turn the unedited come first. So if one of two equal files is left, and paths do
        not say which, it gets no edits.
        """
        here = []
        away = []
        elsewhere = []
        for number, subject in self.missing.items():
            clues = [*subject.contents, _address(subject.own), _address(subject.latest)]
            if not any(clue in self._rows_by_clue for clue in clues):
                continue
            if subject.is_foreign and subject.latest.path not in self._present_paths:
                elsewhere.append(number)
            elif subject.own.is_away:
                away.append(number)
            else:
                here.append(number)

        def rank(number: int) -> tuple[bool, bool]:
            return self.missing[number].is_foreign, self.missing[number].has_edits

        return [sorted(numbers, key=rank) for numbers in (here, away, elsewhere) if numbers]

    def _pair_in_place(self, numbers: list[int], test: Callable[[Subject, Sighting], bool]) -> None:
        """Give each subject the file at its old path, if that passes the test."""
        wanted = self._wanted_contents()
        for number in self._still_missing(numbers):
            subject = self.missing[number]
            rows = []
            for row, seen in self._at_old_path(subject).items():
                is_anothers = seen.digest in wanted and seen.digest not in subject.contents
                if not is_anothers and test(subject, seen):
                    rows.append(row)
            self._pair_with_first(number, rows)

    def _pair_moved(self, numbers: list[int]) -> None:
        """Rule 3. Paths must agree in many last parts, then in fewer, and at last in nothing."""
        depth = max((seen.path.count(os.sep) for seen in self.free.values()), default=0)
        endings = [partial(_last_parts, count=count) for count in range(depth, 0, -1)]
        parts: list[Callable[[str], str]] = [*endings, _folder_name, _nothing]
        for part_of in parts:
            numbers = self._still_missing(numbers)
            if not numbers or not self.free:
                return
            wanted = self._wanted_contents()
            rows_by_key = defaultdict(list)
            for row, seen in self.free.items():
                content = seen.digest if seen.digest in wanted else seen.pixels
                rows_by_key[content, part_of(seen.path)].append(row)
            for number in numbers:
                subject = self.missing[number]
                old_parts = [part_of(subject.latest.path), part_of(subject.own.path)]
                keys = product(subject.contents, old_parts)
                self._pair_with_first(number, (row for key in keys for row in rows_by_key[key]))

    def _pair_with_first(self, number: int, rows: Iterable[int]) -> None:
        for row in rows:
            if row in self.free and not self._is_mere_copy(self.missing[number], self.free[row]):
                self._pair(number, row)
                return

    def _pair(self, number: int, row: int) -> None:
        self.rows[number] = row
        self._found_contents.update(self.missing.pop(number).contents)
        self.free.pop(row, None)

    def _still_missing(self, numbers: list[int]) -> list[int]:
        return [number for number in numbers if number in self.missing]

    def _wanted_contents(self) -> set[str]:
        """A file whose digest is among these goes to a subject that had it, and to no other."""
        return {content for subject in self.missing.values() for content in subject.contents}

    def _at_old_path(self, subject: Subject) -> dict[int, Sighting]:
        return {
            row: self.free[row]
            for old in (subject.latest, subject.own)
            for row in self._rows_by_clue.get(_address(old), ())
            if row in self.free and is_same_path(old.path, self.free[row].path)
        }

    def _is_saved_again_or_backed_up(self, subject: Subject, seen: Sighting) -> bool:
        """Rule 2. A backup has the old digest under a longer name, such as "x_original.jpg"."""
        if _is_saved_again(subject, seen):
            return True
        path = Path(seen.path)
        rows = self._rows_by_clue.get(subject.latest.digest, ())
        names = [Path(self.free[row].path).name for row in rows if row in self.free]
        has_backup = any(path.stem in name and name != path.name for name in names)
        return has_backup and _is_retouched(subject, seen)

    def _is_mere_copy(self, subject: Subject, seen: Sighting) -> bool:
        """Whether a file has the subject's content, and yet is not the subject."""
        own = subject.own
        if not subject.is_foreign and not own.is_away and self.has_left(subject):
            return False
        if not seen.path or is_same_path(subject.latest.path, seen.path):
            return not subject.is_shared  # Two unrelated manifests may list one file.
        has_equal_here = not self._found_contents.isdisjoint(subject.contents)
        if own.is_away and has_equal_here and _modified(seen.path) > own.time:
            return True  # It was copied from that equal after the subject had left.
        for old in subject.sightings:
            if old.path == seen.path and not exists(seen.path):
                return False  # The index is older than the subject's move.
            if old.id == seen.id != subject.latest.id and not exists(old.source):
                return False  # Its disk is back at another mount point.
        return subject.latest.path not in self._present_paths and subject.is_in_place


def _is_untouched(subject: Subject, seen: Sighting) -> bool:
    """A link and its target may have one path, and then only their ids tell them apart."""
    return seen.digest in subject.contents and seen.id in (subject.own.id, subject.latest.id)


def _has_same_content(subject: Subject, seen: Sighting) -> bool:
    return seen.digest in subject.contents or seen.pixels in subject.contents


def _is_saved_again(subject: Subject, seen: Sighting) -> bool:
    is_alike = any(is_resaved(old, seen.perceptual_hash) for old in subject.hashes)
    return is_alike and not _may_be_another_page(subject.latest, seen)


def _is_retouched(subject: Subject, seen: Sighting) -> bool:
    """An editor gives a file a new time of modification, or keeps the old one exactly.

    A file of any other time is a look-alike that took the name, such as the next shot of a burst.
    """
    modified = _modified(seen.path)
    is_rewritten = modified > subject.latest.time or modified == subject.latest.modified
    is_alike = any(is_retouched(old, seen.perceptual_hash) for old in subject.hashes)
    return is_rewritten and is_alike and not _may_be_another_page(subject.latest, seen)


def _may_be_another_page(old: Sighting, new: Sighting) -> bool:
    """No hash shows a changed digit, so a page must show why its pixels differ.

    It does so by being turned, or by a size that tells of other compression or other dimensions.
    """
    from semalign.media.comparison import is_page

    if old.perceptual_hash and is_turned(old.perceptual_hash, new.perceptual_hash):
        return False
    if old.size and exists(new.path):
        growth = Path(new.path).stat().st_size / old.size - 1
        if abs(growth) > SIMILAR_SIZE:
            return False
    return is_page(new.path)


def _modified(path: str) -> float:
    """When a file's content was written, which a move does not change; -1 if it is gone."""
    try:
        return Path(path).stat().st_mtime
    except OSError:
        return -1


def _address(seen: Sighting) -> Hashable:
    """A manifest's ids may be row numbers, so only a lone text goes by its id."""
    return folded(seen.path) or ("text", seen.id)


def _last_parts(path: str, count: int) -> str:
    return "/".join(path.split(os.sep)[-count:])  # noqa: PTH206


def _folder_name(path: str) -> str:
    return Path(path).parent.name


def _nothing(_: str) -> str:
    return ""
