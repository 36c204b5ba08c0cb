"""model.json, which names a model's parts and what each holds."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from semalign.core.digests import file_digest
from semalign.core.errors import InputError
from semalign.core.files import FORMAT, read_record, write_json

MANIFEST = "model.json"
CORE = ("image_encoder", "image_classifier", "text_encoder", "text_classifier")
"""The parts that an index is tied to. Methods are applied at search time."""


class Manifest(BaseModel):
    """Format 1 has no `parts`.

    Attributes:
        source_options: How the model's own source was read.
        parts: The SHA-256 of each file.
        lesson: For a model that an index made for itself, a digest of what it learned from.
    """

    format: int
    classes: list[str]
    methods: list[str]
    source_options: dict[str, Any]
    parts: dict[str, str] = {}
    lesson: str | None = None

    @classmethod
    def of(
        cls,
        folder: Path,
        classes: list[str],
        methods: list[str],
        source_options: dict[str, Any],
        lesson: str | None = None,
    ) -> Self:
        """Describe the files that are in `folder` now."""
        parts = {name: file_digest(folder / name) for name in part_files(methods)}
        return cls(
            format=FORMAT,
            classes=classes,
            methods=methods,
            source_options=source_options,
            parts=parts,
            lesson=lesson,
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} holds no model: `dvc repro` builds one in a project")
        return read_record(folder / MANIFEST, cls)

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, self.model_dump(mode="json"))


def part_files(methods: list[str]) -> list[str]:
    return [f"{name}.npz" for name in (*CORE, *(f"methods/{method}" for method in methods))]
