"""Encoders that run a pretrained network: SigLIP on ONNX Runtime, and others on PyTorch."""

import hashlib
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeAlias, get_args

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, blocks
from semalign.core.errors import InputError
from semalign.core.estimator import Count, Estimator
from semalign.core.features import Features, Modality
from semalign.encoders import siglip, torch_networks
from semalign.encoders.checkpoint import DEFAULT_MODEL, Checkpoint
from semalign.encoders.encoder import ImageEncoder, TextEncoder, given_texts
from semalign.encoders.store import Embedding, VectorStore
from semalign.encoders.workers import Workers

if TYPE_CHECKING:
    from PIL.Image import Image

    from semalign.media.facts import Facts
    from semalign.media.reading import Content
    from semalign.media.videos import Frame

Precision: TypeAlias = Literal["auto", "float32", "bfloat16", "int8"]

VERSION = 2
"""Part of every stored vector's identity. Raise it when the same content would get another."""

USUAL_INPUT = 224
"""The side that most networks see. For a larger one, pictures are decoded larger too."""
PRECISION_VARIABLE = "SEMALIGN_PRECISION"
NARROW_CHANNELS = 256
"""A network of fewer channels gains too little from 8 bits to be worth any rounding."""
TEXTS_PER_WRITE = 256
FEW_TEXTS = 16
"""So many texts are encoded in float32 sooner than the weights are rounded to 8 bits."""

# transformers changes global state while it builds a model.
_LOADING = threading.Lock()


class Pretrained(Estimator):
    """What both neural encoders share. They need no fitting, and load their network on first use.

    Args:
        model: A name on the Hugging Face hub, or a folder that `save_pretrained` wrote.
        revision: A branch, tag or commit of a model on the hub. None is a fixed commit of
            Google's base SigLIP models, and the main branch of any other.
        batch_size: The most items that pass through the network at once.
        precision: "int8" runs a SigLIP's products in 8 bits, and means "float32" for any other
            model. "bfloat16" runs on PyTorch, with a GPU if there is one. "auto" is "int8".
    """

    modality: ClassVar[Modality]
    model: Annotated[str, Field(min_length=1)] = DEFAULT_MODEL
    revision: str | None = None
    batch_size: Count = 16
    precision: Precision = "auto"

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> Self:
        """Build from stored settings. Those that name no precision mean float32."""
        return super().from_params({"precision": "float32", **params})

    def pinned(self) -> Self:
        """A copy that means the same weights anywhere and later: a commit, or an absolute path."""
        checkpoint = self._checkpoint()
        return replace(self, model=checkpoint.name, revision=checkpoint.revision)

    def settled(self) -> Self:
        """A pinned copy, with the precision that its network really computes in."""
        return replace(
            self.pinned(), precision=_chosen_precision(self.precision, self._checkpoint())
        )

    def identity(self) -> str:
        """Everything but the content that a settled encoder's vector depends on."""
        checkpoint = self._checkpoint()
        return f"{checkpoint.space} {checkpoint.stamp} {VERSION} {self.modality} {self.precision}"

    def features(self, vectors: Array, present: Array | None = None) -> Features:
        """Vectors of this encoder, with the name of their space. By default all are present."""
        if present is None:
            present = np.ones(len(vectors), bool)
        return Features(vectors, "signed", present, self._checkpoint().space)

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint.find(self.model, self.revision)

    def _runs_on_onnx(self) -> bool:
        return self.precision != "bfloat16" and siglip.is_siglip(self._checkpoint())

    def _network(self) -> Any:
        if self._runs_on_onnx():
            kinds: dict[str, Any] = {"image": siglip.SiglipImages, "text": siglip.SiglipTexts}
        else:
            kinds = {"image": torch_networks.TorchImages, "text": torch_networks.TorchTexts}
        with _LOADING:
            return _loaded(kinds[self.modality], self._checkpoint(), self.precision)


