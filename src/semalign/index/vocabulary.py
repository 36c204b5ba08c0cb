"""How words become a vector, and the everyday words that every query has to compete with.

"zebra" fits a picture of a horse, but "horse" fits it better. So an index stores, for each
picture and each of its parts, the best score that any word of the vocabulary has there.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array, unit_rows
from semalign.core.digests import short_digest
from semalign.core.files import NUMPY_LOAD
from semalign.encoders.encoder import TextEncoder
from semalign.encoders.neural import NeuralTextEncoder

PROMPTS = ("{}", "a photo of {}")
WORD_LIST = Path(__file__).with_name("vocabulary.txt")
SHIPPED_VECTORS = WORD_LIST.with_suffix(".npz")
"""Those of the default model, which would take half a minute to encode on a first run."""

_encoded: dict[tuple[str, str], Array] = {}


def word_vectors(encoder: TextEncoder, texts: Sequence[str]) -> Array:
    """(n, d) the unit mean of each text's vectors under `PROMPTS`. Underscores are spaces."""
    spaced = [" ".join(text.replace("_", " ").split()) or text for text in texts]
    prompted = [prompt.format(text) for text in spaced for prompt in PROMPTS]
    vectors = encoder.transform(prompted).values
    return unit_rows(vectors.reshape(len(texts), len(PROMPTS), vectors.shape[1]).sum(axis=1))


def vocabulary() -> list[str]:
    """The everyday things and scenes."""
    text = re.sub(r"#.*", "", WORD_LIST.read_text(encoding="utf-8"))
    return [word.strip() for word in text.split(",") if word.strip()]


def vocabulary_digest() -> str:
    """Changes when scores that were stored against the vocabulary are out of date."""
    return short_digest([PROMPTS, vocabulary()])


def vocabulary_vectors(encoder: NeuralTextEncoder) -> Array:
    """(V, d) the vocabulary's `word_vectors`."""
    with NUMPY_LOAD, np.load(SHIPPED_VECTORS) as shipped:
        if shipped["identity"] == _identity(encoder):
            return shipped["vectors"].astype(np.float32)
    key = encoder.pinned().identity(), vocabulary_digest()
    if key not in _encoded:
        _encoded[key] = word_vectors(encoder, vocabulary())
    return _encoded[key]


def ship_vectors(encoder: NeuralTextEncoder) -> None:
    """Write an encoder's vectors of the vocabulary into the package."""
    vectors = word_vectors(encoder, vocabulary()).astype(np.float16)
    np.savez(SHIPPED_VECTORS, identity=_identity(encoder), vectors=vectors)


def rival_directions(encoder: NeuralTextEncoder) -> Array:
    """(V, d) the vocabulary's vectors less their mean, since some pictures are near every text."""
    vectors = vocabulary_vectors(encoder)
    return (vectors - vectors.mean(axis=0)).astype(np.float32)


def _identity(encoder: NeuralTextEncoder) -> str:
    return f"{encoder.features(np.zeros((0, 0))).space} {vocabulary_digest()}"
