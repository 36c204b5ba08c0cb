"""All that a source needs of a picture's file, from opening it once."""

import hashlib
import os
import time
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from semalign.media.metadata import embedded
from semalign.media.perceptual_hash import DECODE_SIDE, perceptual_hash_of

if TYPE_CHECKING:
    from semalign.media.decoding import Source

ATTEMPTS = 3


class Facts(NamedTuple):
    """A file's SHA-256, look and metadata; or, in `fault`, what follows its name in a message."""

    digest: str = ""
    perceptual_hash: bytes = b""
    caption: str = ""
    keywords: str = ""
    date: str = ""
    fault: str = ""


def stamp_of(status: os.stat_result) -> str:
    """What changes with a file. The time of its inode catches tools that restore the other."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def look_at(source: "Source") -> bytes:
    """The look that a source's picture would have, of a query."""
    from semalign.media.decoding import decode

    return perceptual_hash_of(decode(source, DECODE_SIDE))


def examine(path: str) -> tuple[Facts, str]:
    """A file's facts, and the stamp that they hold for: "" if another try may fare better."""
    try:
        for _ in range(ATTEMPTS):
            with Path(path).open("rb") as file:
                before = os.fstat(file.fileno())
                _await_next_tick(before)
                facts, is_lasting = _read(file)
                if (stamp := stamp_of(before)) == stamp_of(os.fstat(file.fileno())):
                    return facts, stamp if is_lasting else ""
    except OSError as error:
        return Facts(fault=f"cannot be opened: {error.strerror}"), ""
    return Facts(fault="keeps changing while it is read"), ""


def _await_next_tick(status: os.stat_result) -> None:
    """Two writes within one tick of the file system's clock leave the same stamp."""
    tick = 0.02 if status.st_ctime_ns % 10**9 else 2
    if 0 <= (age := time.time() - status.st_ctime) < tick:
        time.sleep(tick - age)


def _read(file: BufferedReader) -> tuple[Facts, bool]:
    from semalign.media.decoding import UnreadableError, opened, pixels

    try:
        with opened(file) as image:
            look = perceptual_hash_of(pixels(image, DECODE_SIDE))
            caption, keywords, date = embedded(image)
    except UnreadableError as error:
        cause = error.__context__  # A lack of memory or a lost drive is not the file's fault.
        is_passing = isinstance(cause, MemoryError) or getattr(cause, "errno", None)
        return Facts(fault=error.complaint), not is_passing
    file.seek(0)
    digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Facts(digest, look, caption, "\n".join(keywords), date), True
