"""Ranking by a named method: its similarity, plus the query's words that an item holds itself."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.features import Features, Modality
from semalign.core.ranking import top_k
from semalign.index.index import Index
from semalign.search.fulltext import word_match
from semalign.search.query import EncodedQuery
from semalign.search.ranker import Ranking

UNLIKE_WEIGHT = 0.5
GALLERY_BLOCK = 16_384


class SimilarityRanker(ABC):
    """score = semantic + weight × word_match²

    `semantic` is the mean similarity to the liked examples, less half that to the unliked ones,
    as in Rocchio's feedback. `weight` is the least whole number that lifts a full match of the
    words above every item with none.
    """

    def __init__(self, index: Index) -> None:
        self.index = index

    @abstractmethod
    def similarities(self, modality: Modality, examples: Features, target: Modality) -> Array:
        """(examples, gallery), where the gallery is every row that has the `target` modality."""

    def rank(self, query: EncodedQuery, k: int) -> Ranking:
        """The best `k` of the rows that the query allows."""
        rows = np.flatnonzero(self.index.vectors(query.target).present)
        liked = self._scores([query.text], query.liked, query.liked_texts, query.target)
        unliked = self._scores(query.exclude, query.unliked, query.unliked_texts, query.target)
        semantic = np.zeros(len(rows))
        if liked:
            semantic += np.mean(liked, axis=0)
        if unliked:
            semantic -= UNLIKE_WEIGHT * np.mean(unliked, axis=0)
        match = word_match(self.index.catalogue, query.text)[rows]

        kept = query.allowed[rows]
        if not (liked or unliked):  # The model makes nothing of the query, so only words count.
            kept = kept & (match > 0)
        rows = rows[kept]
        semantic = semantic[kept]
        match = match[kept]
        weight = np.floor(semantic.max() - semantic[match > 0].min()) + 1 if match.any() else 1
        # Squared, so that a few shared words do not outrank the right class.
        scores = semantic + weight * match**2
        return Ranking(rows, scores, semantic, match).take(top_k(scores, k))

    def _scores(
        self, texts: Sequence[str], pictures: Features, lone_texts: Features, target: Modality
    ) -> list[Array]:
        """For each example that the encoders can read, its similarity to every item."""
        encoders = self.index.encoders
        known = [text for text in texts if text and encoders.needed("text").knows(text)]
        examples: list[tuple[Modality, Features]] = [
            ("text", encoders.text_features(known)),
            ("text", lone_texts),
            ("image", pictures),
        ]
        scores: list[Array] = []
        for modality, features in examples:
            if len(features):
                scores.extend(self.similarities(modality, features, target))
        return scores


class CosineRanker(SimilarityRanker):
    """`zero_shot` for an index with no trained model: the cosine of the pretrained vectors."""

    title = "Pretrained model alone"
    summary = "Ranks by the pretrained model's own similarity, and learns nothing."

    def serves(self, asks: Modality, answers: Modality) -> bool:
        """Pictures can always be compared, and texts need a joint encoder."""
        return asks == answers == "image" or self.index.encoders.is_joint

    def similarities(self, modality: Modality, examples: Features, target: Modality) -> Array:
        """The inner products, since pretrained vectors have length one."""
        vectors = self.index.vectors(target)
        rows = np.flatnonzero(vectors.present)
        galleries = (vectors.features(rows[block]) for block in blocks(len(rows), GALLERY_BLOCK))
        return np.hstack([examples.values @ gallery.values.T for gallery in galleries])
