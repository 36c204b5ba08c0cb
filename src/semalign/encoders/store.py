"""The vector store: what an encoder made of some content, kept so that it is made once."""

import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from semalign.core.arrays import Array
from semalign.core.cache import Cache
from semalign.core.parts import Parts

NO_PARTS = Parts.none()
HEADER = struct.Struct("<III")
"""The vector's length, the number of parts, and whether the content is blank."""


class Embedding(NamedTuple):
    """What an encoder makes of one picture, video or text.

    Attributes:
        vector: The vector of the whole.
        parts: A picture's regions or a video's moments, if the encoder gives any.
        blank: Whether the content is empty, so that the vector says nothing.
    """

    vector: Array
    parts: Parts = NO_PARTS
    blank: bool = False


class VectorStore:
    """One encoder's embeddings, by the digest of their content.

    Args:
        identity: Everything but the content that an embedding depends on.
    """

    def __init__(self, identity: str) -> None:
        self._cache = Cache("vectors", identity)

    def get(self, digests: Sequence[str]) -> dict[str, Embedding]:
        """The embeddings of those digests that have one."""
        return {digest: _from_bytes(value) for digest, value in self._cache.get(digests).items()}

    def put(self, embeddings: Mapping[str, Embedding]) -> None:
        """Keep some embeddings."""
        self._cache.put({digest: _to_bytes(value) for digest, value in embeddings.items()})


def _to_bytes(embedding: Embedding) -> bytes:
    """The header, then all float32 numbers, then the parts' 8-bit codes."""
    parts = embedding.parts
    header = HEADER.pack(len(embedding.vector), len(parts.scales), embedding.blank)
    floats = np.concatenate([embedding.vector, parts.scales, parts.times, parts.boxes.ravel()])
    return header + floats.astype("<f4").tobytes() + parts.codes.tobytes()


def _from_bytes(value: bytes) -> Embedding:
    width, count, blank = HEADER.unpack_from(value)
    floats = np.frombuffer(value, "<f4", width + 6 * count, HEADER.size)
    if count == 0:
        return Embedding(floats, NO_PARTS, bool(blank))
    vector, scales, times, boxes = np.split(floats, [width, width + count, width + 2 * count])
    codes = np.frombuffer(value, np.int8, offset=HEADER.size + floats.nbytes)
    parts = Parts(
        counts=np.array([count], np.int32),
        codes=codes.reshape(count, width),
        scales=scales,
        boxes=boxes.reshape(count, 4),
        times=times,
    )
    return Embedding(vector, parts, bool(blank))
