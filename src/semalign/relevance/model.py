"""The whole model: the prior, and what captions, labels, marks and rejections add to it.

    log odds = trust × prior + (1 - trust) × likeness + pull + correction

The holders are the pictures whose captions or labels hold the words. If the prior fails to favour
them, as with a cat called Mango, it is not trusted, and the likeness to them takes its place.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from semalign.core.arrays import Array, dense, sigmoid
from semalign.relevance.learner import kernel, most_probable, observe
from semalign.relevance.likeness import Likeness
from semalign.relevance.numbers import BASE_LOG_ODDS, STRAY_SHARE, fitted
from semalign.relevance.pictures import Background, Pictures
from semalign.relevance.prior import Prior, PriorScores


@dataclass(frozen=True, eq=False)
class Relevance:
    """What is believed about some words. Each step of learning gives a new one.

    Attributes:
        prior: None without words, or without a joint encoder.
        likeness: None without holders, or without a joint encoder.
        trust: The prior's weight against it, from 0 to 1.
        surest: A cap on the log odds by those two, so that marks can reorder sure pictures.
        pull: The slopes of a linear term that is zero at the collection's centre.
        points, coefficients: The observed pictures, and the learner's fit to them.
    """

    background: Background
    prior: Prior | None = None
    likeness: Likeness | None = None
    trust: float = 1
    surest: float = np.inf
    pull: Array | None = None
    points: Array | None = None
    coefficients: Array | None = None

    @property
    def trusts_prior(self) -> bool:
        """Whether the encoder probably knows the words."""
        return self.prior is not None and self.trust > 0.5

    def presence(self) -> float:
        """The probability that some picture shows the words. Any example settles that."""
        if self.prior is None or self.likeness or self.pull is not None:
            return 1
        return float(sigmoid(np.array(self.prior.presence())))

    def log_odds(self, pictures: Pictures, scores: PriorScores | None = None) -> Array:
        """That each picture shows the words, given that some picture does.

        Args:
            scores: The prior's scores of these pictures, if they are at hand.
        """
        vectors = pictures.vectors
        log_odds = np.full(len(pictures), BASE_LOG_ODDS)
        if self.prior:
            log_odds = self.prior.log_odds(scores or self.prior.scores(pictures))
        if self.likeness:
            log_odds = self.trust * log_odds + (1 - self.trust) * self.likeness.log_odds(vectors)
        log_odds = np.minimum(log_odds, self.surest)
        if self.pull is not None:
            log_odds += vectors @ self.pull - self.background.centre @ self.pull
        if self.points is not None:
            covariance = kernel(self.background.cosines(vectors, self.points), fitted())
            log_odds += covariance @ self.coefficients
        return log_odds

    def held_by(self, holders: Pictures, sample: Pictures) -> Self:
        """Take in the holders, and judge by them and by random pictures how to trust the prior.

        Likeness is fitted in a joint encoder's space. In any other, the learner works alone.
        """
        if not len(self.background.vocabulary):
            return self
        likeness = Likeness(holders.vectors, self.background)
        trust = 0.0
        if self.prior:
            features = trust_features(self.prior, likeness, holders, sample)
            trust = float(sigmoid(fitted().known(features)))
        return replace(self, likeness=likeness, trust=trust)

    def pulled(self, direction: Array, slope: float) -> Self:
        """Add `slope` log odds for each standard deviation by which a picture lies that way."""
        spread = float((self.background.sample @ direction).std()) or 1.0
        pull = (slope / spread * direction).astype(np.float32)
        return replace(self, pull=pull if self.pull is None else self.pull + pull)

    def corrected(self, groups: list[Pictures], answers: Array, is_firm: bool) -> Self:
        """Learn from groups of pictures, given one of the learner's answers for each picture."""
        log_odds = np.concatenate([self.log_odds(pictures) for pictures in groups])
        observed = observe(log_odds, answers, fitted(), is_firm)
        vectors = np.vstack([dense(pictures.vectors) for pictures in groups])
        points = self.background.points(vectors[observed.positions])
        covariance = kernel(points.astype(float) @ points.T, fitted())
        coefficients = most_probable(covariance, observed).astype(np.float32)
        return replace(self, points=points, coefficients=coefficients)

    def directions(self) -> list[Array]:
        """Where among a large collection's whole vectors to look for the likeliest pictures."""
        directions = [self.prior.direction] if self.prior and self.trust > 0.1 else []
        if self.likeness and self.trust < 0.9:
            directions.append(self.likeness.direction)
        if self.pull is not None:
            directions.append(self.pull)
        if not directions and self.points is not None:
            directions.append(self.coefficients @ self.points)
        return directions or [self.background.centre]


def trust_features(prior: Prior, likeness: Likeness, holders: Pictures, sample: Pictures) -> Array:
    """What tells whether the encoder knows some words.

    The evidence is the log likelihood ratio of the holders, drawn by the prior or at random:
    `Σ log(p / mean p)`, with room for a stray caption.
    """
    held = sigmoid(prior.log_odds(prior.scores(holders)))
    usual = sigmoid(prior.log_odds(prior.scores(sample))).mean() + 1e-9
    evidence = np.log(STRAY_SHARE + (1 - STRAY_SHARE) * held / usual).sum()
    presence = sigmoid(np.array(prior.presence()))
    per_holder = evidence * likeness.fewness
    return np.array(
        [np.arcsinh(evidence), per_holder, presence, likeness.coherence, likeness.fewness]
    )
