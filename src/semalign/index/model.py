"""A model: a folder of encoders, classifiers and methods, from the pipeline or from an index."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semalign.core.arrays import Array
from semalign.core.digests import file_digest
from semalign.core.errors import InputError
from semalign.core.estimator import Estimator
from semalign.core.features import Features, Modality
from semalign.core.files import read_tree
from semalign.index.manifest import CORE, Manifest, part_files
from semalign.lab.methods.items import Items, View
from semalign.lab.methods.method import Method
from semalign.lab.methods.posterior import fuse
from semalign.lab.semantics.classifier import Classifier

PROJECT_MODEL = Path("data/model")


class Model:
    """Each part is read on first use, since some need heavy libraries."""

    def __init__(self, folder: Path, manifest: Manifest | None = None) -> None:
        self.folder, self.manifest = folder.absolute(), manifest or Manifest.read(folder)
        self.classes, self.methods = self.manifest.classes, self.manifest.methods
        self.digests = {name: self._checked(name) for name in part_files(self.methods)}
        self.fingerprints = {part: self.digests[f"{part}.npz"] for part in CORE}
        self._loaded: dict[str, Any] = {}

    def method(self, name: str) -> Method:
        if name not in self.methods:
            choices = ", ".join(["match", *self.methods])
            raise InputError(f"the model has no method {name!r}; the choices are {choices}")
        return self._part(f"methods/{name}.npz")

    def classifier(self, modality: Modality) -> Classifier | None:
        """None if the model's source had too few labels on this modality."""
        return self._part(f"{modality}_classifier.npz")

    def encoder(self, modality: Modality) -> Any:
        """None if the model's source lacked this modality, or held precomputed features."""
        return self._part(f"{modality}_encoder.npz")

    def needed_encoder(self, modality: Modality) -> Any:
        if (encoder := self.encoder(modality)) is None:
            raise InputError(
                f"the model cannot read {modality}s, since it was trained on precomputed features "
                f"or without any: train it on a source of image files and texts"
            )
        return encoder

    def text_features(self, texts: Sequence[str]) -> Features:
        """Without columns, and at no cost, if there is no text or no way to read it."""
        if any(texts) and (encoder := self.encoder("text")):
            return encoder.transform(texts)
        return Features.blank(np.array([bool(text) for text in texts], bool))

    def items(self, image: Features, text: Features) -> Items:
        """The features with their SMNs."""
        return Items(self._view("image", image), self._view("text", text))

    def alone(self, modality: Modality, features: Features) -> Items:
        """Items of which only one modality is known."""
        unknown = Features.blank(np.zeros(len(features), bool))
        return self.items(*((features, unknown) if modality == "image" else (unknown, features)))

    def probabilities(self, items: Items) -> Array:
        """(n, L) class probabilities, from image and text together where an item has both."""
        if (classifier := self.classifier("text")) is None:
            return fuse(items, None, multilabel=False)
        return fuse(items, classifier.prior_, classifier.multilabel_)

    def load_all(self) -> None:
        """Read every part now, so that rebuilding the folder cannot disturb later work."""
        for name in self.digests:
            self._part(name)

    def _view(self, modality: Modality, features: Features) -> View:
        if classifier := self.classifier(modality):
            return View(features, classifier.transform(features))
        classes = len(self.classes)
        return View(features, np.ones((len(features), classes)) / max(classes, 1))

    def _checked(self, name: str) -> str:
        if not (self.folder / name).is_file():
            raise InputError(f"the model in {self.folder} lacks {name}: run `dvc repro`")
        digest = file_digest(self.folder / name)
        if self.manifest.parts.get(name, digest) != digest:
            raise InputError(
                f"{self.folder / name} is damaged, or is from another run than the rest of its "
                "model, as when a run is interrupted: run `dvc repro` or `semalign index` again"
            )
        return digest

    def _part(self, name: str) -> Any:
        if name not in self._loaded:
            path = self.folder / name
            if not path.is_file() or file_digest(path) != self.digests[name]:
                raise InputError(f"the model in {self.folder} has changed: open the index again")
            self._loaded[name] = None if read_tree(path) is None else Estimator.load(path)
        return self._loaded[name]
