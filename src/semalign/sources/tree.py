"""The user's own files in a folder, at any depth."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from posixpath import splitext

from semalign.media.formats import MEDIA_SUFFIXES
from semalign.sources.text import normalised

APPLE_LIBRARIES = (".photoslibrary", ".photolibrary", ".migratedphotolibrary", ".aplibrary")

_APPLE_ORIGINALS = ("originals", "masters")
_SYSTEM_PREFIXES = (".", "~$", "__MACOSX", "@eaDir", "@__thumb", "System Volume", "lost+found")
_BINS_AND_CACHES = re.compile(
    r"(?i:[#@$_]recycled?([. _]?bin)?|recycle[ ._]?bin|[#@~](recently-)?snapshots?|[#@$_]trash(es)?"
    r"|(recently )?deleted( items| photos| files)?|network trash folder|trashbox|.*\.lrdata)"
    r"|RECYCLE[RD]"
)


def suffix_of(name: str) -> str:
    """A file's suffix in lower case, with its dot."""
    return splitext(name)[1].lower()


def is_media(name: str) -> bool:
    """Whether the suffix is that of a picture, a RAW file or a video."""
    return suffix_of(name) in MEDIA_SUFFIXES


def real_path(path: str | Path) -> Path:
    """A path with all links followed. Unlike `Path.resolve`, it does not raise on a loop."""
    return Path(os.path.realpath(path))


def resolves_inside(path: str | Path, folder: str | Path) -> bool:
    """Whether a path lies in a folder, once all links are followed."""
    return real_path(path).is_relative_to(real_path(folder))


class FileTree:
    """The files below `root`, each named by its path from there, with slashes.

    Args:
        limit: The most files to list.

    Attributes:
        passed_over: The folders that the walk did not enter, each with the reason.
        links_out: The links that the walk followed out of `root`.
    """

    def __init__(self, root: Path, limit: int | None = None) -> None:
        self.root = root
        self.passed_over: list[str] = []
        self.links_out: list[str] = []
        self._limit = limit

    @cached_property
    def files(self) -> list[str]:
        """All of them, in the order of a walk through sorted folders."""
        names = (name for name, _ in islice(self.walk(), self._limit))
        return sorted(names, key=lambda name: name.replace("/", "\0"))

    @cached_property
    def media(self) -> list[str]:
        """The pictures, RAW files and videos."""
        return [name for name in self.files if is_media(name)]

    @cached_property
    def others(self) -> list[str]:
        """The files of all other types."""
        return [name for name in self.files if not is_media(name)]

    def media_named(self, name: str) -> list[str]:
        """The media with this path, or with it and a suffix. An exact spelling goes first."""
        return self._by_exact_name.get(name) or self._by_normalised_name.get(normalised(name), [])

    @cached_property
    def _by_exact_name(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for name in self.media:
            files[name].append(name)
            files[splitext(name)[0]].append(name)
        return files

    @cached_property
    def _by_normalised_name(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = defaultdict(list)
        for name, namesakes in self._by_exact_name.items():
            files[normalised(name)] += namesakes
        return files

    def walk(self) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Each file's name and directory entry.

        Links are followed last, and never upwards or to a folder that was seen, so that each
        folder is listed once, and under its own name if it can be.
        """
        seen = {str(parent) for parent in self.root.resolve().parents}
        folders = deque([("", str(self.root))])
        while folders:
            prefix, folder = folders.pop()
            real_folder = os.path.realpath(folder)
            if real_folder in seen:
                self.passed_over.append(f"{prefix} (a link back into the source)")
                continue
            seen.add(real_folder)
            for child in self._children(prefix, real_folder):
                name = prefix + child.name
                is_link = child.is_symlink()
                if is_link and not resolves_inside(child.path, self.root):
                    self.links_out.append(name)
                # A link may be a loop, on which only `isdir` does not raise.
                is_folder = os.path.isdir(child) if is_link else child.is_dir()  # noqa: PTH112
                if not is_folder:
                    yield name, child
                elif _BINS_AND_CACHES.fullmatch(child.name):
                    self.passed_over.append(f"{name}/ (deleted files or copies)")
                elif is_link:
                    folders.appendleft((f"{name}/", child.path))
                else:
                    folders.append((f"{name}/", child.path))

    def _children(self, prefix: str, folder: str) -> list[os.DirEntry[str]]:
        try:
            children = sorted(os.scandir(folder), key=lambda child: child.name)
        except OSError as error:
            if not prefix:
                raise
            self.passed_over.append(f"{prefix} ({error.strerror})")
            return []
        if folder.lower().endswith(APPLE_LIBRARIES):  # The rest are previews and databases.
            return [child for child in children if child.name.lower() in _APPLE_ORIGINALS]
        return [child for child in children if not child.name.startswith(_SYSTEM_PREFIXES)]
