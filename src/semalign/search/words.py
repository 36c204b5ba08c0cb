"""One query's words in one index: what the pictures show, joined with what their texts hold."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from semalign.core.arrays import Array, dense, sigmoid
from semalign.core.features import Modality
from semalign.relevance.model import Relevance
from semalign.relevance.numbers import CAPTION_FLOOR, PARTIAL_LIFT, TEXT_PULL
from semalign.relevance.pictures import Pictures
from semalign.search.fulltext import DESCRIBED, EVIDENCE, TextMatch
from semalign.search.judge import NO_ROWS, Judge

RULED_OUT = 1e-6
"""What is left of the probability of an item that is to be avoided, or lacks a needed number."""
LEAST_LOG_ODDS = -30
"""No probability is rounded to zero."""

_FLOORS = np.array([evidence.floor for evidence in EVIDENCE])
_CEILINGS = np.array([evidence.ceiling for evidence in EVIDENCE])


class Verdicts(NamedTuple):
    """What is found for some rows.

    Attributes:
        by_picture: The probabilities without the rows' own texts, but for what those trained.
        by_encoder: Those by the prior alone; zero where it is not trusted.
        boxes, times: Each row's best region and best moment.
    """

    rows: Array
    probabilities: Array
    by_picture: Array
    by_encoder: Array
    boxes: Array
    times: Array

    @classmethod
    def joined(cls, pieces: list[Self]) -> Self:
        """The rows of all the pieces, in their order."""
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))

    def take(self, positions: Array) -> Self:
        """Some of the rows."""
        return type(self)(*(values[positions] for values in self))


class Words:
    """Some words, with where they stand in an index's texts and what that teaches the model.

    Attributes:
        holders: The pictures whose captions or labels hold them. No other kind of text teaches.
        expected: The model before the learner has corrected it.
    """

    def __init__(self, judge: Judge, text: str, target: Modality) -> None:
        self.judge = judge
        self.text = TextMatch(judge.index.catalogue, text)
        self.holders = self._holders() if target == "image" else NO_ROWS
        self.expected = judge.expecting(self.text.visible, self.holders)
        encoder = judge.index.encoders.text
        ranks_texts = target == "text" and len(judge.background.centre) > 0
        if ranks_texts and encoder and encoder.knows(self.text.visible):
            [vector] = dense(encoder.transform([self.text.visible]).euclidean())
            self.expected = self.expected.pulled(vector, TEXT_PULL)

    @cached_property
    def relevance(self) -> Relevance:
        """The model of these words, with no marks."""
        return self.judge.trained(self.expected, self.holders, self.described)

    @cached_property
    def described(self) -> Array:
        """The pictures whose texts might have held the words: those of a kind that a holder has."""
        if not len(self.holders):
            return NO_ROWS
        catalogue = self.judge.index.catalogue
        is_described = np.zeros(len(catalogue), bool)
        for rows in (catalogue.captioned(), catalogue.labelled()):
            is_described[rows] |= np.isin(self.holders, rows, kind="table").any()
        return np.flatnonzero(is_described & self.judge.vectors.present)

    def verdicts(self, relevance: Relevance, rows: Array, pictures: Pictures) -> Verdicts:
        """Each row's probability: the higher of what its picture and its texts give it."""
        boxes = np.full((len(rows), 4), np.nan)
        times = np.full(len(rows), np.nan)
        by_encoder = np.zeros(len(rows))
        scores = None
        if relevance.prior:
            scores = relevance.prior.scores(pictures)
            times = scores.times
            if relevance.trusts_prior:  # The best region for "Mango" would not be the cat.
                boxes = scores.boxes
                by_encoder = sigmoid(relevance.prior.log_odds(scores))
        log_odds = np.maximum(relevance.log_odds(pictures, scores), LEAST_LOG_ODDS)
        scale = CAPTION_FLOOR * max(relevance.presence(), RULED_OUT)
        by_picture = scale * sigmoid(log_odds)

        level = self.text.level(rows)
        share = self.text.share(rows)
        lifted = scale * sigmoid(log_odds + PARTIAL_LIFT * share)
        by_some_words = np.minimum(lifted, _CEILINGS[level])
        order = self._order(relevance, rows, pictures, log_odds)
        by_all_words = _FLOORS[level] + (_CEILINGS - _FLOORS)[level] * order
        probabilities = np.maximum(by_picture, np.where(share == 1, by_all_words, by_some_words))
        probabilities[~self.text.narrowed[rows]] *= RULED_OUT
        return Verdicts(rows, probabilities, by_picture, by_encoder, boxes, times)

    def _order(
        self, relevance: Relevance, rows: Array, pictures: Pictures, log_odds: Array
    ) -> Array:
        """From 0 to 1, the order among items that hold every word: by their titles and pictures.

        The learner was fitted to these very items, and lifts them all alike. So without a trusted
        prior it only breaks ties between titles. Liked examples take the titles' place, and the
        learner's correction is then left out, since it would cancel their pull.
        """
        is_informed = self.expected.trusts_prior or self.expected.pull is not None
        if relevance.pull is not self.expected.pull:
            if not is_informed:
                log_odds = replace(relevance, points=None).log_odds(pictures)
            return sigmoid(log_odds / 4)
        closeness = np.array([self.text.closeness.get(row, 0) for row in rows.tolist()])
        return sigmoid((closeness + (1 if is_informed else 0.01) * log_odds) / 4)

    def _holders(self) -> Array:
        """Without a joint encoder there is nothing else to go by, so holding the most will do."""
        present = self.judge.vectors.present
        if self.judge.reads_words:
            return np.flatnonzero((self.text.complete == DESCRIBED) & present)
        counts = self.text.described() * present
        return np.flatnonzero(counts == max(counts.max(), 1))
