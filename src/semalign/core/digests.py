"""The files that a model or an index is made of, each known by its content."""

import hashlib
from pathlib import Path
from typing import NamedTuple, Self

from semalign.core.errors import DamagedError

CHECKED_BYTES = 32 * 2**20
"""Opening an index must not read it whole, so a larger part is known by its size until copied."""


class Checksum(NamedTuple):
    digest: str
    size: int

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(file_digest(path), path.stat().st_size)

    def check(self, path: Path, whole: bool = False) -> None:
        if not path.is_file():
            raise DamagedError(path, "it is missing")
        is_read = whole or self.size <= CHECKED_BYTES
        if path.stat().st_size != self.size or (is_read and file_digest(path) != self.digest):
            raise DamagedError(path, "it is not as it was written")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def short_digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
