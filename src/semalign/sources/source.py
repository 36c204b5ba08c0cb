"""A source while it is being read, with an account of the files that were put to use."""

import logging
import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from semalign.sources.files import some
from semalign.sources.options import SourceOptions
from semalign.sources.side_files import SIDE_SUFFIXES
from semalign.sources.tree import Tree

log = logging.getLogger(__name__)

_PAPERS = re.compile(r"(credit|readme|licen[cs]e)(\.\w+)?|thumbs\.db|desktop\.ini", re.I)


@dataclass
class Source:
    """What every layout's reader is given.

    Attributes:
        is_forgiving: A table or side file that cannot be read costs its words, not its pictures.
        used: The files of `tree`, other than pictures, that a reader has understood.
        problems: The files that should have been read, and why each could not be.
        watched: The pictures and folders that the reading depends on, wherever they are.
    """

    path: Path
    options: SourceOptions
    is_forgiving: bool = False
    used: set[str] = field(default_factory=set)
    problems: list[tuple[str, str]] = field(default_factory=list)
    watched: list[str] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.path)

    def unused(self) -> list[str]:
        names = (name for name in self.tree.others if name not in self.used)
        return [name for name in names if not _PAPERS.fullmatch(posixpath.basename(name))]

    def report_unused(self) -> None:
        """Count and name all that the reading of a folder has passed over."""
        texts = [name for name in self.unused() if name.lower().endswith(SIDE_SUFFIXES)]
        rest = [name for name in self.unused() if not name.lower().endswith(SIDE_SUFFIXES)]
        for what, count, names in (
            ("text files that are no picture's caption", len(texts), texts),
            ("files of other types", kinds(rest), rest),
            ("folders", len(self.tree.passed_over), self.tree.passed_over),
        ):
            if names:
                log.warning("%s: %s are passed over (%s): %s", self.path, what, count, some(names))


def kinds(names: list[str]) -> str:
    """How many of the files have each suffix."""
    counts = Counter(posixpath.splitext(name)[1].lower() or "without a suffix" for name in names)
    return some([f"{count:,} {suffix}" for suffix, count in counts.most_common()], 12)
