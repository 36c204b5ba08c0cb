"""What `match` makes of some words, for the pictures or the texts of one index."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from semalign.core.arrays import Array, Matrix, dense, unit_rows
from semalign.core.features import Modality
from semalign.index.index import Index
from semalign.index.model import Model
from semalign.index.terms import subject
from semalign.relevance.lines import Cloud, Lines
from semalign.relevance.match import PROMPT, Lesson, Match, all_of, share_of
from semalign.search.calibration import current_match, described_pictures, is_joint
from semalign.search.fulltext import Mention, Mentions

SAMPLE, TEACHERS, LEARNED_WORDS = 1000, 2000, 6
HOLDERS, NEAR_OTHERS, FAR_OTHERS = 200, 300, 200
"""The most pictures that teach one word, so that its fit takes a few milliseconds at any size."""
LIFT_WITH_PRIOR, LIFT_ALONE = 2, 6
"""What an item's holding a word adds to that word's log odds."""
LACKS_SERIAL = -12
UNSAID = 0.75
"""The share of the prior's chance that captions leave, unless they are complete and hold the query.
Labels may call green apples "Granny Smith", and keep "green" and "apple" for peppers and juice."""
KNOWN_FROM = 3
"""If so many described pictures hold the words, the encoder need not know them."""


def query_vectors(model: Model, texts: list[str]) -> tuple[Array, Array]:
    """Under a joint encoder: each text's mean with its prompted form, and that form alone."""
    vectors = model.text_features([*texts, *map(PROMPT.format, texts)]).values
    bare, prompted = np.split(vectors, 2)
    return unit_rows(bare + prompted), prompted


@dataclass(frozen=True)
class Guess:
    """Some words, with a line of log odds for each.

    Attributes:
        prior, unsaid: The line of all the words, and the share of its chance that always stays.
        lift: What holding a word adds to its log odds.
        prompted: The words' vector, where only the encoder can tell if any picture shows them.
    """

    mentions: Mentions
    lines: Lines
    prior: Lines
    unsaid: float
    lift: float
    prompted: Array | None

    def odds(self, vectors: Matrix, rows: Array | None = None) -> Array:
        """By the vectors alone; or, given their rows, also by the words that those hold."""
        odds, shift = self.lines.at(vectors), np.zeros(vectors.shape[0])
        if rows is not None:
            for column, word in enumerate(self.mentions.each):
                odds[:, column] += self.lift * word.held[rows]
            for held in self.mentions.serials.values():
                shift[~held[rows]] += LACKS_SERIAL
        least = share_of(self.prior.at(vectors)[:, 0], self.unsaid) if self.unsaid else -np.inf
        return np.maximum(all_of(odds), least) + shift


class _Teachers(NamedTuple):
    """A sample of the described pictures."""

    rows: Array
    vectors: Array
    has_caption: Array
    has_label: Array


class Guesser:
    """Each word is learned when it is asked for, so an edit costs only a new one of these."""

    def __init__(self, index: Index, target: Modality) -> None:
        self.index, self.target, self.shelf = index, target, index.shelf(target)
        self.sample = _some(np.flatnonzero(self.shelf.present), SAMPLE)
        self.cloud = Cloud(self.vectors(self.sample))
        # Each page of a search asks again.
        self.guess = lru_cache(4)(self._guess)

    def vectors(self, rows: Array) -> Matrix:
        return self.shelf.features(rows).euclidean()

    @cached_property
    def match(self) -> Match:
        return current_match(self.index)

    def _guess(self, text: str) -> Guess:
        mentions = Mentions(self.index.catalogue, subject(text))
        prior, prompted = self._prior(mentions.visible)
        lessons = self._lessons(mentions)
        holders = np.count_nonzero(mentions.every_word[self._described])
        credence = self.match.credence(prior, lessons.values(), self.cloud) if lessons else 1
        prior = self.cloud.flattened(prior, credence)
        lines = [prior] * max(len(mentions.each), 1)
        for number, lesson in lessons.items():
            lines[number] = self.match.corrected(prior, credence, lesson, self.cloud)
        is_settled = not lessons or (holders and self.match.finds_captions_complete())
        return Guess(
            mentions,
            Lines.joined(lines),
            prior,
            unsaid=0 if is_settled else UNSAID * credence,
            lift=LIFT_WITH_PRIOR if prior.slopes.any() else LIFT_ALONE,
            prompted=prompted if holders < KNOWN_FROM else None,
        )

    def _prior(self, text: str) -> tuple[Lines, Array | None]:
        model, width = self.index.model, len(self.cloud.centre)
        if self.target == "image" and is_joint(model):
            (query,), (prompted,) = query_vectors(model, [text])
            return self.match.pretrained(query, self.cloud), prompted
        if self.target == "text" and width and model.needed_encoder("text").knows(text):
            [query] = dense(model.text_features([text]).euclidean())
            return self.match.prior(query, self.cloud), None
        return Lines.flat(width, self.match.intercept), None

    @cached_property
    def _described(self) -> Array:
        return described_pictures(self.index)

    @cached_property
    def _teachers(self) -> _Teachers:
        rows, catalogue = _some(self._described, TEACHERS), self.index.catalogue
        filled = (np.isin(rows, found) for found in (catalogue.captioned(), catalogue.labelled()))
        return _Teachers(rows, self.cloud.normalised(self.vectors(rows)), *filled)

    def _lessons(self, mentions: Mentions) -> dict[int, Lesson]:
        """By their numbers, those of the rarest words that some picture holds."""
        words = mentions.each if self.target == "image" else []
        holders = [word.described[self.shelf.present[word.described]] for word in words]
        held = [n for n in np.argsort(list(map(len, holders))).tolist() if len(holders[n])]
        return {n: self._lesson(words[n], holders[n]) for n in held[:LEARNED_WORDS]}

    def _lesson(self, word: Mention, holders: Array) -> Lesson:
        """Pictures that hold the word, the most similar that do not, and some for all the rest."""
        teachers, rows = self._teachers, _some(holders, HOLDERS)
        held = self.cloud.normalised(self.vectors(rows))
        # That a label is not "baby" says nothing, unless some label is.
        speaks = teachers.has_caption & word.in_captions | teachers.has_label & word.in_labels
        others = np.argsort(teachers.vectors @ -held.mean(axis=0))
        others = others[(speaks & ~np.isin(teachers.rows, holders))[others]]
        near, far = np.split(others, [NEAR_OTHERS])
        step = len(far) // FAR_OTHERS + 1
        weights = np.repeat([1, step], [len(near), len(far := far[::step])])
        excess = len(rows) / len(holders) * len(self._described) / len(teachers.rows)
        lacking = teachers.vectors[np.concatenate([near, far])]
        return Lesson(held, word.strengths(rows), lacking, weights, excess)


def _some(rows: Array, limit: int) -> Array:
    return np.sort(np.random.default_rng(0).choice(rows, min(limit, len(rows)), replace=False))
