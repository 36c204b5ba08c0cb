"""The method `match`: ranking by words, by words to avoid, and by marked examples."""

from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from semalign.core.arrays import Array, blocks, dense
from semalign.core.features import Modality
from semalign.core.ranking import top_k
from semalign.index.index import Index
from semalign.index.vectors import SHORTLIST
from semalign.relevance.model import Relevance
from semalign.relevance.numbers import CAPTION_FLOOR, MARK_PULL, NAME_FLOOR
from semalign.relevance.stopping import match_threshold
from semalign.search.fulltext import COLUMN, EVIDENCE, NOWHERE, TextMatch
from semalign.search.judge import Judge, is_calibrated
from semalign.search.query import EncodedQuery
from semalign.search.ranker import Ranking, Reason
from semalign.search.words import Verdicts, Words

BLOCK = 2048
SHORTLIST_FACTOR = 4
"""Of a large collection, so many items are scored for each result, and `SHORTLIST` at least."""


class MatchRanker:
    """Kept for as long as its index, with its edits, stays the same."""

    title = "Best match"
    summary = "Learns from your captions and labels, and says how likely each result is."

    def __init__(self, index: Index) -> None:
        self.index = index
        self.judge = cache(partial(Judge, index))
        self._words = lru_cache(32)(self._look_up)  # Each page of a search asks again.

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
        return self._search(query).ranking(k)

    def matching(self, query: EncodedQuery) -> Ranking:
        """All the likely matches. The shortlist grows until it has room for them."""
        search = self._search(query)
        k = SHORTLIST // SHORTLIST_FACTOR
        ranking = search.ranking(k)
        while ranking.matches and ranking.matches > k:
            k = ranking.matches + k
            ranking = search.ranking(k)
        return ranking.take(slice(ranking.matches))

    def _search(self, query: EncodedQuery) -> "_Search":
        avoided = [self._words(text, query.target) for text in query.exclude]
        return _Search(query, self._words(query.text, query.target), avoided)

    def _look_up(self, text: str, target: Modality) -> Words:
        return Words(self.judge(target), text, target)


class _Search:
    """One query. Its model and threshold come from the whole collection, whatever the filter."""

    def __init__(self, query: EncodedQuery, wanted: Words, avoided: list[Words]) -> None:
        self._query = query
        self._wanted = wanted
        self._avoided = avoided
        self._judge = wanted.judge
        self._relevance = self._marked()
        self._unfiltered = self._verdicts(self._candidates(SHORTLIST))

    def ranking(self, k: int) -> Ranking:
        allowed = self._query.allowed
        if self._is_by_text_alone:
            allowed = allowed & self._wanted.text.any_word
        scored = self._scored(allowed, max(SHORTLIST, SHORTLIST_FACTOR * k))
        best = scored.take(top_k(scored.probabilities, k))
        share = self._wanted.text.share(best.rows)
        ranking = Ranking(best.rows, best.probabilities, best.by_picture, share)
        if not self._query.text:
            return ranking
        probabilities, counts = self._with_the_rest(scored, allowed)
        has_percentages = self._query.target == "image" and is_calibrated(self._judge.index)
        return replace(
            ranking,
            probability=best.probabilities if has_percentages else None,
            reasons=self._reasons(best, share),
            matches=round(counts[probabilities > self._threshold].sum()),
            boxes=best.boxes,
            times=best.times,
        )

    def _marked(self) -> Relevance:
        """The words' model, with the liked and unliked examples."""
        query = self._query
        judge = self._judge
        has_marks = len(query.liked) or len(query.like_rows) or len(query.unlike_rows)
        if not (has_marks and len(judge.background.centre)):
            return self._wanted.relevance
        if query.target == "image":
            liked = query.liked
            crossed = [query.liked_texts, query.unliked_texts]
        else:
            liked = query.liked_texts
            crossed = [query.liked, query.unliked]

        relevance = self._wanted.expected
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
        wanted = self._wanted
        return judge.taught(relevance, wanted.holders, wanted.described, rejected, pictures)

    @cached_property
    def _is_by_text_alone(self) -> bool:
        """Whether the model makes nothing of the words, so that only those who hold one count."""
        model = self._relevance
        is_blind = all(term is None for term in (model.prior, model.pull, model.points))
        return is_blind and bool(self._query.text)

    @cached_property
    def _threshold(self) -> float:
        """If probably no picture shows the words, only an item's own texts can make it a match."""
        if self._is_by_text_alone:
            return NAME_FLOOR / 2
        everything = self._judge.vectors.present
        threshold = match_threshold(*self._with_the_rest(self._unfiltered, everything))
        presence = self._relevance.presence()
        return threshold if presence >= 0.5 else max(threshold, CAPTION_FLOOR * presence)

    @cached_property
    def _tiers(self) -> list[Array]:
        """Masks that part the rows by how far their texts put them ahead. The last is the rest."""
        text = self._wanted.text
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

    def _scored(self, allowed: Array, size: int) -> Verdicts:
        """The allowed candidates, by row. Those that were scored already are not scored again."""
        scored = self._unfiltered
        left_out = len(self._judge.rows) - np.count_nonzero(allowed)
        if len(scored.rows) < len(self._judge.rows) and (size > SHORTLIST or left_out):
            more = np.setdiff1d(self._candidates(size, allowed), scored.rows)
            scored = Verdicts.joined([scored, self._verdicts(more)])
            scored = scored.take(np.argsort(scored.rows))
        return scored.take(allowed[scored.rows])

    def _verdicts(self, rows: Array) -> Verdicts:
        pieces = []
        for block in blocks(len(rows), BLOCK):
            pictures = self._judge.pictures(rows[block])
            verdicts = self._wanted.verdicts(self._relevance, rows[block], pictures)
            for words in self._avoided:
                lacks = 1 - words.verdicts(words.relevance, rows[block], pictures).probabilities
                verdicts = verdicts._replace(probabilities=verdicts.probabilities * lacks)
            pieces.append(verdicts)
        return Verdicts.joined(pieces)

    @cached_property
    def _sample(self) -> Verdicts:
        return self._verdicts(self._judge.sample_rows)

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
        levels = self._wanted.text.level(best.rows)
        looks_right = best.by_encoder * self._relevance.presence() > self._threshold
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
