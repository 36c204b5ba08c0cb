"""The method `match`: ranking by words, by words to avoid, and by marked examples."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, partial
from typing import Self

import numpy as np

from semalign.core.arrays import Array, blocks, dense
from semalign.core.features import Modality
from semalign.core.ranking import top_k
from semalign.index.index import Index
from semalign.index.vectors import SHORTLIST
from semalign.relevance.model import Relevance
from semalign.relevance.numbers import MARK_PULL, NAME_FLOOR, SUREST_BEFORE_MARKS
from semalign.relevance.pictures import Pictures
from semalign.relevance.prior import CONTENDERS
from semalign.relevance.stopping import is_better_empty, match_threshold
from semalign.search.fulltext import COLUMN, EVIDENCE, NOWHERE, TextMatch
from semalign.search.judge import Judge, is_calibrated
from semalign.search.query import EncodedQuery
from semalign.search.ranker import Ranking, Reason
from semalign.search.words import RULED_OUT, Verdicts, Words

BLOCK = 1024
SHORTLIST_FACTOR = 4
"""Of a large collection, so many items are scored for each result."""
FEW_RESULTS = 10
"""More get a shortlist of `SHORTLIST` at least, so that the first pages come from the same one."""
SEARCHES_KEPT = 16
"""Each page, filter and export of a search asks again."""


class MatchRanker:
    """Kept for as long as its index, with its edits, stays the same."""

    title = "Best match"
    summary = "Learns from your captions and labels, and says how likely each result is."

    def __init__(self, index: Index) -> None:
        self.index = index
        self.judge = cache(partial(Judge, index))
        self._words = lru_cache(SEARCHES_KEPT)(self._look_up)
        self._search = lru_cache(SEARCHES_KEPT)(self._start)

    def serves(self, asks: Modality, answers: Modality) -> bool:
        """Only a joint encoder can rank texts by a picture."""
        if (asks, answers) != ("image", "text"):
            return True
        return self.index.images.shape.shares_space_with(self.index.texts.shape)

    def defers(self, query: EncodedQuery) -> bool:
        """Whether only a trained model's classes can link the query to the pictures.

        So it is without a joint encoder, for words that no item here holds, and for a lone text.
        """
        encoders = self.index.encoders
        if query.target == "text" or encoders.is_joint or not encoders.text:
            return False
        if len(query.liked_texts) or len(query.unliked_texts):
            return True
        is_held = TextMatch(self.index.catalogue, query.text).any_word.any()
        return not is_held and encoders.text.knows(query.text)

    def rank(self, query: EncodedQuery, k: int) -> Ranking:
        """The best `k` of the rows that the query allows."""
        return self._search(_Question.of(query)).ranking(query.allowed, k)

    def matching(self, query: EncodedQuery) -> Ranking:
        """All the likely matches."""
        search = self._search(_Question.of(query))
        estimate = search.ranking(query.allowed, FEW_RESULTS + 1).matches or 0
        size = max(SHORTLIST_FACTOR * estimate, SHORTLIST)
        ranking = search.ranking(query.allowed, max(2 * estimate, SHORTLIST), size)
        count = int(np.count_nonzero(ranking.scores > search.threshold))
        return replace(ranking.take(slice(count)), matches=count)

    def _start(self, question: "_Question") -> "_Search":
        query = question.query
        wanted = self._words(query.text, query.target)
        avoided = [self._words(text, query.target) for text in query.exclude]
        searches = [_Search(words, words.relevance, []) for words in avoided]
        return _Search(wanted, _marked(wanted, query), searches)

    def _look_up(self, text: str, target: Modality) -> Words:
        return Words(self.judge(target), text, target)


@dataclass(frozen=True)
class _Question:
    """A query, which equals any other that differs only in its filters."""

    key: tuple[object, ...]
    query: EncodedQuery = field(compare=False)

    @classmethod
    def of(cls, query: EncodedQuery) -> Self:
        liked = dense(query.liked.values)  # It may hold a picture from outside the index.
        examples = [array.tobytes() for array in (liked, query.like_rows, query.unlike_rows)]
        return cls((query.text, tuple(query.exclude), query.target, *examples), query)


def _marked(words: Words, query: EncodedQuery) -> Relevance:
    """The words' model, with the query's liked and unliked examples."""
    judge = words.judge
    has_marks = len(query.liked) or len(query.like_rows) or len(query.unlike_rows)
    if not (has_marks and len(judge.background.centre)):
        return words.relevance
    if query.target == "image":
        liked = query.liked
        crossed = [query.liked_texts, query.unliked_texts]
    else:
        liked = query.liked_texts
        crossed = [query.liked, query.unliked]

    relevance = replace(words.expected, surest=SUREST_BEFORE_MARKS)
    # An example of the other modality has no place among the items, but it has a direction.
    for examples, slope in zip(crossed, (MARK_PULL, -MARK_PULL), strict=True):
        if len(examples) and examples.shares_space_with(judge.vectors.shape):
            relevance = relevance.pulled(examples.values.mean(axis=0), slope)
    pictures = judge.outside(dense(liked.euclidean())) if len(liked) else None
    if pictures and not query.text:
        relevance = relevance.held_by(pictures, judge.sample)
    elif pictures:
        toward = pictures.vectors.mean(axis=0) - judge.background.centre
        relevance = relevance.pulled(toward, MARK_PULL)
    rejected = query.unlike_rows[judge.vectors.present[query.unlike_rows]]
    return judge.trained(relevance, words.holders, words.described, rejected, pictures)


class _Search:
    """Some words with their model, over the whole collection. Filters only choose among its rows.

    Args:
        avoided: The searches for the words to avoid.
    """

    def __init__(self, words: Words, relevance: Relevance, avoided: list["_Search"]) -> None:
        self._words = words
        self._relevance = relevance
        self._avoided = avoided
        self._judge = words.judge
        self._unfiltered = self._judged(self._candidates(CONTENDERS))
        self._kept = self._unfiltered

    def ranking(self, allowed: Array, k: int, shortlist: int | None = None) -> Ranking:
        """The best `k` of the allowed rows."""
        text = self._words.text
        if self._is_by_text_alone:
            allowed = allowed & text.any_word
        least = CONTENDERS if k <= FEW_RESULTS else SHORTLIST
        size = max(least, shortlist or SHORTLIST_FACTOR * k)
        rows = self._unfiltered.rows[allowed[self._unfiltered.rows]]
        is_filtered = np.count_nonzero(allowed) < len(self._judge.rows)
        needs_more = is_filtered or size > CONTENDERS
        if needs_more and len(rows) < np.count_nonzero(allowed):
            rows = np.union1d(rows, self._candidates(size, allowed if is_filtered else None))
        scored = self._verdicts(rows)
        best = scored.take(top_k(scored.probabilities, k))
        share = text.share(best.rows)
        ranking = Ranking(best.rows, best.probabilities, best.by_picture, share)
        if not text.visible:
            return ranking
        probabilities, counts = self._with_the_rest(scored, allowed)
        has_percentages = self._judge.reads_words and is_calibrated(self._judge.index)
        return replace(
            ranking,
            probability=best.probabilities if has_percentages else None,
            reasons=self._reasons(best, share),
            matches=round(counts[probabilities > self.threshold].sum()),
            boxes=best.boxes,
            times=best.times,
        )

    @cached_property
    def threshold(self) -> float:
        """The probability that a match exceeds. A text can make one where no picture does."""
        if not is_better_empty(self._line, self._relevance.presence()):
            return self._line
        return NAME_FLOOR if self._words.text.complete.any() else 1

    @cached_property
    def _line(self) -> float:
        """Where the best list ends, of those that are not empty.

        Without a prior, low probabilities mean too little to be worth a place in the list.
        """
        line = match_threshold(*self._with_the_rest(self._unfiltered, self._judge.vectors.present))
        return line if self._judge.reads_words else max(line, NAME_FLOOR)

    @cached_property
    def _is_by_text_alone(self) -> bool:
        """Whether the model makes nothing of the words, so that only those who hold one count."""
        model = self._relevance
        is_blind = all(term is None for term in (model.prior, model.pull, model.points))
        return is_blind and bool(self._words.text.visible)

    @cached_property
    def _tiers(self) -> list[Array]:
        """Masks that part the rows by how far their texts put them ahead. The last is the rest."""
        text = self._words.text
        sure = text.complete >= COLUMN
        complete = text.complete > NOWHERE
        tiers = [sure, complete & ~sure, text.any_word & ~complete, ~text.any_word]
        if not text.narrowed.all():
            tiers = [*(tier & text.narrowed for tier in tiers), ~text.narrowed]
        return [tier for tier in tiers if tier.any()]

    def _candidates(self, size: int, allowed: Array | None = None) -> Array:
        """The rows to score: the best by their whole vectors, of all and of each leading tier."""
        masks = [tier if allowed is None else tier & allowed for tier in self._tiers[:-1]]
        shortlists = [
            self._judge.shortlist(direction, size, mask)
            for direction in self._relevance.directions()
            for mask in (allowed, *masks)
        ]
        return np.unique(np.concatenate(shortlists))

    def _verdicts(self, rows: Array) -> Verdicts:
        """Of some sorted rows. None is judged twice, unless two threads ask at once."""
        kept = self._kept
        new = np.setdiff1d(rows, kept.rows, assume_unique=True)
        if len(new):
            kept = Verdicts.joined([kept, self._judged(new)])
            self._kept = kept = kept.take(np.argsort(kept.rows))
        return kept.take(kept.rows.searchsorted(rows))

    def _judged(self, rows: Array) -> Verdicts:
        pieces = []
        for block in blocks(len(rows), BLOCK):
            pictures = self._judge.pictures(rows[block])
            verdicts = self._words.verdicts(self._relevance, rows[block], pictures)
            for search in self._avoided:
                lacks = search._lacks(rows[block], pictures)
                verdicts = verdicts._replace(probabilities=verdicts.probabilities * lacks)
            pieces.append(verdicts)
        return Verdicts.joined(pieces)

    def _lacks(self, rows: Array, pictures: Pictures) -> Array:
        """The probability that each row lacks these words; next to none if they would list it."""
        shows = self._words.verdicts(self._relevance, rows, pictures).probabilities
        return (1 - shows) * np.where(shows > self._line, RULED_OUT, 1)

    @cached_property
    def _sample(self) -> Verdicts:
        return self._judged(self._judge.sample_rows)

    def _with_the_rest(self, scored: Verdicts, among: Array) -> tuple[Array, Array]:
        """Probabilities with counts, where the sample stands for the rows that were not scored."""
        probabilities = [scored.probabilities]
        counts = [np.ones(len(scored.rows))]
        unscored = among.copy()
        unscored[scored.rows] = False
        for tier in self._tiers if unscored.any() else ():
            rest = unscored & tier
            stand_ins = self._sample.probabilities[rest[self._sample.rows]]
            probabilities.append(stand_ins)
            counts.append(np.full(len(stand_ins), np.count_nonzero(rest) / max(len(stand_ins), 1)))
        return np.concatenate(probabilities), np.concatenate(counts)

    def _reasons(self, best: Verdicts, shares: Array) -> list[Reason]:
        levels = self._words.text.level(best.rows)
        looks_right = best.by_encoder * self._relevance.presence() > self.threshold
        reasons: list[Reason] = []
        for level, share, is_seen in zip(levels, shares, looks_right, strict=True):
            by_text = EVIDENCE[level].reason
            if share <= 0.5 and not self._is_by_text_alone:
                reasons.append("picture")
            elif not is_seen or by_text in ("text", "place"):
                reasons.append(by_text)
            else:
                reasons.append("both" if share == 1 and by_text == "caption" else "picture")
        return reasons
