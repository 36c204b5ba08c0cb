"""The prior: whether a picture shows some words, by a joint encoder alone.

The words are scored on the whole picture and on its best region. Each score is set against that of
the best rival, the word of the vocabulary that fits there best. Two small networks then give

    P(the picture shows the words) = P(some picture does) × P(this one does | some picture does).
"""

from typing import NamedTuple

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.parts import Parts
from semalign.relevance.numbers import MOMENT_PENALTY, fitted
from semalign.relevance.pictures import Background, Pictures

CONTENDERS = 200
"""The collection's best pictures are looked for among so many of the best whole vectors."""
LEADERS = 3
"""So many of the best pictures tell whether the collection shows the words at all."""
FOLLOWER = 10
"""If the picture of this rank fits nearly as well as the leaders, the thing is a common one."""


class PriorScores(NamedTuple):
    """How some words fit each of n items.

    Attributes:
        fits: (n, 4) the whole picture's score and its lead over the best rival, and the same for
            the best region. Where there are no regions, the whole picture stands in.
        moments: How many a video has; 1 for a picture.
        boxes, times: (n, 4) and (n,), the best region and the best moment. NaN for none.
    """

    fits: Array
    moments: Array
    boxes: Array
    times: Array

    @property
    def has_regions(self) -> Array:
        """(n,)."""
        return ~np.isnan(self.boxes[:, 0])


class Prior:
    """What the encoder makes of some words, in one collection.

    Args:
        words: Their unit vector.
        contenders: The collection's `CONTENDERS` best pictures by their whole vectors.
    """

    def __init__(self, words: Array, background: Background, contenders: Pictures) -> None:
        self.direction = background.direction(words)
        self._spread = background.spread
        usual = background.sample @ self.direction
        query_features = [
            usual.mean(),
            usual.std(),
            (background.vocabulary @ words).max(),  # How near it is to an everyday word.
            background.mean_word @ words,  # How vague it is.
            background.smallness,
        ]
        scores = self.scores(contenders)
        strengths = (scores.fits[:, 0] + scores.fits[:, 2]) / 2
        order = np.argsort(-strengths)
        leaders = order[:LEADERS]
        follower = order[:FOLLOWER][-1]
        self._context = np.array([strengths[leaders].mean(), strengths[follower], *query_features])
        leaders_fits = [*scores.fits[leaders[0]], *scores.fits[leaders].mean(axis=0)]
        self.presence_features = np.array(
            [*leaders_fits, scores.has_regions[leaders].mean(), *query_features]
        )

    def presence(self) -> float:
        """The log odds that some picture of the collection shows the words."""
        return float(fitted().present(self.presence_features))

    def log_odds(self, scores: PriorScores) -> Array:
        """That each picture shows the words, given that some picture does."""
        return fitted().shows(self.features(scores)) - MOMENT_PENALTY * np.log(scores.moments)

    def features(self, scores: PriorScores) -> Array:
        """Each picture's own, and then those that all share."""
        shared = np.tile(self._context, (len(scores.fits), 1))
        return np.column_stack([scores.fits, scores.has_regions, shared])

    def scores(self, pictures: Pictures) -> PriorScores:
        """How the words fit some pictures."""
        parts = pictures.parts
        score = pictures.vectors @ self.direction
        whole = np.column_stack([score, score - pictures.rivals / self._spread])
        region = whole.copy()
        boxes = np.full((len(pictures), 4), np.nan)
        times = np.full(len(pictures), np.nan)

        has_parts = parts.counts > 0
        if has_parts.any():
            best, score = _best_parts(parts, self.direction)
            lead = score - pictures.part_rivals[best] / self._spread
            region[has_parts] = np.column_stack([score, lead])
            boxes[has_parts] = parts.boxes[best]
            times[has_parts] = parts.times[best]

        # A video is judged as its best moment is, which is a picture without regions.
        is_video = ~np.isnan(times)
        whole[is_video] = region[is_video]
        boxes[is_video] = np.nan
        return PriorScores(
            np.hstack([whole, region]), np.where(is_video, parts.counts, 1), boxes, times
        )


def _best_parts(parts: Parts, direction: Array) -> tuple[Array, Array]:
    """For each item that has parts: the position of its best one, and that one's score."""
    # A small block of codes is still in the processor's cache after it has become floats.
    products = [parts.codes[block] @ direction for block in blocks(len(parts.codes), 256)]
    scores = np.concatenate(products) * parts.scales
    has_parts = parts.counts > 0
    tops = np.maximum.reduceat(scores, parts.starts[has_parts])
    winners = np.flatnonzero(scores == np.repeat(tops, parts.counts[has_parts]))
    return winners[np.searchsorted(winners, parts.starts[has_parts])], tops
