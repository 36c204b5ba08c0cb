"""A project's trained model as files: model.json, and the parts whose digests it lists.

An index only checks and copies these. `lab.model` gives them their meaning.
"""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from semalign.core.digests import file_digest, short_digest
from semalign.core.errors import InputError
from semalign.core.estimator import Estimator
from semalign.core.files import FORMAT, copy_file, read_record, read_tree, write_json

PROJECT_MODEL = Path("data/model")
RECORD = "model.json"
COMMON_PARTS = ("image_encoder", "image_classifier", "text_encoder", "text_classifier")


class ModelRecord(BaseModel):
    """The content of model.json.

    Attributes:
        source_options: How the model's own source was read.
        parts: The SHA-256 of each file.
    """

    format: int = FORMAT
    classes: list[str]
    methods: list[str]
    source_options: dict[str, Any]
    parts: dict[str, str] = {}


class StoredModel:
    """A model's folder, whose parts are all from one run. Each is loaded on first use."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        if not (folder / RECORD).is_file():
            raise InputError(f"{folder} holds no model: `dvc repro` builds one in a project")
        self.record = read_record(folder / RECORD, ModelRecord)
        self.digests = {name: self._digest(name) for name in _file_names(self.record.methods)}
        self._loaded: dict[str, Any] = {}

    def part(self, name: str) -> Any:
        """The estimator in a part such as "methods/ris", or None if the model has no such thing."""
        if name not in self._loaded:
            file_name = f"{name}.npz"
            self._loaded[name] = load_part(self.folder / file_name, self.digests[file_name])
        return self._loaded[name]

    def load(self) -> None:
        """Read every part now, so that rebuilding the folder cannot disturb later work."""
        for name in self.digests:
            self.part(name.removesuffix(".npz"))

    def copied(self, index_folder: Path) -> "StoredModel":
        """Copy the model under a name made of its content, so that none in use is replaced."""
        record = self.record.model_copy(update={"parts": self.digests})
        copy = index_folder / f"model-{short_digest(record.model_dump_json())}"
        if copy.resolve() == self.folder.resolve():
            return self
        for name in self.digests:
            copy_file(self.folder / name, copy / name)
        write_json(copy / RECORD, record.model_dump(mode="json"))
        return StoredModel(copy)

    def _digest(self, name: str) -> str:
        if not (self.folder / name).is_file():
            raise InputError(f"the model in {self.folder} lacks {name}: run `dvc repro`")
        digest = file_digest(self.folder / name)
        if self.record.parts.get(name, digest) != digest:
            raise InputError(
                f"{self.folder / name} is damaged, or is from another run than the rest of its "
                "model, as when a run is interrupted: run `dvc repro` or `semalign index` again"
            )
        return digest


def write_model_record(
    folder: Path, classes: list[str], methods: list[str], source_options: dict[str, Any]
) -> None:
    """Complete a model, by recording the parts that are in its folder now."""
    parts = {name: file_digest(folder / name) for name in _file_names(methods)}
    record = ModelRecord(
        classes=classes, methods=methods, source_options=source_options, parts=parts
    )
    write_json(folder / RECORD, record.model_dump(mode="json"))


def load_part(path: Path, digest: str) -> Any:
    """The estimator in a file, or None if it holds none. The file must still have its digest."""
    if not path.is_file() or file_digest(path) != digest:
        raise InputError(f"the model in {path.parent} has changed: open the index again")
    return None if read_tree(path) is None else Estimator.load(path)


def _file_names(methods: list[str]) -> list[str]:
    parts = [*COMMON_PARTS, *(f"methods/{method}" for method in methods)]
    return [f"{part}.npz" for part in parts]
