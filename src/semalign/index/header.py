"""index.json: the one file of an index that is ever replaced, and that names all the others."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from semalign.core.digests import Checksum
from semalign.core.files import FORMAT, write_json

HEADER = "index.json"


class Header(BaseModel):
    """Relative paths start at the index's folder, so that it can move with a project.

    Attributes:
        root: Where the relative paths of pictures start.
        encoders, fingerprints: The folder of the encoders, and their files' digests.
        model: The folder of a project's trained model, which then holds the encoders; or "".
        options: Those that the source was read with.
        decided: What the first reading settled, such as whether folders are labels.
        signature: Of the source's files; empty while a part of it is still to be encoded.
        has_printed_text: Whether the text in every picture that may have some was read.
        skipped: Why each unusable item was left out.
        files: The file of the rows' addresses.
    """

    format: int = FORMAT
    source: str = "."
    root: str = "."
    encoders: str = ""
    fingerprints: dict[str, str] = {}
    model: str = ""
    options: dict[str, Any] = {}
    decided: dict[str, Any] = {}
    signature: str = ""
    has_printed_text: bool = False
    credit: str = ""
    skipped: list[str] = []
    segments: dict[str, dict[str, Checksum]] = {}
    files: dict[str, Checksum] = {}

    @property
    def belongs_to_project(self) -> bool:
        """Whether the pipeline wrote the index, which then uses its model and holds no copy."""
        return "/" in self.model  # A copy is a plain name in the index's folder.

    def write(self, folder: Path) -> None:
        """Replace the folder's header, which makes this the state that readers see."""
        write_json(folder / HEADER, self.model_dump(mode="json"))


def seen_from(folder: Path, target: Path, relative: bool = False) -> str:
    """A path as a header states it. It stays absolute if it was so, or is on another drive."""
    relative = relative or not target.is_absolute()
    folder = folder.resolve()
    target = target.resolve()
    if relative and target.drive == folder.drive:
        target = Path(os.path.relpath(target, folder))
    return target.as_posix()
