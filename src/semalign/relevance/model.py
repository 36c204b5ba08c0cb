"""The whole model: the prior, and what captions, labels, marks and rejections add to it.

    log odds = trust × prior + (1 - trust) × likeness + pull + correction

The holders are the pictures whose captions or labels hold the words. If the prior fails to favour
them, as for a pet's name, it is not trusted, and the likeness to the holders takes its place.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from semalign.core.arrays import Array, Matrix, dense, sigmoid
from semalign.relevance.learner import Observations, cosines, directions, kernel, most_probable
from semalign.relevance.numbers import BASE_LOG_ODDS, fitted
from semalign.relevance.prior import Pictures, Prior, Scores

OTHERS = 200
"""The most pictures that are observed besides the holders and the marked ones."""


@dataclass(frozen=True, eq=False)
class Relevance:
    """What is believed about some words. Each step of learning gives a new one.

    Attributes:
        sample: Random pictures of the collection.
        centre: Their mean.
        prior, trust: None without words or a joint encoder; and its weight, from 0 to 1.
        holders: The holders' directions from the centre.
        pull: The slopes of a linear term that is zero at the centre.
        points, coefficients: The observed pictures' directions, and the learner's fit.
    """

    sample: Pictures
    centre: Array
    prior: Prior | None = None
    trust: float = 1
    holders: Array | None = None
    pull: Array | None = None
    points: Array | None = None
    coefficients: Array | None = None

    @property
    def presence(self) -> float:
        """The probability that some picture shows the words. An example settles that."""
        if self.prior is None or self.holders is not None or self.pull is not None:
            return 1
        return float(sigmoid(np.array(self.prior.presence)))

    def log_odds(self, pictures: Pictures, scores: Scores | None = None) -> Array:
        """That each picture shows the words, given that some picture does."""
        log_odds = np.full(len(pictures), BASE_LOG_ODDS)
        if self.prior:
            log_odds = self.prior.log_odds(scores or self.prior.scores(pictures))
        if self.holders is not None:
            likeness = fitted().alike(self.likeness_features(pictures.vectors))
            log_odds = self.trust * log_odds + (1 - self.trust) * likeness
        if self.pull is not None:
            log_odds += pictures.vectors @ self.pull - self.centre @ self.pull
        if self.points is not None:
            covariance = kernel(cosines(pictures.vectors, self.centre, self.points))
            log_odds += covariance @ self.coefficients
        return log_odds

    def held_by(self, holders: Pictures) -> Self:
        """Take in the holders, and judge by them how far to trust the prior."""
        trust = sigmoid(fitted().known(self.trust_features(holders)[None]))[0] if self.prior else 0
        return replace(self, trust=float(trust), holders=self._points(holders))

    def pulled(self, direction: Array, slope: float) -> Self:
        """Add `slope` log odds for each standard deviation by which a picture lies that way."""
        spread = float((self.sample.vectors @ direction).std()) or 1.0
        pull = (slope / spread * direction).astype(np.float32)
        return replace(self, pull=pull if self.pull is None else self.pull + pull)

    def corrected(self, yes: Pictures, no: Pictures, others: Pictures, is_silent: Array) -> Self:
        """Learn from pictures that show the words, some that do not, and others."""
        log_odds = self.log_odds(others)
        near = np.argsort(-log_odds)[:OTHERS]
        expected = sigmoid(log_odds + fitted().silence * is_silent)[near]
        observed = Observations(
            points=np.vstack([self._points(yes), self._points(no), self._points(others)[near]]),
            log_odds=np.concatenate([self.log_odds(yes), self.log_odds(no), log_odds[near]]),
            targets=np.concatenate([np.ones(len(yes)), np.zeros(len(no)), expected]),
            weights=np.concatenate([np.ones(len(yes) + len(no)), np.full(len(near), 0.3)]),
        )
        covariance = kernel(observed.points.astype(float) @ observed.points.T)
        coefficients = most_probable(covariance, observed).astype(np.float32)
        return replace(self, points=observed.points, coefficients=coefficients)

    def likeness_features(self, vectors: Matrix) -> Array:
        """Each picture's mean cosine with the holders; theirs with each other; their fewness."""
        assert self.holders is not None
        mean = self.holders.mean(axis=0)
        likeness = cosines(vectors, self.centre, mean[None])[:, 0]
        context = np.tile([mean @ mean, 1 / len(self.holders)], (len(likeness), 1))
        return np.column_stack([likeness, context])

    def trust_features(self, holders: Pictures) -> Array:
        """How much the prior favours the holders, and its log odds of any picture at all."""
        assert self.prior is not None
        usual = sigmoid(self.log_odds(self.sample)).mean()
        ratios = sigmoid(self.log_odds(holders)) / usual
        return np.array([np.log(0.1 + 0.9 * ratios).sum(), self.prior.presence])

    def directions(self) -> list[Array]:
        """Where among the whole vectors to look for the best pictures."""
        found = [self.prior.words - self.prior.vocabulary.mean] if self.prior else []
        learned = np.zeros_like(self.centre) if self.pull is None else self.pull
        if self.points is not None:
            learned = learned + fitted().variance * self.coefficients @ self.points
        return [*found, learned] if learned.any() or not found else found

    def _points(self, pictures: Pictures) -> Array:
        return directions(dense(pictures.vectors), self.centre)
