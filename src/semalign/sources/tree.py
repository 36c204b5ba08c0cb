"""The user's own files in a folder, at any depth."""

import os
import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif"),
    *(".heic", ".heif", ".hif"),
)
_HIDDEN = (".", "~$", "__MACOSX", "@eaDir", "@__thumb", "System Volume", "lost+found")
_BINS = re.compile(
    r"(?i:[#@$_]recycled?([. _]?bin)?|recycle[ ._]?bin|[#@~](recently-)?snapshots?|[#@$_]trash(es)?"
    r"|(recently )?deleted( items| photos| files)?|network trash folder|trashbox|.*\.lrdata)"
    r"|RECYCLE[RD]"
)


class Tree:
    """The paths from `root` of its files, in the order of a walk through sorted folders."""

    def __init__(self, root: Path, limit: int | None = None) -> None:
        self.root, self._limit = root, limit
        self.passed_over: list[str] = []

    @cached_property
    def files(self) -> list[str]:
        folders = walk(self.root, self.passed_over)
        paths = (prefix + file.name for prefix, files in folders for file in files)
        return sorted(islice(paths, self._limit), key=lambda path: path.replace("/", "\0"))

    @cached_property
    def pictures(self) -> list[str]:
        return [path for path in self.files if is_picture(path)]

    @cached_property
    def others(self) -> list[str]:
        return [path for path in self.files if not is_picture(path)]


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES)


def walk(root: Path, passed_over: list[str]) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
    """Each folder's path from `root`, as a prefix, and its files. The others are noted.

    Links are followed last, and never up or to a folder that was seen, so each is listed once.
    """
    seen = {str(parent) for parent in root.resolve().parents}
    folders = deque([("", str(root))])
    while folders:
        prefix, folder = folders.pop()
        if (real := os.path.realpath(folder)) in seen:
            passed_over.append(f"{prefix} (a link back into the source)")
            continue
        seen.add(real)
        try:
            children = sorted(os.scandir(folder), key=lambda child: child.name)
        except OSError as error:
            if not prefix:
                raise
            passed_over.append(f"{prefix} ({error.strerror})")
            continue
        files = []
        for child in (child for child in children if not child.name.startswith(_HIDDEN)):
            if not (os.path.isdir(child) if child.is_symlink() else child.is_dir()):  # noqa: PTH112
                files.append(child)
            elif _is_bin(child.name, children):
                passed_over.append(f"{prefix}{child.name}/ (deleted files or copies)")
            else:
                queue = folders.appendleft if child.is_symlink() else folders.append
                queue((f"{prefix}{child.name}/", child.path))
        yield prefix, files


def _is_bin(name: str, siblings: list[os.DirEntry[str]]) -> bool:
    """Google Photos' `Trash` is known by the years beside it: elsewhere it is a class of waste."""
    if name in ("Trash", "Bin"):
        return any(sibling.name.startswith("Photos from ") for sibling in siblings)
    return bool(_BINS.fullmatch(name))
