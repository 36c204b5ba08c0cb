"""The prior for words that the encoder does not know, such as a pet's name: likeness to examples.

Two things count. One is a picture's mean cosine with the examples, which tells one cat from
another. The other is its score for a paraphrase, a blend of the everyday words that fit the
examples, which tells a cat from the sofa that it lies on.
"""

import numpy as np

from semalign.core.arrays import Array, softmax, unit_rows
from semalign.relevance.numbers import PARAPHRASE_SHARPNESS, fitted
from semalign.relevance.pictures import Background


class Likeness:
    """Whether a picture belongs with some examples, which are given by their vectors."""

    def __init__(self, examples: Array, background: Background) -> None:
        self._background = background
        self._mean = background.points(examples).mean(axis=0)
        self._paraphrase = _paraphrase(examples, background)
        self.coherence = float(self._mean @ self._mean)
        self.fewness = 1 / len(examples)
        self._context = [
            self.coherence,
            self.fewness,
            self._cosines(background.sample).std(),
            np.mean(examples @ self._paraphrase),
            background.smallness,
        ]

    @property
    def direction(self) -> Array:
        """Where the likeliest pictures lie among the whole vectors."""
        return unit_rows(np.array([self._mean, self._paraphrase])).sum(axis=0)

    def log_odds(self, vectors: Array) -> Array:
        """That each picture belongs with the examples."""
        return fitted().alike(self.features(vectors))

    def features(self, vectors: Array) -> Array:
        """Each picture's own, and then those that all share."""
        shared = np.tile(self._context, (len(vectors), 1))
        return np.column_stack([self._cosines(vectors), vectors @ self._paraphrase, shared])

    def _cosines(self, vectors: Array) -> Array:
        return self._background.cosines(vectors, self._mean[None])[:, 0]


def _paraphrase(examples: Array, background: Background) -> Array:
    """The direction of the words that fit the examples better than they fit the collection."""
    gains = background.direction(background.vocabulary) @ (examples.mean(0) - background.centre)
    [words] = unit_rows(softmax(PARAPHRASE_SHARPNESS * gains[None]) @ background.vocabulary)
    return background.direction(words)
