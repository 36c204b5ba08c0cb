"""Comparing paths as the file system does, which on macOS ignores case and Unicode form."""

import os
import unicodedata
from pathlib import Path


def exists(path: str | Path) -> bool:
    """Unlike `Path.exists`, this is False for "", and where a closed folder hides the answer."""
    return os.path.exists(path)  # noqa: PTH110


def is_same_path(one: str | Path, other: str | Path) -> bool:
    """Whether two paths name one entry: through links, or in another case or Unicode form."""
    if one == other:
        return True
    if folded(os.path.realpath(one)) != folded(os.path.realpath(other)):
        return False
    try:
        return Path(one).samefile(other)
    except OSError:
        return False


def is_inside(path: Path, folder: Path) -> bool:
    """Whether a path is a folder, or lies in it, in any spelling that the file system allows."""
    start = Path(*path.parts[: len(folder.parts)])
    return folded(str(start)) == folded(str(folder)) and is_same_path(start, folder)


def folded(path: str) -> str:
    """One form for all the spellings that some file system takes for the same."""
    return unicodedata.normalize("NFC", path).casefold()
