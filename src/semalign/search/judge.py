"""The model of relevance, applied to one index: this gathers the arrays that the model asks for."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from semalign.core.arrays import Array, Matrix
from semalign.core.features import Modality
from semalign.core.parts import Parts
from semalign.core.ranking import top_k
from semalign.index.index import Index
from semalign.index.vectors import EXACT_ROWS
from semalign.index.vocabulary import vocabulary_vectors, word_vectors
from semalign.relevance.learner import NO, NOT_OBSERVED, SILENT, UNSEEN, YES
from semalign.relevance.model import Relevance
from semalign.relevance.numbers import CALIBRATED_MODELS
from semalign.relevance.pictures import Background, Pictures
from semalign.relevance.prior import CONTENDERS, Prior

SAMPLE = 1000
"""So many random items stand for the collection, and as many for those that are described."""
EXAMPLES = 100
"""The most holders, and the most rejections, that teach one query."""
NO_ROWS = np.zeros(0, int)


def is_calibrated(index: Index) -> bool:
    """Whether the model's numbers give true probabilities with this index's encoder."""
    return index.encoders.is_joint and index.encoders.needed("text").model in CALIBRATED_MODELS


def some_rows(rows: Array, limit: int) -> Array:
    """At most `limit` of the rows, and always the same ones."""
    return np.sort(np.random.default_rng(0).choice(rows, min(limit, len(rows)), replace=False))


class Judge:
    """Learns any words when they are asked for, so an edit to the index costs only a new judge.

    Args:
        target: What the items are seen by.

    Attributes:
        rows, sample_rows: Those that have this modality, and some of them.
        reads_words: Whether an encoder can compare words with these items' pictures.
    """

    def __init__(self, index: Index, target: Modality = "image") -> None:
        self.index = index
        self.vectors = index.vectors(target)
        self.rows = np.flatnonzero(self.vectors.present)
        self.sample_rows = some_rows(self.rows, SAMPLE)
        self.reads_words = target == "image" and index.encoders.is_joint
        self._word_vectors: dict[str, Array] = {}
        self._best_of_all = lru_cache(32)(self._scan_all)

    @cached_property
    def background(self) -> Background:
        """What the whole collection is like."""
        vocabulary = np.zeros((0, 0))
        if self.reads_words:
            vocabulary = vocabulary_vectors(self.index.encoders.needed("text"))
        return Background(self.sample.vectors, vocabulary)

    @cached_property
    def sample(self) -> Pictures:
        """The pictures of `sample_rows`."""
        return self._read(self.sample_rows)

    def pictures(self, rows: Array) -> Pictures:
        """Some rows, as the model sees them."""
        return self.sample if np.array_equal(rows, self.sample_rows) else self._read(rows)

    def outside(self, vectors: Matrix) -> Pictures:
        """Pictures of which only the whole vectors are known."""
        rivals = np.zeros(vectors.shape[0])
        if self.reads_words:
            directions = self.background.vocabulary - self.background.mean_word
            rivals = (vectors @ directions.T).max(axis=1)
        return Pictures(vectors, Parts.none(len(rivals)), rivals, np.zeros(0))

    def shortlist(self, direction: Array, k: int, allowed: Array | None = None) -> Array:
        """The rows that are worth scoring: all in a small collection, or else the best `k`."""
        if allowed is None:
            return self._best_of_all(direction.astype(np.float32).tobytes(), k)
        allowed = allowed & self.vectors.present
        if len(self.rows) <= EXACT_ROWS or np.count_nonzero(allowed) <= k:
            return np.flatnonzero(allowed)
        # The compact codes only approximate a score, so some spare rows are scored exactly.
        return self._best(direction, k, self.vectors.furthest(direction, k + CONTENDERS, allowed))

    def read_ahead(self, texts: Sequence[str]) -> Array:
        """Encode many queries at once, which is quicker than one by one, and give their vectors."""
        vectors = word_vectors(self.index.encoders.needed("text"), texts)
        self._word_vectors.update(zip(texts, vectors, strict=True))
        return vectors

    def expecting(self, text: str, holders: Array) -> Relevance:
        """What to expect of some words, from the encoder and from the rows that hold them."""
        relevance = Relevance(self.background, self._prior(text))
        if not len(holders):
            return relevance
        return relevance.held_by(self.pictures(some_rows(holders, EXAMPLES)), self.sample)

    def trained(
        self,
        relevance: Relevance,
        holders: Array,
        described: Array,
        rejected: Array = NO_ROWS,
        liked: Pictures | None = None,
        is_firm: bool = False,
    ) -> Relevance:
        """Correct a model by what is known. With no example for or against, it stays as it is.

        Args:
            holders, described, rejected: The rows whose texts hold the words, all those whose
                texts might have, and those that a user has said no to.
            is_firm: Whether the words are a label.
        """
        if not (len(holders) or len(rejected) or liked):
            return relevance
        answers = np.full(len(self.index), UNSEEN, np.uint8)
        answers[described] = SILENT
        answers[holders] = YES
        answers[rejected] = NO
        examples = np.union1d(some_rows(holders, EXAMPLES), some_rows(rejected, EXAMPLES))
        groups = [self.pictures(examples), self.sample, self._more_described[1]]
        others = answers[np.concatenate([self.sample_rows, self._more_described[0]])]
        others[(others == YES) | (others == NO)] = NOT_OBSERVED  # The examples stand for them.
        given = [answers[examples], others]
        if liked:
            groups.append(liked)
            given.append(np.full(len(liked), YES))
        return relevance.corrected(groups, np.concatenate(given), is_firm)

    @cached_property
    def _more_described(self) -> tuple[Array, Pictures]:
        """Some rows with a caption or label, since the sample may have few, and their pictures."""
        described = self.index.catalogue.described()
        described = some_rows(described[self.vectors.present[described]], SAMPLE)
        rows = np.setdiff1d(described, self.sample_rows)
        return rows, self.pictures(rows)

    def _read(self, rows: Array) -> Pictures:
        vectors = self.vectors.features(rows).euclidean()
        if not self.reads_words:
            return self.outside(vectors)
        parts, rivals = self.vectors.parts_with_rivals(rows)
        return Pictures(vectors, parts, rivals.whole, rivals.parts)

    def _prior(self, text: str) -> Prior | None:
        if not (text and self.reads_words):
            return None
        words = self._word_vectors.get(text)
        if words is None:
            [words] = word_vectors(self.index.encoders.needed("text"), [text])
        direction = self.background.direction(words)
        contenders = self._best(direction, CONTENDERS, self.shortlist(direction, CONTENDERS))
        return Prior(words, self.background, self.pictures(contenders))

    def _best(self, direction: Array, k: int, rows: Array) -> Array:
        """The sorted `k` of some rows whose whole vectors lie furthest in a direction."""
        if len(rows) <= k:
            return rows
        return np.sort(rows[top_k(self.vectors.features(rows).euclidean() @ direction, k)])

    def _scan_all(self, direction: bytes, k: int) -> Array:
        """The direction comes as bytes, which a cache can take as its key."""
        return self.shortlist(np.frombuffer(direction, np.float32), k, self.vectors.present)
