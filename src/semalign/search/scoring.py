"""Measuring search by words on held-out captions, through the code that `Searcher` runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from semalign.core.arrays import Array, sample_rows
from semalign.core.errors import InputError
from semalign.core.features import Features
from semalign.core.parts import Parts
from semalign.core.progress import progress
from semalign.core.ranking import Hits
from semalign.index.encoders import Encoders
from semalign.index.index import Index
from semalign.index.terms import STOP_WORDS, terms
from semalign.search.match import MatchRanker
from semalign.search.query import Query, encode_query
from semalign.sources.items import Item

MAX_PICTURES = 5000
HELD_OUT = 0.3
MAX_QUERIES = 150, 50
"""Of one word, and of two."""
VAGUE_WORDS = frozenset(
    terms(
        "above across against all along another around back behind beside between can down each "
        "empty five four front full him many next not off one other others out over several side "
        "six someone something three through together top toward towards two under very"
    )
)
"""Words that name nothing in a picture, and so make no query."""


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
        """Where a method ranks the relevant pictures."""
        return Hits(self.scores[method], self.relevant)

    def f1(self) -> Array:
        """Of each query's matches."""
        found = self.hits("match").found(self.matches)
        return 2 * found / (self.matches + self.relevant.sum(axis=1))


def caption_queries(
    captions: Sequence[Sequence[str]], gallery: Array, limits: tuple[int, int] = MAX_QUERIES
) -> dict[str, Array]:
    """Common words and pairs of words, each with the mask of the gallery's pictures that hold it.

    Args:
        captions: Those of every picture, in the gallery or not.
        limits: The most queries of one word, and of two.
    """
    split = [list(map(terms, texts)) for texts in captions]
    held = [set().union(*picture) for picture in split]
    least = int(np.clip(0.015 * sum(map(bool, held)), 3, 15))
    queries: dict[str, Array] = {}
    for candidates, limit in zip(_common_phrases(split, held, least), limits, strict=True):
        usable = []
        for phrase in candidates:
            relevant = np.array([held[row].issuperset(phrase) for row in gallery], bool)
            if relevant.sum() >= max(least // 5, 1):
                usable.append((" ".join(phrase), relevant))
        queries.update(usable[number] for number in sample_rows(len(usable), limit, seed=0))
    return queries


def hold_out(
    items: Sequence[Item],
    image: Features,
    encoders: Encoders,
    gallery: Array,
    shown: float = 0,
    parts: Parts | None = None,
) -> Outcome | None:
    """Search the sorted rows `gallery`, of which a share shows one caption, learning from the rest.

    Labels stand in for the captions of a collection that has none. None if there is no query.
    """
    has_captions = any(items[row].captions for row in gallery)
    truth = [item.captions if has_captions else item.labels for item in items]
    gallery = gallery[[bool(truth[row]) for row in gallery]]
    queries = caption_queries(truth, gallery)
    if not queries:
        return None
    # No item keeps a name or a column that could give it away.
    visible = [Item("", captions=item.captions, labels=item.labels) for item in items]
    for row in gallery:
        visible[row] = Item("")
    for row in gallery[sample_rows(len(gallery), round(shown * len(gallery)), seed=0)]:
        visible[row] = Item("", captions=truth[row][:1])
    no_texts = Features.blank(np.zeros(len(items), bool))
    return _searched(Index.of(visible, image, no_texts, encoders, parts), queries, gallery)


def score_index(index: Index, shown: float = 0, seed: int = 0) -> Outcome:
    """Hold out some of an index's described pictures. Copies of a picture count once."""
    rows = index.catalogue.described()
    rows = rows[index.images.present[rows]]
    rows = rows[sample_rows(len(rows), MAX_PICTURES, seed)]
    _, firsts = np.unique([item.key for item in index.catalogue.items(rows)], return_index=True)
    rows = rows[np.sort(firsts)]
    outcome = hold_out(
        index.catalogue.items(rows),
        index.images.features(rows),
        index.encoders,
        gallery=sample_rows(len(rows), round(HELD_OUT * len(rows)), seed),
        shown=shown,
        parts=index.images.parts(rows),
    )
    if not outcome:
        raise InputError(
            f"{len(rows):,} pictures have a caption or a label, which is too few to score: "
            "a query needs a word that several of them share"
        )
    return outcome


def _searched(index: Index, queries: dict[str, Array], gallery: Array) -> Outcome:
    ranker = MatchRanker(index)
    relevant = np.array(list(queries.values()))
    scores = {"match": np.zeros(relevant.shape)}
    if index.encoders.is_joint:
        vectors = ranker.judge("image").read_ahead(list(queries))
        scores["zero_shot"] = vectors @ index.images.features(gallery).values.T
    else:
        scores["random"] = np.zeros(relevant.shape)

    blank = encode_query(index, Query())
    allowed = np.isin(np.arange(len(index)), gallery)
    matches = []
    for number, text in enumerate(progress(list(queries), "searching")):
        ranking = ranker.rank(replace(blank, text=text, allowed=allowed), len(gallery))
        scores["match"][number, gallery.searchsorted(ranking.rows)] = ranking.scores
        matches.append(ranking.matches)
    return Outcome(list(queries), relevant, scores, np.array(matches))


def _common_phrases(
    split: list[list[list[str]]], held: list[set[str]], least: int
) -> list[list[tuple[str, ...]]]:
    """Words that `least` pictures hold, and neighbouring pairs of them that a third as many do."""
    usage = Counter(term for picture in held for term in picture)
    words = {word for word, count in usage.items() if count >= least and len(word.encode()) > 2}
    words -= VAGUE_WORDS | STOP_WORDS
    pairs: Counter[tuple[str, ...]] = Counter()
    for picture in split:
        neighbours = {pair for caption in picture for pair in pairwise(caption)}
        pairs.update(pair for pair in neighbours if words.issuperset(pair))
    common_pairs = [pair for pair, count in pairs.items() if count >= max(least // 3, 2)]
    return [[(word,) for word in sorted(words)], sorted(common_pairs)]
