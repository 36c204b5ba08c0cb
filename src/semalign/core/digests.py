"""Digests, by which content is known whatever its name."""

import hashlib
from pathlib import Path
from typing import NamedTuple, Self

from semalign.core.errors import DamagedError

CHECKED_BYTES = 32 * 2**20
"""Opening an index must not read it whole, so a larger file is known by its size until copied."""


class Checksum(NamedTuple):
    """A file's SHA-256 and its size in bytes."""

    digest: str
    size: int

    @classmethod
    def of(cls, path: Path) -> Self:
        """The checksum that a file has now."""
        return cls(file_digest(path), path.stat().st_size)

    def check(self, path: Path, whole: bool = False) -> None:
        """Raise `DamagedError` if the file has changed. A large one is read only if `whole`."""
        if not path.is_file():
            raise DamagedError(path, "it is missing")
        is_read = whole or self.size <= CHECKED_BYTES
        if path.stat().st_size != self.size or (is_read and file_digest(path) != self.digest):
            raise DamagedError(path, "it is not as it was written")


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def short_digest(value: object) -> str:
    """Sixteen hexadecimal digits of the SHA-256 of a value's `ascii` form."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
