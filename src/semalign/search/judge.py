"""The model of relevance, applied to one index: it gathers the arrays that the model asks for."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from semalign.core.arrays import Array, dense
from semalign.core.features import Modality
from semalign.core.parts import Parts
from semalign.core.ranking import top_k
from semalign.index.index import Index
from semalign.index.vectors import SHORTLIST
from semalign.index.vocabulary import vocabulary_vectors, word_vectors
from semalign.relevance.model import Relevance
from semalign.relevance.numbers import CALIBRATED_MODELS
from semalign.relevance.prior import Pictures, Prior, Vocabulary

SAMPLE = 1000
"""So many random items stand for the collection, and as many for those that are described."""
CONTENDERS = 200
"""The collection's best pictures are looked for among so many of the best whole vectors."""
EXAMPLES = 100
"""The most holders, and the most rejections, that teach one query."""


def is_calibrated(index: Index) -> bool:
    """Whether the model's numbers give true probabilities with this index's encoder."""
    return index.encoders.is_joint and index.encoders.needed("text").model in CALIBRATED_MODELS


class Judge:
    """Learns any words when they are asked for, so an edit to the index costs only a new judge.

    Args:
        target: What the items are seen by.
    """

    def __init__(self, index: Index, target: Modality = "image") -> None:
        self.index = index
        self.vectors = index.vectors(target)
        self.rows = np.flatnonzero(self.vectors.present)
        self.sample_rows = _some(self.rows, SAMPLE)
        self.reads_words = target == "image" and index.encoders.is_joint
        self.sample = self.pictures(self.sample_rows)
        self.centre = np.asarray(self.sample.vectors.mean(axis=0))
        self._word_vectors: dict[str, Array] = {}
        self._best_of_all = lru_cache(32)(self._scan_all)

    def pictures(self, rows: Array) -> Pictures:
        """Some rows, as the model sees them."""
        vectors = self.vectors.features(rows).euclidean()
        if not self.reads_words:
            return self.outside(vectors)
        parts, rivals = self.vectors.parts_with_rivals(rows)
        return Pictures(vectors, parts, rivals.whole, rivals.parts)

    def outside(self, vectors: Array) -> Pictures:
        """Pictures of which only the whole vectors are known."""
        count = vectors.shape[0]
        rivals = np.zeros(count)
        if self.reads_words:
            rivals = (vectors @ (self._vocabulary.vectors - self._vocabulary.mean).T).max(axis=1)
        return Pictures(vectors, Parts.none(count), rivals, np.zeros(0))

    def shortlist(self, direction: Array, k: int, allowed: Array | None = None) -> Array:
        """Rows that are worth scoring by their regions: all of a small collection, else `k`."""
        if allowed is None:
            return self._best_of_all(direction.astype(np.float32).tobytes(), k)
        rows = self.vectors.shortlist(direction, k, allowed)
        return rows if self._is_small else self._furthest(direction, k, rows)

    def read_ahead(self, texts: Sequence[str]) -> Array:
        """Encode many queries at once, which is quicker than one by one, and give their vectors."""
        vectors = word_vectors(self.index.encoders.needed("text"), texts)
        self._word_vectors.update(zip(texts, vectors, strict=True))
        return vectors

    def expecting(self, text: str, holders: Array) -> Relevance:
        """What to expect of some words, from the encoder and from the rows that hold them."""
        relevance = Relevance(self.sample, self.centre, self._prior(text))
        if not len(holders):
            return relevance
        return relevance.held_by(self.pictures(_some(holders, EXAMPLES)))

    def taught(
        self,
        relevance: Relevance,
        holders: Array,
        silent: Array,
        liked: Sequence[Pictures] = (),
        rejected: Array = np.zeros(0, int),
    ) -> Relevance:
        """Correct a model by rows that hold the words, are silent on them, or were rejected."""
        if not (len(holders) or len(rejected) or liked):
            return relevance
        yes = self.pictures(_some(holders, EXAMPLES))
        for pictures in liked:
            yes = _joined(yes, pictures)
        silent = _some(np.setdiff1d(silent, holders, assume_unique=True), SAMPLE)
        others = np.setdiff1d(np.union1d(self.sample_rows, silent), np.union1d(holders, rejected))
        no = self.pictures(_some(rejected, EXAMPLES))
        return relevance.corrected(yes, no, self.pictures(others), np.isin(others, silent))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        vectors = vocabulary_vectors(self.index.encoders.needed("text"))
        return Vocabulary(vectors, self.vectors.features(self.sample_rows).values)

    @cached_property
    def _is_small(self) -> bool:
        return len(self.shortlist(self.centre, SHORTLIST)) == len(self.rows)

    def _prior(self, text: str) -> Prior | None:
        if not (text and self.reads_words):
            return None
        words = self._word_vectors.get(text)
        if words is None:
            [words] = word_vectors(self.index.encoders.needed("text"), [text])
        direction = words - self._vocabulary.mean
        contenders = self._furthest(direction, CONTENDERS, self.shortlist(direction, SHORTLIST))
        return Prior(words, self._vocabulary, self.pictures(contenders))

    def _scan_all(self, direction: bytes, k: int) -> Array:
        return self.vectors.shortlist(np.frombuffer(direction, np.float32), k)

    def _furthest(self, direction: Array, k: int, rows: Array) -> Array:
        if len(rows) <= k:
            return rows
        return np.sort(rows[top_k(self.vectors.features(rows).euclidean() @ direction, k)])


def _joined(one: Pictures, other: Pictures) -> Pictures:
    return Pictures(
        np.vstack([dense(one.vectors), dense(other.vectors)]),
        Parts.joined([one.parts, other.parts]),
        np.concatenate([one.rivals, other.rivals]),
        np.concatenate([one.part_rivals, other.part_rivals]),
    )


def _some(rows: Array, limit: int) -> Array:
    """At most `limit` of the rows, and always the same ones."""
    return np.sort(np.random.default_rng(0).choice(rows, min(limit, len(rows)), replace=False))
