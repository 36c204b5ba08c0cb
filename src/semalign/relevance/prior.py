"""The prior: whether a picture shows some words, by a joint encoder alone.

A picture's score is the product of its vector with `q - mean(vocabulary)`, for the whole picture
and for its best region. Each score is set against that of the best rival, the word of the
vocabulary that fits there best. Two small fitted models turn these into probabilities:

    P(picture shows the words) = P(some picture does) × P(this one does | some picture does)
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from semalign.core.arrays import Array, Matrix, blocks, sigmoid
from semalign.core.parts import Parts
from semalign.relevance.numbers import MOMENT_PENALTY, fitted

LEADERS = 3
"""So many of the best pictures tell whether the collection shows the words at all."""


@dataclass(frozen=True, eq=False)
class Pictures:
    """Some pictures and videos, as the model sees them.

    Attributes:
        vectors: (n, d) of the whole items.
        parts: Their regions or moments. An item may have none.
        rivals, part_rivals: The vocabulary's best score on each item, and on each part.
    """

    vectors: Matrix
    parts: Parts
    rivals: Array
    part_rivals: Array

    def __len__(self) -> int:
        return len(self.rivals)

    def __getitem__(self, items: Array) -> Self:
        part_rivals = self.part_rivals[self.parts.positions(items)]
        return type(self)(self.vectors[items], self.parts[items], self.rivals[items], part_rivals)


class Scores(NamedTuple):
    """How some words fit each of n items.

    Attributes:
        features: (n, 5) the whole picture's score and its lead over the best rival, the same for
            the best region, and whether there are regions. Without any, the whole stands in.
        moments: How many a video has; 1 for a picture.
        boxes, times: (n, 4) and (n,), the best region and the best moment. NaN for none.
    """

    features: Array
    moments: Array
    boxes: Array
    times: Array


class Vocabulary:
    """The rivals' unit vectors, and the spread of their scores on a sample of whole pictures."""

    def __init__(self, vectors: Array, sample: Array) -> None:
        self.vectors = vectors
        self.mean = vectors.mean(axis=0)
        self.centre = sample.mean(axis=0)
        self.spread = float((sample @ (vectors - self.mean).T).std()) or 1.0

    def scores(self, words: Array, pictures: Pictures) -> Scores:
        """Score the pictures by the unit vector of some words, in units of the spread."""
        direction = (words - self.mean).astype(np.float32)
        parts = pictures.parts
        whole = pictures.vectors @ direction
        whole = np.column_stack([whole, whole - pictures.rivals])
        region = whole.copy()
        boxes = np.full((len(pictures), 4), np.nan)
        times = np.full(len(pictures), np.nan)

        has_parts = parts.counts > 0
        if has_parts.any():
            best, score = _best_parts(parts, direction)
            region[has_parts] = np.column_stack([score, score - pictures.part_rivals[best]])
            boxes[has_parts] = parts.boxes[best]
            times[has_parts] = parts.times[best]

        # A video is judged as its best moment is, which is a picture without regions.
        is_video = ~np.isnan(times)
        whole[is_video] = region[is_video]
        boxes[is_video] = np.nan
        features = np.column_stack(
            [whole / self.spread, region / self.spread, ~np.isnan(boxes[:, 0])]
        )
        return Scores(features, np.where(is_video, parts.counts, 1), boxes, times)


class Prior:
    """What the encoder makes of some words, in one collection.

    Args:
        words: Their unit vector.
        best: Pictures among which are the collection's best for the words, whatever the filter.
    """

    def __init__(self, words: Array, vocabulary: Vocabulary, best: Pictures) -> None:
        self.words = words
        self.vocabulary = vocabulary
        features = self.scores(best).features
        strengths = (features[:, 0] + features[:, 2]) / 2
        leaders = np.argsort(-strengths)[:LEADERS]
        self.context = np.array(
            [
                strengths[leaders].mean(),
                vocabulary.centre @ (words - vocabulary.mean) / vocabulary.spread,
                (vocabulary.vectors @ words).max(),
            ]
        )
        self.presence_features = np.append(features[leaders].mean(axis=0), self.context)

    @cached_property
    def presence(self) -> float:
        """The log odds that some picture of the collection shows the words."""
        return float(fitted().present(self.presence_features[None])[0])

    def scores(self, pictures: Pictures) -> Scores:
        """How the words fit some pictures."""
        return self.vocabulary.scores(self.words, pictures)

    def features(self, scores: Scores) -> Array:
        """Each picture's own, then the query's: the leaders' score, the collection's mean score,
        and the cosine with the nearest word of the vocabulary."""
        return np.hstack([scores.features, np.tile(self.context, (len(scores.features), 1))])

    def log_odds(self, scores: Scores) -> Array:
        """That each picture shows the words, given that some picture does."""
        return fitted().shows(self.features(scores)) - MOMENT_PENALTY * np.log(scores.moments)


def _best_parts(parts: Parts, direction: Array) -> tuple[Array, Array]:
    """For each item that has parts: the position of its best one, and that one's score."""
    # A small block of codes is still in the processor's cache after it has become floats.
    products = [parts.codes[block] @ direction for block in blocks(len(parts.codes), 256)]
    scores = np.concatenate(products) * parts.scales
    starts = parts.starts[parts.counts > 0]
    tops = np.maximum.reduceat(scores, starts)
    winners = np.flatnonzero(scores == np.repeat(tops, parts.counts[parts.counts > 0]))
    return winners[np.searchsorted(winners, starts)], tops
