"""Measuring search by words on held-out captions, through the code that `Searcher` runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from semalign.core.arrays import Array, sample_rows
from semalign.core.errors import InputError
from semalign.core.features import Features
from semalign.core.progress import progress
from semalign.core.ranking import Hits
from semalign.index.index import Index
from semalign.index.model import Model
from semalign.index.terms import STOP_WORDS, terms
from semalign.search.calibration import described_pictures, is_joint
from semalign.search.guesses import query_vectors
from semalign.search.records import Query
from semalign.search.wishes import wish_of
from semalign.search.words import Matcher
from semalign.sources.items import Item

MAX_PICTURES, HELD_OUT = 5000, 0.3
MAX_QUERIES = 150, 50
"""Of one word, and of two. A pretrained encoder reads about five queries a second."""
VAGUE_WORDS = frozenset(
    terms(
        "above across against all along another around back behind beside between can down each "
        "empty five four front full him many next not off one other others out over several side "
        "six someone something three through together top toward towards two under very"
    )
)
"""No queries. Importing scikit-learn's list would take a third of the pipeline's stage."""


@dataclass(frozen=True)
class Outcome:
    """How the queries fared on the gallery.

    Attributes:
        relevant: (queries, gallery).
        scores: Likewise, by method: `match`'s probabilities, and the plain model's cosines
            as `zero_shot` or, without a joint encoder, the ties of `random`.
        matches: (queries,) where `match` stopped.
    """

    queries: list[str]
    relevant: Array
    scores: dict[str, Array]
    matches: Array

    def hits(self, method: str) -> Hits:
        return Hits(self.scores[method], self.relevant)

    def f1(self) -> Array:
        """Of each query's matches."""
        found = self.hits("match").found(self.matches)
        return 2 * found / (self.matches + self.relevant.sum(axis=1))


@dataclass(frozen=True)
class Trial:
    """Queries, and for each the pictures of a gallery whose hidden captions hold its words."""

    queries: list[str]
    gallery: Array
    relevant: Array

    @classmethod
    def of(
        cls,
        captions: Sequence[Sequence[str]],
        gallery: Array,
        limits: tuple[int, int] = MAX_QUERIES,
    ) -> Self:
        """Common words, and neighbouring pairs of them. `captions` has those of every picture."""
        split = [list(map(terms, texts)) for texts in captions]
        held = [{term for caption in picture for term in caption} for picture in split]
        least = int(np.clip(0.015 * sum(map(bool, held)), 3, 15))
        queries, relevant = [], []
        for candidates, limit in zip(_candidates(split, held, least), limits, strict=True):
            found = np.array([[held[row] >= set(c) for row in gallery] for c in candidates], bool)
            usable = [n for n, row in enumerate(found) if row.sum() >= max(least // 5, 1)]
            for number in (usable[place] for place in sample_rows(len(usable), limit, seed=0)):
                queries.append(" ".join(candidates[number]))
                relevant.append(found[number])
        return cls(queries, gallery, np.array(relevant, bool).reshape(len(queries), len(gallery)))

    def run(self, index: Index) -> Outcome:
        """Search the gallery of an index that `shown_index` made."""
        scores = {"match": np.zeros(self.relevant.shape)} | self._plain(index)
        matcher, matches = Matcher(index), []
        for query, row in zip(progress(self.queries, "searching"), scores["match"], strict=True):
            wish, _ = wish_of(index, Query(query))
            wish.allowed[np.setdiff1d(np.arange(len(index)), self.gallery)] = False
            ranked = matcher.rank(wish, len(self.gallery))
            row[self.gallery.searchsorted(ranked.rows)] = ranked.scores
            matches.append(ranked.matches)
        return Outcome(self.queries, self.relevant, scores, np.array(matches))

    def _plain(self, index: Index) -> dict[str, Array]:
        if not is_joint(index.model):
            return {"random": np.zeros(self.relevant.shape)}
        vectors, _ = query_vectors(index.model, self.queries)
        return {"zero_shot": vectors @ index.images.features(self.gallery).values.T}


def shown_index(
    captions: Sequence[Sequence[str]],
    labels: Sequence[Sequence[str]],
    image: Features,
    model: Model,
) -> Index:
    """Pictures with these captions and labels, and no name or column that could give them away."""
    items = [
        Item("", captions=tuple(texts), labels=tuple(names))
        for texts, names in zip(captions, labels, strict=True)
    ]
    return Index.of(items, image, Features.blank(np.zeros(len(items), bool)), model)


def hold_out(
    items: Sequence[Item], image: Features, model: Model, gallery: Array, shown: float = 0
) -> Outcome | None:
    """Search the sorted rows `gallery`, of which a share shows one caption, learning from the rest.

    Labels stand in for the captions of a collection that has none. None if there is no query.
    """
    has_captions = any(items[row].captions for row in gallery)
    truth = [item.captions if has_captions else item.labels for item in items]
    gallery = gallery[[bool(truth[row]) for row in gallery]]
    if not (trial := Trial.of(truth, gallery)).queries:
        return None
    captions, labels = [item.captions for item in items], [item.labels for item in items]
    for row in gallery:
        captions[row] = labels[row] = ()
    for row in gallery[sample_rows(len(gallery), round(shown * len(gallery)), seed=0)]:
        captions[row] = truth[row][:1]
    return trial.run(shown_index(captions, labels, image, model))


def score_index(index: Index, shown: float = 0, seed: int = 0) -> Outcome:
    """Hold out some of an index's described pictures. Copies of a picture count once."""
    rows = described_pictures(index)
    rows = rows[sample_rows(len(rows), MAX_PICTURES, seed)]
    keys = [item.key for item in index.catalogue.items(rows)]
    rows = rows[np.sort(np.unique(keys, return_index=True)[1])]
    gallery = sample_rows(len(rows), round(HELD_OUT * len(rows)), seed)
    items, image = index.catalogue.items(rows), index.images.features(rows)
    if not (outcome := hold_out(items, image, index.model, gallery, shown)):
        raise InputError(
            f"{len(rows):,} pictures have a caption or a label, which is too few to score: "
            "a query needs a word that several of them share"
        )
    return outcome


def _candidates(
    split: list[list[list[str]]], held: list[set[str]], least: int
) -> list[list[tuple[str, ...]]]:
    """Words that `least` pictures hold, and pairs of them that a third as many do."""
    usage = Counter(term for picture in held for term in picture)
    words = {word for word, count in usage.items() if count >= least and len(word.encode()) > 2}
    words -= VAGUE_WORDS | STOP_WORDS
    pairs = Counter(
        pair
        for picture in split
        for pair in {pair for caption in picture for pair in pairwise(caption)}
        if words.issuperset(pair)
    )
    common = [pair for pair, count in pairs.items() if count >= max(least // 3, 2)]
    return [[(word,) for word in sorted(words)], sorted(common)]
