"""The state of one reading of a source: its options, its files, and what the user is to be told."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from semalign.sources.items import Problem
from semalign.sources.options import SourceOptions
from semalign.sources.text import first_few
from semalign.sources.tree import FileTree, suffix_of

SIDE_SUFFIXES = (".txt", ".caption", ".json", ".xmp")
"""The suffixes of side files, in the order in which their captions count."""

_UNREMARKABLE = re.compile(r"(credit|readme|licen[cs]e)(\.\w+)?|thumbs\.db|desktop\.ini", re.I)


@dataclass
class SourceContext:
    """What every layout's reader is given, and adds to.

    Attributes:
        path: The source, a folder or a file.
        is_forgiving: A table or side file that cannot be read costs its words, not its pictures.
        decided: What this scan or an earlier one settled. It becomes `Collection.decided`.
        is_library: It is a whole folder that is read for search, so a table only adds to it.
        notes: What the user should know, though nothing is wrong enough to stop for.
        problems: The files that should have been read, and why each could not be.
        used: The files of `tree`, other than media, that a reader has dealt with.
        watched: What the reading depends on that a walk through the source does not reach.
    """

    path: Path
    options: SourceOptions
    is_forgiving: bool = False
    decided: dict[str, Any] = field(default_factory=dict)
    is_library: bool = False
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    watched: list[str] = field(default_factory=list)

    @cached_property
    def folder(self) -> Path:
        """The source, or the folder that it lies in if it is a file."""
        return self.path if self.path.is_dir() else self.path.parent

    @cached_property
    def tree(self) -> FileTree:
        """The files of a source that is a folder."""
        return FileTree(self.path)

    def note_all(self, what: str, names: Sequence[str]) -> None:
        """Count some files or rows and name the first, if there are any."""
        if names:
            self.notes.append(f"{self.path}: {what} ({len(names):,}): {first_few(names)}")

    def unused(self) -> list[str]:
        """The files that no reader has dealt with."""
        names = [name for name in self.tree.others if name not in self.used]
        return [name for name in names if not _UNREMARKABLE.fullmatch(posixpath.basename(name))]

    def note_passed_over(self) -> None:
        """Count and name all that the reading of a folder has passed over, or followed out."""
        unused = self.unused()
        texts = [name for name in unused if suffix_of(name) in SIDE_SUFFIXES]
        self.note_all("text files that are no picture's caption are passed over", texts)
        others = [name for name in unused if suffix_of(name) not in SIDE_SUFFIXES]
        if others:
            self.notes.append(
                f"{self.path}: files of other types are passed over "
                f"({count_suffixes(others)}): {first_few(others)}"
            )
        self.note_all("folders are passed over", self.tree.passed_over)
        self.note_all("links lead out of the source", self.tree.links_out)


def count_suffixes(names: list[str]) -> str:
    """How many of the files have each suffix, for a message."""
    counts = Counter(suffix_of(name) or "without a suffix" for name in names)
    return first_few([f"{count:,} {suffix}" for suffix, count in counts.most_common()], 12)
