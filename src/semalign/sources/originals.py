"""Opening an indexed item's files for a download, only if they are still what was indexed."""

import hashlib
import os
import stat
from contextlib import suppress
from io import BufferedReader
from pathlib import Path

from semalign.core.errors import InputError
from semalign.media.facts import known_facts
from semalign.sources.items import Item
from semalign.sources.tree import is_media, real_path, resolves_inside


def open_original(item: Item, path: str | None = None) -> BufferedReader:
    """The item's file, or that one of its `companions`, open for reading.

    Since the scan, anyone who can write to the source may have put a link to a private file
    under that name. So the open file is checked, and the caller reads just that.

    Raises:
        InputError: The file is gone, or is not the one that was indexed.
    """
    path = path or item.path
    try:
        file = open(path, "rb", opener=_open_without_waiting)  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{item.id} cannot be opened: {error.strerror}") from None
    is_unchanged = _has_digest if path == item.path else _is_companion
    with suppress(OSError):
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode) and is_unchanged(item, path, file):
            return file
    file.close()
    raise InputError(f"{item.id} has changed since it was indexed: scan its source again")


def _open_without_waiting(path: str, flags: int) -> int:
    """A named pipe would wait for a writer. Windows has neither such pipes nor the flag."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _has_digest(item: Item, path: str, file: BufferedReader) -> bool:
    """The cache answers for a file that is unchanged, so a video is not hashed at each request."""
    facts = known_facts([path]).get(path)
    if facts and _is_at(file, Path(path)):
        return facts.digest == item.digest
    digest = hashlib.file_digest(file, "sha256").hexdigest()
    file.seek(0)
    return digest == item.digest


def _is_companion(item: Item, path: str, file: BufferedReader) -> bool:
    """A companion has no digest. It must be a media file in the source, or beside its still."""
    target = real_path(path)
    still = real_path(item.path)
    is_with_still = (target.parent, target.stem) == (still.parent, still.stem) and still.is_file()
    is_in_source = bool(item.source) and resolves_inside(target, item.source)
    is_media_file = is_media(target.name) and _is_at(file, target)
    return path in item.companions and is_media_file and (is_with_still or is_in_source)


def _is_at(file: BufferedReader, path: Path) -> bool:
    return os.path.samestat(os.fstat(file.fileno()), path.stat())
