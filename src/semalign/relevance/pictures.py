"""What the model is given: some pictures, and what their collection is like."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from semalign.core.arrays import Array, Matrix, dense, squared_norms, unit_rows
from semalign.core.parts import Parts


@dataclass(frozen=True, eq=False)
class Pictures:
    """Some pictures and videos.

    Attributes:
        vectors: (n, d) of the whole items.
        parts: Their regions or moments. An item may have none.
        rivals, part_rivals: The vocabulary's best score on each item, and on each part.
    """

    vectors: Matrix
    parts: Parts
    rivals: Array
    part_rivals: Array

    def __len__(self) -> int:
        return len(self.rivals)

    def __getitem__(self, items: Array) -> Self:
        part_rivals = self.part_rivals[self.parts.positions(items)]
        return type(self)(self.vectors[items], self.parts[items], self.rivals[items], part_rivals)


@dataclass(frozen=True, eq=False)
class Background:
    """A whole collection, whatever part of it a search may ask for.

    Attributes:
        sample: (m, d) the vectors of random pictures, or of all if they are few.
        vocabulary: (V, d) the unit vectors of everyday words. No rows without a joint encoder.
    """

    sample: Matrix
    vocabulary: Array

    @cached_property
    def centre(self) -> Array:
        """The mean picture."""
        return np.asarray(self.sample.mean(axis=0))

    @property
    def smallness(self) -> float:
        """1 / √m. The best of a few pictures fits less well by chance than the best of many."""
        return self.sample.shape[0] ** -0.5

    @cached_property
    def mean_word(self) -> Array:
        """What all words share. It is taken off, since some pictures are near every text."""
        return self.vocabulary.mean(axis=0)

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the vocabulary's scores, which is the unit of all scores."""
        some = self.sample[:: len(self.sample) // 100 + 1]
        return float((some @ (self.vocabulary - self.mean_word).T).std()) or 1.0

    def direction(self, words: Array) -> Array:
        """What to multiply a picture's vector by, to get its score for some words' unit vector."""
        return ((words - self.mean_word) / self.spread).astype(np.float32)

    def points(self, vectors: Matrix) -> Array:
        """Unit vectors from the centre toward some pictures."""
        return unit_rows(dense(vectors) - self.centre)

    def cosines(self, vectors: Matrix, points: Array) -> Array:
        """(n, m) `self.points(vectors) @ points.T`, with no dense copy of sparse vectors."""
        centre = self.centre
        squared_lengths = squared_norms(vectors) - 2 * (vectors @ centre) + centre @ centre
        lengths = np.sqrt(np.maximum(squared_lengths, 1e-6))
        return (vectors @ points.T - points @ centre) / lengths[:, None]
