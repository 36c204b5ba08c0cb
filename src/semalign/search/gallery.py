"""Ranking an index by one of its model's methods, as the evaluator does, plus the items' words."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.features import Features, Modality
from semalign.core.ranking import top_k
from semalign.index.catalogue import Catalogue
from semalign.index.index import Index
from semalign.index.segments.vectors import stacked
from semalign.index.terms import words
from semalign.lab.methods.items import Items, View
from semalign.lab.methods.method import Method
from semalign.lab.methods.tasks import ITEM_TASKS, Task
from semalign.search.records import Ranked, Wish

UNLIKE_WEIGHT = 0.5


class Gallery:
    """The items as one method embeds them, which is done once for each task."""

    def __init__(self, index: Index, name: str) -> None:
        self._index = index
        self._method: Method = index.model.method(name)
        self._vectors = cache(self._embedded)

    def serves(self, asks: Modality, answers: Modality) -> bool:
        return set(_tasks(asks, answers)) <= set(self._method.served)

    def rank(self, wish: Wish, k: int) -> Ranked:
        rows = np.flatnonzero(self._index.shelf(wish.target).present)
        liked = self._scores([wish.text], wish.liked, wish.liked_texts, wish.target)
        unliked = self._scores(wish.exclude, wish.unliked, wish.unliked_texts, wish.target)
        semantic = np.zeros(len(rows))
        for scores, weight in ((liked, 1), (unliked, -UNLIKE_WEIGHT)):
            semantic += weight * np.mean(scores, axis=0) if scores else 0
        match = word_match(self._index.catalogue, wish.text)[rows]
        # Where the model makes nothing of the query, only words count.
        kept = wish.allowed[rows] & (bool(liked or unliked) | (match > 0))
        rows, semantic, match = rows[kept], semantic[kept], match[kept]
        # Squared, so that a few shared words do not outrank the right class.
        scores = semantic + _match_weight(semantic, match) * match**2
        best = top_k(scores, k)
        return Ranked(rows[best], scores[best], semantic[best], match[best])

    def _scores(
        self, texts: Sequence[str], pictures: Features, lone_texts: Features, target: Modality
    ) -> list[Array]:
        """For each example that the model can read, its score with every item."""
        model = self._index.model
        texts = [text for text in texts if text and model.needed_encoder("text").knows(text)]
        examples: list[tuple[Modality, Features]] = [
            ("text", model.text_features(texts)),
            ("text", lone_texts),
            ("image", pictures),
        ]
        found = []
        for modality, features in (example for example in examples if len(example[1])):
            asking, answering = _tasks(modality, target)
            queries = self._method.embed_queries(
                self._widened(model.alone(modality, features)), asking
            )
            score = self._method.scorer(asking)
            found += list(score(queries.astype(np.float32), self._vectors(answering)))
        return found

    def _embedded(self, task: Task) -> Array:
        rows = np.flatnonzero(self._index.shelf(task.answers).present)
        parts = (self._widened(self._index.encoded(rows[b])) for b in blocks(len(rows), 16_384))
        return np.vstack([self._method.embed_gallery(part, task) for part in parts], dtype="f")

    def _widened(self, items: Items) -> Items:
        """Absent texts as rows of zeros, which is how a method meets them in evaluation."""
        if items.text.features.values.shape[1]:
            return items
        encoder = self._index.model.encoder("text")
        shape = encoder.transform([""])[:0] if encoder else self._index.texts.shape
        return Items(items.image, View(stacked([shape, items.text.features]), items.text.smn))


def word_match(catalogue: Catalogue, query: str) -> Array:
    """For each row, the share of the query's words that stand in its captions.

    A word weighs its inverse document frequency, as in BM25. One that no caption has weighs
    most, or "red zebra" would fully match every caption with "red" where none has "zebra".
    """
    match, total = np.zeros(len(catalogue)), 0.0
    for forms in words(query):
        found = [catalogue.containing(form, ["caption"]) for form in forms]
        rows = np.unique(np.concatenate(found))
        weight = np.log((len(catalogue.captioned()) + 1) / (len(rows) + 0.5))
        match[rows] += weight
        total += weight
    return match / (total or 1)


def _tasks(asks: Modality, answers: Modality) -> tuple[Task, Task]:
    """The task that embeds such a query, and the one that embeds such a gallery."""
    for task in ITEM_TASKS:
        if (task.asks, task.answers) == (asks, answers):
            return task, task
    return Task.TEXT_TO_IMAGE, Task.IMAGE_TO_TEXT


def _match_weight(semantic: Array, match: Array) -> float:
    """The least whole number that lifts a full match above every item that has none."""
    if not match.any():
        return 1
    return float(np.floor(semantic.max() - semantic[match > 0].min()) + 1)
