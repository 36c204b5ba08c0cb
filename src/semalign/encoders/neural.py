"""Encoders that run a pretrained network, from a model hub or a local folder."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, blocks
from semalign.core.estimator import Count, Estimator
from semalign.core.features import Features, Modality
from semalign.encoders.checkpoint import Checkpoint
from semalign.encoders.encoder import TITLE, ImageEncoder, Job, Outcome, TextEncoder, given_texts
from semalign.encoders.image_network import ImageNetwork
from semalign.encoders.networks import is_joint, shared, spread
from semalign.encoders.precision import Precision, chosen_precision
from semalign.encoders.siglip_text import SiglipText
from semalign.encoders.store import Encoded, VectorStore, digest_of
from semalign.encoders.text_network import TorchTextNetwork
from semalign.encoders.workers import Workers

if TYPE_CHECKING:
    from PIL.Image import Image

PREPARATION = 1
"""Part of every stored vector's identity. Raise it when the same content would get another."""

# An eighth of a 12-megapixel photograph, which JPEG decodes directly, and ample for 224 pixels.
REDUCED_SIDE, FULL_SIDE = 504, 1024
CPU_BATCH = 4  # More pictures than this leave the processor's cache, and run slower.
FEW_TEXTS = 64


class Pretrained(Estimator):
    """What both neural encoders share. They need no fitting, and load their network on first use.

    Args:
        model: A name on the Hugging Face hub, or a folder that `save_pretrained` wrote.
        revision: A branch, tag or commit of a hub model. None is its main branch.
        batch_size: The most items that pass through the network at once.
        precision: "float32", "bfloat16" or "int8"; "auto" is the fastest that suits the machine.
    """

    modality: ClassVar[Modality]
    model: Annotated[str, Field(min_length=1)] = "google/siglip-base-patch16-224"
    revision: str | None = None
    batch_size: Count = 16
    precision: Precision = "auto"

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> Self:
        """Settings that name no precision were stored when float32 was the only one."""
        return super().from_params({"precision": "float32", **params})

    def pinned(self) -> Self:
        """A copy that means the same weights anywhere and later: a commit, or an absolute path."""
        checkpoint = self._checkpoint()
        return replace(self, model=checkpoint.name, revision=checkpoint.revision)

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint.find(self.model, self.revision)

    def _settled(self) -> Self:
        precision = chosen_precision(self.precision, self._checkpoint().config())
        return replace(self.pinned(), precision=precision)

    def _identity(self) -> str:
        checkpoint = self._checkpoint()
        return (
            f"{checkpoint.space} {checkpoint.stamp} {PREPARATION} {self.modality} {self.precision}"
        )

    def _features(self, values: Array, present: Array) -> Features:
        return Features(values, "signed", present, self._checkpoint().space)


class NeuralImageEncoder(Pretrained, ImageEncoder):
    """Unit vectors from SigLIP, CLIP, DINOv2, ViT, ResNet and their like."""

    modality = "image"

    def text_half(self) -> "NeuralTextEncoder | None":
        """The encoder of texts into the same space, if the model has one."""
        return NeuralTextEncoder(**self.get_params()) if is_joint(self._checkpoint()) else None

    def _run(self, jobs: list[Job], workers: Workers) -> Iterator[Outcome]:
        batch = self.batch_size if workers.scheduler else self._batch_size()
        return spread(self._encode, jobs, TITLE, batch, workers)

    def _decode(self, content: bytes) -> "Image":
        from semalign.media.decoding import decode

        side = self._network().side
        reduced = max(REDUCED_SIDE, REDUCED_SIDE * side // 224)
        picture = decode(content, reduced)
        is_panorama = max(picture.size) == reduced and min(picture.size) < side
        return decode(content, max(reduced, FULL_SIDE)) if is_panorama else picture

    def _describe(self, pictures: Sequence["Image"]) -> list[Encoded]:
        blank = [picture.getcolors(maxcolors=1) is not None for picture in pictures]
        batches = (pictures[rows] for rows in blocks(len(pictures), self._batch_size()))
        return list(map(Encoded, np.vstack(list(map(self._network().embed, batches))), blank))

    def _batch_size(self) -> int:
        on_cpu = self._network().tower.device == "cpu"
        return min(self.batch_size, CPU_BATCH) if on_cpu else self.batch_size

    def _width(self) -> int:
        from PIL import Image

        return self._network().embed([Image.new("RGB", (64, 64))]).shape[1]

    def _network(self) -> ImageNetwork:
        return shared(ImageNetwork, self._checkpoint(), self.precision)


class NeuralTextEncoder(Pretrained, TextEncoder):
    """Unit vectors from SigLIP, CLIP, sentence-transformers models and plain text encoders."""

    modality = "text"

    def transform(self, texts: Sequence[str]) -> Features:
        present, given = given_texts(texts)
        # With no text, a stand-in shows how wide the vectors are.
        vectors = self.pinned()._vectors(given or ["a"])
        values = np.zeros((len(texts), len(vectors[0])), np.float32)
        values[present] = vectors if given else 0
        return self._features(values, present)

    def _vectors(self, texts: list[str]) -> list[Array]:
        # A lone surrogate, as in a badly encoded argument, would stop a tokenizer.
        texts = [text.encode(errors="replace").decode() for text in texts]
        digests = {text: digest_of(text.encode()) for text in texts}
        # An exact vector serves any precision, and a few are made sooner than PyTorch is imported.
        encoder = replace(self, precision="float32")
        known = VectorStore(encoder._identity()).get(list(digests.values()))
        if len(digests) - len(known) > FEW_TEXTS:
            encoder = self._settled()
            known = VectorStore(encoder._identity()).get(list(digests.values())) | known
        # Texts of like length need little padding.
        if new := sorted((text for text in digests if digests[text] not in known), key=len):
            store = VectorStore(encoder._identity())
            encoded = zip((digests[text] for text in new), encoder._run(new), strict=True)
            while fresh := dict(islice(encoded, self.batch_size)):
                store.put(fresh)
                known |= fresh
        return [known[digests[text]].vector for text in texts]

    def _run(self, texts: list[str]) -> Iterator[Encoded]:
        if len(texts) <= FEW_TEXTS and self.precision == "float32":
            network = shared(SiglipText.of, self._checkpoint()) or self._network()
            return map(Encoded, network.embed(texts, self.batch_size))
        workers = Workers.from_environment()
        return spread(self._encode, texts, "encoding texts", self.batch_size, workers)

    def _encode(self, texts: Sequence[str]) -> list[Encoded]:
        return list(map(Encoded, self._network().embed(texts, self.batch_size)))

    def _network(self) -> TorchTextNetwork:
        return shared(TorchTextNetwork, self._checkpoint(), self.precision)