class NeuralImageEncoder(Pretrained, ImageEncoder):
    """Unit vectors from SigLIP, with regions, or from CLIP, DINOv2, ViT, ResNet and their like."""

    modality = "image"

    def text_half(self) -> "NeuralTextEncoder | None":
        """The encoder of texts into the same space, if the model has one."""
        is_joint = {"text_config", "vision_config"} <= self._checkpoint().config().keys()
        return NeuralTextEncoder(**self.get_params()) if is_joint else None

    def decode(
        self, source: str | bytes, needs_frames: Callable[["Facts"], bool]
    ) -> tuple["Content", list["Frame"]]:
        """Read a file at well above the network's size, so that its own resizing does the rest."""
        from semalign.media.reading import USUAL_SIDE, read_file

        if siglip.is_siglip(self._checkpoint()):  # A stored vector then needs no network loaded.
            side = siglip.tower_config(self._checkpoint(), "vision")["image_size"]
        else:
            side = self._network().side
        content = read_file(
            source, USUAL_SIDE * max(side, USUAL_INPUT) // USUAL_INPUT, needs_frames
        )
        return content, content.frames

    def width(self) -> int:
        """The length of a vector."""
        from PIL import Image

        return len(self.embed([Image.new("RGB", (64, 64))])[0].vector)

    def embed(self, pictures: Sequence["Image"]) -> list[Embedding]:
        """The embedding of each picture. One of a single colour is blank."""
        network = self._network()
        embeddings = []
        for rows in blocks(len(pictures), self.batch_size):
            embeddings += network.embed(pictures[rows])
        return [
            embedding._replace(blank=picture.getcolors(maxcolors=1) is not None)
            for picture, embedding in zip(pictures, embeddings, strict=True)
        ]

    def files_per_task(self) -> int:
        """PyTorch gains from whole batches. Small tasks share the work out more evenly."""
        return min(self.batch_size, 2) if self._runs_on_onnx() else self.batch_size


class NeuralTextEncoder(Pretrained, TextEncoder):
    """Unit vectors from SigLIP, CLIP, sentence-transformers models and plain text encoders."""

    modality = "text"

    def transform(self, texts: Sequence[str]) -> Features:
        """A row for each text. A blank text is absent, and its row is zero."""
        present, given = given_texts(texts)
        # With no text, a stand-in shows how wide the vectors are.
        vectors = self._vectors(given or ["a"])
        values = np.zeros((len(texts), vectors.shape[1]), np.float32)
        values[present] = vectors[: len(given)]
        return self.features(values, present)

    def _vectors(self, texts: list[str]) -> Array:
        # A lone surrogate, as in a badly encoded argument, would stop a tokenizer.
        texts = [text.encode(errors="replace").decode() for text in texts]
        digests = {text: hashlib.sha256(text.encode()).hexdigest() for text in texts}
        is_query = len(digests) <= FEW_TEXTS
        encoder = replace(self.pinned(), precision="float32") if is_query else self.settled()
        store = VectorStore(encoder.identity())
        known = store.get(list(digests.values()))
        # Texts of like length need little padding.
        new = sorted((text for text in digests if digests[text] not in known), key=len)
        if is_query:
            embeddings = iter(encoder._embed(new) if new else [])
        else:
            workers = Workers.from_environment()
            embeddings = workers.map_batches(encoder._embed, new, "encoding texts", self.batch_size)
        encoded = zip((digests[text] for text in new), embeddings, strict=True)
        while fresh := dict(islice(encoded, TEXTS_PER_WRITE)):
            store.put(fresh)
            known |= fresh
        return np.array([known[digests[text]].vector for text in texts])

    def _embed(self, texts: Sequence[str]) -> list[Embedding]:
        return [Embedding(vector) for vector in self._network().embed(texts, self.batch_size)]


@lru_cache(maxsize=16)
def _loaded(kind: Any, checkpoint: Checkpoint, precision: Precision) -> Any:
    return kind(checkpoint, precision)


def _chosen_precision(asked: str, checkpoint: Checkpoint) -> Any:
    if asked == "auto":
        asked = os.environ.get(PRECISION_VARIABLE, "").strip() or "auto"
    choices = get_args(Precision)
    if asked not in choices:
        raise InputError(f"{PRECISION_VARIABLE} should be one of {choices}, but is {asked!r}")
    if asked in ("float32", "bfloat16"):
        return asked
    if not siglip.is_siglip(checkpoint):
        return "float32"
    is_narrow = siglip.tower_config(checkpoint, "vision")["hidden_size"] < NARROW_CHANNELS
    return "float32" if asked == "auto" and is_narrow else "int8"
