"""The method `match`: ranking by words, by words to avoid, and by marked examples."""

from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from semalign.core.arrays import Array, blocks, dense, sigmoid
from semalign.core.features import Modality
from semalign.core.ranking import top_k
from semalign.index.index import Index
from semalign.index.vectors import SHORTLIST
from semalign.relevance.model import Relevance
from semalign.relevance.numbers import CAPTION_FLOOR, MARK_PULL, PARTIAL_LIFT, TEXT_PULL
from semalign.relevance.prior import Pictures
from semalign.relevance.stopping import match_threshold
from semalign.search.fulltext import COLUMN, DESCRIBED, EVIDENCE, NOWHERE, TextMatch
from semalign.search.judge import Judge, is_calibrated
from semalign.search.query import EncodedQuery
from semalign.search.ranker import Ranking, Reason

BLOCK = 2048
SHORTLIST_FACTOR = 4
"""Of a large collection, so many items are scored for each result, and `SHORTLIST` at least."""
RULED_OUT = 1e-6
"""What is left of the probability of an item that lacks a number which narrows the search."""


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
        """All the likely matches."""
        search = self._search(query)
        k = 1
        while True:
            ranking = search.ranking(k)
            if (ranking.matches or 0) <= k:
                return ranking.take(slice(ranking.matches))
            k = 2 * (ranking.matches or 0)

    def _search(self, query: EncodedQuery) -> "_Search":
        avoided = [self._words(text, query.target) for text in query.exclude]
        return _Search(query, self._words(query.text, query.target), avoided)

    def _look_up(self, text: str, target: Modality) -> "Words":
        return Words(self.judge(target), text, target)


class Verdicts(NamedTuple):
    """For some rows: their probabilities, those by the pictures alone, and their best parts."""

    rows: Array
    probabilities: Array
    by_picture: Array
    boxes: Array
    times: Array


class Words:
    """Some words, with where they stand in an index's texts and what that teaches the model."""

    def __init__(self, judge: Judge, text: str, target: Modality) -> None:
        self.judge = judge
        self.text = TextMatch(judge.index.catalogue, text)
        self.holders = self._holders() if target == "image" else np.zeros(0, int)
        self.expected = judge.expecting(self.text.visible, self.holders)
        encoder = judge.index.encoders.text
        if target == "text" and len(judge.centre) and encoder and encoder.knows(self.text.visible):
            [vector] = dense(encoder.transform([self.text.visible]).euclidean())
            self.expected = self.expected.pulled(vector, TEXT_PULL)

    @cached_property
    def relevance(self) -> Relevance:
        """The model of these words, with no marks."""
        return self.judge.taught(self.expected, self.holders, self.silent)

    @cached_property
    def silent(self) -> Array:
        """The pictures whose texts might have held the words. A label is silent on "sleeping"
        only if some label holds that."""
        catalogue = self.judge.index.catalogue
        in_labels = np.isin(self.holders, catalogue.labelled()).any()
        in_captions = np.isin(self.holders, catalogue.captioned()).any()
        is_silent = np.zeros(len(catalogue), bool)
        is_silent[catalogue.labelled()] |= in_labels
        is_silent[catalogue.captioned()] |= in_captions
        return np.flatnonzero(is_silent & self.judge.vectors.present)

    def verdicts(self, relevance: Relevance, rows: Array, pictures: Pictures) -> Verdicts:
        """Join what the pictures show with what their texts hold."""
        boxes = np.full((len(rows), 4), np.nan)
        times = np.full(len(rows), np.nan)
        scores = None
        if relevance.prior:
            scores = relevance.prior.scores(pictures)
            times = scores.times
            boxes = scores.boxes if relevance.trust > 0.5 else boxes
        log_odds = relevance.log_odds(pictures, scores)
        scale = CAPTION_FLOOR * relevance.presence
        by_picture = scale * sigmoid(log_odds)

        floors, ceilings = np.array([(e.floor, e.ceiling) for e in EVIDENCE])[
            self.text.level(rows)
        ].T
        share = self.text.share(rows)
        by_some_words = np.minimum(scale * sigmoid(log_odds + PARTIAL_LIFT * share), ceilings)
        by_all_words = floors + (ceilings - floors) * self._order(relevance, rows, log_odds)
        probabilities = np.maximum(by_picture, np.where(share == 1, by_all_words, by_some_words))
        probabilities[~self.text.narrowed[rows]] *= RULED_OUT
        return Verdicts(rows, probabilities, by_picture, boxes, times)

    @cached_property
    def _closeness(self) -> dict[int, float]:
        return self.text.closeness()

    def _order(self, relevance: Relevance, rows: Array, log_odds: Array) -> Array:
        """From 0 to 1, the order among items that hold every word: titles first, then pictures.

        A model that was learned from these very items cannot tell them apart, so it breaks ties.
        """
        closeness = np.array([self._closeness.get(row, 0) for row in rows.tolist()])
        weight = max(relevance.trust if relevance.prior else 0, relevance.pull is not None, 0.01)
        return sigmoid((closeness + weight * log_odds) / 4)

    def _holders(self) -> Array:
        """The pictures whose captions and labels hold every word.

        Without a joint encoder there is nothing else to go by, so those that hold the most do.
        """
        present = self.judge.vectors.present
        if self.judge.reads_words:
            return np.flatnonzero((self.text.complete == DESCRIBED) & present)
        counts = self.text.described() * present
        return np.flatnonzero(counts == max(counts.max(), 1))


