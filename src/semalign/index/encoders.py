"""The encoders that gave an index its vectors, and that must also encode its queries."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from semalign.core.arrays import Array
from semalign.core.digests import file_digest, short_digest
from semalign.core.errors import DamagedError, InputError
from semalign.core.estimator import Estimator
from semalign.core.features import MODALITIES, Features, Modality
from semalign.core.files import copy_file, write_tree
from semalign.encoders.encoder import ImageEncoder, TextEncoder
from semalign.index.stored_model import load_part
from semalign.index.vocabulary import rival_directions

FILES = {modality: f"{modality}_encoder.npz" for modality in MODALITIES}


class Encoders:
    """An encoder of images and one of texts. A model of precomputed features has neither."""

    def __init__(self, image: ImageEncoder | None = None, text: TextEncoder | None = None) -> None:
        self.image = image
        self.text = text

    @staticmethod
    def open(folder: Path) -> "StoredEncoders":
        """The encoders in a model's folder, or in an index's own."""
        return StoredEncoders(folder)

    def needed(self, modality: Modality) -> Any:
        """The encoder of a modality, or an error that says why there is none."""
        encoder = self.image if modality == "image" else self.text
        if encoder is None:
            raise InputError(
                f"the model cannot read {modality}s, since it was trained on precomputed features "
                f"or without any: train it on a source of image files and texts"
            )
        return encoder

    @cached_property
    def is_joint(self) -> bool:
        """Whether one pretrained model puts pictures and texts in the same space."""
        model = getattr(self.text, "model", None)
        return model is not None and model == getattr(self.image, "model", None)

    @cached_property
    def rival_directions(self) -> Array | None:
        """The vocabulary's directions in the joint space, if there is one."""
        return rival_directions(self.needed("text")) if self.is_joint else None

    def text_features(self, texts: Sequence[str]) -> Features:
        """A row per text. With no text, or no way to read it, that has no columns and no cost."""
        if any(texts) and self.text:
            return self.text.transform(texts)
        return Features.blank(np.array([bool(text) for text in texts], bool))

    def load(self) -> list[Estimator | None]:
        """Both encoders, read now if they are still in their files."""
        return [self.image, self.text]

    def saved(self, index_folder: Path) -> "StoredEncoders":
        """Store the encoders in an index."""
        with TemporaryDirectory() as draft:
            for name, encoder in zip(FILES.values(), self.load(), strict=True):
                if encoder:
                    encoder.save(Path(draft, name))
                else:
                    write_tree(Path(draft, name), None)
            return StoredEncoders(Path(draft)).saved(index_folder)


class StoredEncoders(Encoders):
    """Encoders that are read from their files on first use, since some need heavy libraries.

    Attributes:
        fingerprints: The SHA-256 of each file, under "image_encoder" and "text_encoder".
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.fingerprints: dict[str, str] = {}
        for name in FILES.values():
            if not (folder / name).is_file():
                raise DamagedError(folder / name, "it is missing")
            self.fingerprints[name.removesuffix(".npz")] = file_digest(folder / name)

    @cached_property
    def image(self) -> ImageEncoder | None:  # type: ignore[override]
        """The encoder of images."""
        return load_part(self.folder / FILES["image"], self.fingerprints["image_encoder"])

    @cached_property
    def text(self) -> TextEncoder | None:  # type: ignore[override]
        """The encoder of texts."""
        return load_part(self.folder / FILES["text"], self.fingerprints["text_encoder"])

    @property
    def name(self) -> str:
        """The name of their folder in an index, which is made of their content."""
        return f"encoders-{short_digest(self.fingerprints)}"

    def made(self, fingerprints: Mapping[str, str]) -> bool:
        """Whether these are the encoders that an index's header names."""
        return self.fingerprints.items() <= fingerprints.items()

    def saved(self, index_folder: Path) -> "StoredEncoders":
        """Copy the files into an index. Their `name` keeps them from replacing any in use."""
        copy = index_folder / self.name
        for name in FILES.values():
            copy_file(self.folder / name, copy / name)
        return StoredEncoders(copy)
