"""index.json: the one file of an index that is ever replaced, and that names all the others."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from semalign.core.digests import Checksum
from semalign.core.files import FORMAT

HEADER = "index.json"


class Header(BaseModel):
    """Relative paths start at the index's folder, so that it can move with a project.

    Attributes:
        root: Where the relative paths of pictures start.
        fingerprints: The digests of the model's encoders and classifiers.
        options: Those that the source was read with.
        signature: Of the source's files; empty while a part of it is still to be encoded.
        skipped: Why each unusable item was left out.
        files: The places of the rows, and what `match` has learned.
    """

    format: int = FORMAT
    source: str = "."
    root: str = "."
    model: str = ""
    fingerprints: dict[str, str] = {}
    options: dict[str, Any] = {}
    signature: str = ""
    credit: str = ""
    skipped: list[str] = []
    segments: dict[str, dict[str, Checksum]] = {}
    files: dict[str, Checksum] = {}


def seen_from(folder: Path, target: Path, relative: bool = False) -> str:
    """A path stays absolute if it was given so, or leads to another drive."""
    relative = relative or not target.is_absolute()
    folder, target = folder.resolve(), target.resolve()
    if relative and target.drive == folder.drive:
        target = Path(os.path.relpath(target, folder))
    return target.as_posix()