class _Search:
    """One query. Its model and its threshold come from the whole collection, whatever the filter."""

    def __init__(self, query: EncodedQuery, wanted: Words, avoided: list[Words]) -> None:
        self.query = query
        self.wanted = wanted
        self.avoided = avoided
        self.judge = wanted.judge
        self.relevance = self._marked()
        self.overall = self._verdicts(self._candidates(None, SHORTLIST))

    def ranking(self, k: int) -> Ranking:
        allowed = self.query.allowed
        if not self._has_order:
            allowed = allowed & self.wanted.text.any_word
        size = max(SHORTLIST, SHORTLIST_FACTOR * k)
        scored = self.overall
        if len(scored.rows) < len(self.judge.rows):
            is_narrowed = np.count_nonzero(allowed) < len(self.judge.rows) - SHORTLIST // 2
            more = self._candidates(allowed if is_narrowed else None, size)
            scored = _joined([scored, self._verdicts(np.setdiff1d(more, scored.rows))])
        scored = _taken(scored, np.argsort(scored.rows))
        scored = _taken(scored, allowed[scored.rows])
        best = _taken(scored, top_k(scored.probabilities, k))
        share = self.wanted.text.share(best.rows)
        ranking = Ranking(best.rows, best.probabilities, best.by_picture, share)
        if not self.query.text:
            return ranking
        probabilities, counts = self._with_the_rest(scored, allowed)
        return replace(
            ranking,
            probability=best.probabilities if self._is_calibrated else None,
            reasons=self._reasons(best),
            matches=round(counts[probabilities > self._threshold].sum()),
            boxes=best.boxes,
            times=best.times,
        )

    @cached_property
    def _has_order(self) -> bool:
        """Whether there is more to go by than the words that the items hold."""
        model = self.relevance
        learned = (model.prior, model.pull, model.points)
        return not self.query.text or any(part is not None for part in learned)

    @cached_property
    def _is_calibrated(self) -> bool:
        return self.query.target == "image" and is_calibrated(self.judge.index)

    @cached_property
    def _threshold(self) -> float:
        """If probably no picture shows the words, only an item's own texts can make a match."""
        threshold = match_threshold(*self._with_the_rest(self.overall, self.judge.vectors.present))
        if not self._has_order:
            return max(threshold, EVIDENCE[1].floor)
        presence = self.relevance.presence
        return threshold if presence >= 0.5 else max(threshold, CAPTION_FLOOR * presence)

    def _marked(self) -> Relevance:
        """The words' model, with the liked and unliked examples."""
        query = self.query
        judge = self.judge
        if (
            not len(judge.centre)
            or query.modalities == ["text"]
            and not (len(query.like_rows) + len(query.unlike_rows))
        ):
            return self.wanted.relevance
        liked, crossed = query.liked, [query.liked_texts, query.unliked_texts]
        if query.target == "text":
            liked, crossed = query.liked_texts, [query.liked, query.unliked]
        relevance = self.wanted.expected
        # An example of the other modality has no place among the items, but it has a direction.
        for examples, sign in zip(crossed, (1, -1), strict=True):
            if len(examples) and examples.shares_space_with(judge.vectors.shape):
                relevance = relevance.pulled(dense(examples.values).mean(axis=0), sign * MARK_PULL)
        examples = []
        if len(liked):
            vectors = dense(liked.euclidean())
            relevance = relevance.pulled(vectors.mean(axis=0) - judge.centre, MARK_PULL)
            examples = [judge.outside(vectors)]
        rejected = query.unlike_rows[judge.vectors.present[query.unlike_rows]]
        holders = np.setdiff1d(self.wanted.holders, rejected)
        return judge.taught(relevance, holders, self.wanted.silent, examples, rejected)

    @cached_property
    def _tiers(self) -> list[Array]:
        """Masks of the rows that their texts put ahead, which must not be lost in a shortlist."""
        text = self.wanted.text
        sure = text.complete >= COLUMN
        complete = text.complete > NOWHERE
        tiers = [sure, complete & ~sure, text.any_word & ~complete, ~text.any_word]
        if not text.narrowed.all():
            tiers = [*(tier & text.narrowed for tier in tiers), ~text.narrowed]
        return [tier for tier in tiers if tier.any()]

    def _candidates(self, allowed: Array | None, size: int) -> Array:
        """The rows to score: the best of each tier by their whole vectors."""
        found = []
        for direction in self.relevance.directions():
            found.append(self.judge.shortlist(direction, size, allowed))
            for tier in self._tiers[:-1]:
                among = tier if allowed is None else tier & allowed
                found.append(self.judge.shortlist(direction, size, among))
        return np.unique(np.concatenate(found))

    def _verdicts(self, rows: Array) -> Verdicts:
        pieces = [rows[block] for block in blocks(len(rows), BLOCK)]
        return _joined([self._judged(piece, self.judge.pictures(piece)) for piece in pieces])

    def _judged(self, rows: Array, pictures: Pictures) -> Verdicts:
        verdicts = self.wanted.verdicts(self.relevance, rows, pictures)
        for words in self.avoided:
            lacks = 1 - words.verdicts(words.relevance, rows, pictures).probabilities
            verdicts = verdicts._replace(probabilities=verdicts.probabilities * lacks)
        return verdicts

    @cached_property
    def _sample(self) -> Verdicts:
        return self._judged(self.judge.sample_rows, self.judge.sample)

    def _with_the_rest(self, scored: Verdicts, among: Array) -> tuple[Array, Array]:
        """Probabilities with counts, where the sample stands for the rows that were not scored."""
        probabilities = [scored.probabilities]
        counts = [np.ones(len(scored.rows))]
        unscored = among.copy()
        unscored[scored.rows] = False
        for tier in self._tiers if unscored.any() else ():
            rest = unscored & tier
            stand_ins = self._sample.probabilities[rest[self.judge.sample_rows]]
            probabilities.append(stand_ins)
            counts.append(np.full(len(stand_ins), np.count_nonzero(rest) / max(len(stand_ins), 1)))
        return np.concatenate(probabilities), np.concatenate(counts)

    def _reasons(self, best: Verdicts) -> list[Reason]:
        text = self.wanted.text
        reasons: list[Reason] = []
        for level, share, by_picture in zip(
            text.level(best.rows), text.share(best.rows), best.by_picture, strict=True
        ):
            evidence = EVIDENCE[level]
            looks_right = by_picture > min(self._threshold, 0.5) and self.relevance.prior
            if share <= 0.5:
                reasons.append("picture")
            elif not looks_right or evidence.reason in ("text", "place"):
                reasons.append(evidence.reason)
            else:
                reasons.append("both" if share == 1 and level >= COLUMN else "picture")
        return reasons


def _joined(pieces: list[Verdicts]) -> Verdicts:
    return Verdicts(*map(np.concatenate, zip(*pieces, strict=True)))


def _taken(verdicts: Verdicts, positions: Array) -> Verdicts:
    return Verdicts(*(values[positions] for values in verdicts))
