"""The model behind `match`. docs/words.md gives the reasons, and what was measured."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from semalign.core.arrays import Array, Matrix, sigmoid, unit_rows
from semalign.core.estimator import Estimator, Positive, Share
from semalign.relevance.lines import TINY, Cloud, Lines
from semalign.relevance.logistic import most_probable

PROMPT = "a photo of {}"
COMMON_WORDS = (
    "person", "animal", "food", "building", "vehicle", "plant", "tool", "furniture", "clothing",
    "toy", "landscape", "machine", "sport", "music", "art", "text", "water", "sky", "room",
    "street", "red", "green", "small", "old", "running", "sleeping", "night", "crowd", "metal",
    "pattern", "face", "something",
)  # fmt: skip

# Those with a grid in benchmarks/constants are chosen on training pictures: see docs/constants.md.
# The starting calibration. The peak is the mean z of the best pictures.
PEAK_SHARE, USUAL_PEAK, LOW_PEAK_SLOPE, HIGH_PEAK_SLOPE = 0.005, 3.4, 1.25, 0.5
# These take the cosine in standard deviations of the common words' cosines.
PLAIN_SLOPE, PLAIN_INTERCEPT, WIDESPREAD = 1.2, -4.0, 0.2
SHARPNESS, PRESENT_ON_AVERAGE, PRESENT_AT_BEST = 3.0, 1.0, 3.0

RATE_SHARE, WEIGHT_VARIANCE = 0.1, 1.0
"""The variances of a word's rate, as a share of the correction's, and of the prior's weight."""
FEWEST_TO_CHOOSE, COMPLETE_FROM = 50, 16
"""The captions that it takes to choose a variance, and the least that labels usually earn."""
KNOWS_WORD = 0
"""The log odds, before any caption is seen, that the encoder knows a word."""
SILENCES = 30
"""The most pictures that count against a word for each that holds it. The writer of the captions
may just prefer another word."""
DEPENDENCE = 1.0
"""How much of one word the others of a query imply. With 0, their chances multiply."""


class Lesson(NamedTuple):
    """What described pictures say of a word.

    Attributes:
        holders, others: The normalised vectors of some that hold it, and of some that do not.
        strengths: For each holder, from 0 to 1.
        counts: How many pictures each of the others stands for.
        excess: How many times commoner the word is here than in the collection.
    """

    holders: Array
    strengths: Array
    others: Array
    counts: Array
    excess: float


class Match(Estimator):
    """The log odds that a picture shows a word: `slope z + intercept`, plus a linear correction.

    z is the picture's standardised cosine with the query. The correction is Bayesian logistic
    regression on the captioned pictures, so with few of them it vanishes.

    >>> pictures = Cloud(np.eye(20, dtype="f"))
    >>> Match().prior(pictures.vectors[7], pictures).at(pictures.vectors).argmax().item()
    7

    Args:
        slope, intercept: The starting calibration.
        variances: The choices for that of the correction at a typical picture, before any caption
            is seen. The first serves until there are enough captions to choose by.
        commonness: How much of a picture's mean cosine with common words is taken off.
    """

    slope: Positive = 1.3
    intercept: float = -4.2
    variances: tuple[Positive, ...] = (8.0, 2.0, 4.0, 16.0, 32.0, 64.0)
    commonness: Share = 0.5

    def read_common_words(self, encode: Callable[[Sequence[str]], Array]) -> Self:
        """Learn what a joint encoder makes of common words, which its cosines are judged by."""
        self.common_ = encode([PROMPT.format(word) for word in COMMON_WORDS])
        return self

    def fit(self, vectors: Matrix, holds: Array) -> Self:
        """Choose the variance by how well pictures predict some words, `holds`, when held out.

        There is no prior in this, so no word is encoded. A joint encoder's prior will explain half
        of the variance that is found.
        """
        self.variance_ = self.variances[0]
        if len(holds) >= FEWEST_TO_CHOOSE and holds.size:
            pictures = Cloud(vectors).normalised(vectors)
            factor = 2 if hasattr(self, "common_") else 1
            losses = [self._held_out_loss(pictures, holds, factor * v) for v in self.variances]
            self.variance_ = self.variances[np.argmin(losses)]
        return self

    def finds_captions_complete(self) -> bool:
        """Whether they follow from the pictures as labels do, and not as loosely as sentences."""
        return self.variance_ >= COMPLETE_FROM

    def prior(self, direction: Array, cloud: Cloud) -> Lines:
        """The log odds by the score in a direction alone.

        Where the best pictures stand far out, those that only resemble them have a high z too.
        Where none stands out, it is often because many fit.
        """
        line = cloud.standardised(direction)
        scores = np.sort(line.at(cloud.vectors)[:, 0])
        peak = scores[-max(int(PEAK_SHARE * len(scores)), 1) :].mean()
        shift = (LOW_PEAK_SLOPE if peak < USUAL_PEAK else HIGH_PEAK_SLOPE) * (USUAL_PEAK - peak)
        return line.scaled(self.slope, self.intercept + shift)

    def pretrained(self, query: Array, cloud: Cloud) -> Lines:
        """The log odds by a joint encoder alone.

        Where many of the pictures show the words, none stands out, and the plain cosine decides.
        """
        direction = query - self.commonness * self.common_.mean(axis=0)
        level, spread = self._usual(cloud.vectors @ direction, cloud)
        plain = Lines(direction[:, None], np.array([(self.commonness - 1) * level]))
        plain = plain.scaled(PLAIN_SLOPE / spread, PLAIN_INTERCEPT)
        is_widespread = sigmoid(plain.at(cloud.vectors)).mean() > WIDESPREAD
        return plain if is_widespread else self.prior(direction, cloud)

    def presence(self, prompted: Array, cloud: Cloud, cosines: Array, counts: Array) -> float:
        """The chance that any of some pictures shows the words: that several fit well, or one very.

        Args:
            prompted: The vector of the words in `PROMPT`.
            cosines, counts: Its cosine with each picture, and how many that one stands for.
        """
        level, spread = self._usual(cloud.vectors @ prompted, cloud)
        fits = (cosines - level) / spread
        average = np.logaddexp.reduce(SHARPNESS * fits + np.log(counts / counts.sum()))
        evidence = max(average - PRESENT_ON_AVERAGE, SHARPNESS * (fits.max() - PRESENT_AT_BEST))
        return float(sigmoid(5 * np.maximum(evidence, -4)))

    def credence(self, prior: Lines, lessons: Iterable[Lesson], cloud: Cloud) -> float:
        """The chance that the encoder knows some word, by how it favours the pictures that hold it.

        It is low for a name, and in a language that the encoder lacks.
        """
        slopes, evidence = (prior.slopes[:, 0] * cloud.radius).astype(np.float32), []
        for lesson in lessons:
            usual = float(lesson.counts @ (lesson.others @ slopes)) / (lesson.counts.sum() or 1)
            # The log likelihood ratio of z ~ N(slope, 1) to z ~ N(0, 1).
            leads = lesson.holders @ slopes - np.minimum(usual, 0)
            evidence.append(np.sum(leads - self.slope**2 / 2))
        return float(sigmoid(KNOWS_WORD + max(evidence)))

    def corrected(self, prior: Lines, credence: float, lesson: Lesson, cloud: Cloud) -> Lines:
        """The log odds of a word. Captions set its rate, the prior's weight and a direction.

        That lies across the prior's, which captions that use a synonym would otherwise reverse.
        """
        vectors, slopes = np.vstack([lesson.holders, lesson.others]), prior.slopes * cloud.radius
        along, axis = vectors @ slopes.astype(np.float32), unit_rows(slopes.T).astype(np.float32)
        too_many = 1 - SILENCES * len(lesson.holders) / max(lesson.counts.sum(), 1)
        silences = lesson.counts * (1 - credence * max(too_many, 0))
        weights = np.concatenate([np.ones(len(lesson.holders)), silences])
        targets = np.concatenate([lesson.strengths, np.zeros(len(lesson.others))])
        offsets = along + prior.at(cloud.centre) + np.log(lesson.excess)
        vectors -= vectors @ axis.T * axis
        design = np.hstack([along, np.ones_like(along), vectors])
        variances = [WEIGHT_VARIANCE, RATE_SHARE * self.variance_, self.variance_]
        scales = np.sqrt(variances, dtype="f").repeat([1, 1, vectors.shape[1]])
        design *= scales
        found = scales[:, None] * most_probable(design, targets[:, None], offsets, weights[:, None])
        weight, rate, direction = np.split(found, [1, 2])
        return prior.plus(cloud.lines(weight * slopes + direction).scaled(1, rate[0]))

    def _held_out_loss(self, pictures: Array, holds: Array, variance: float) -> float:
        design = np.hstack([np.full_like(pictures[:, :1], RATE_SHARE**0.5), pictures])
        design *= variance**0.5
        # Each word holds out another quarter.
        shown = np.indices(holds.shape).sum(axis=0) % 4 > 0
        start = np.full(holds.shape, self.intercept)
        odds = start + design @ most_probable(design, holds, start, shown)
        return float((np.logaddexp(0, odds) - holds * odds)[~shown].sum())

    def _usual(self, scores: Array, cloud: Cloud) -> tuple[float, float]:
        """The level of the common words' cosines, and the spread of those or of `scores`."""
        level, spread = cloud.moments(self.common_)
        return level, max(spread, float(scores.std()), TINY)


def share_of(odds: Array, share: float) -> Array:
    """The log odds of a share of each chance."""
    return np.log(share) - np.logaddexp(np.log(1 - share), -odds)


def all_of(odds: Array) -> Array:
    """The log odds of m words together, from (n, m).

    The least likely word counts in full. The others are far from independent of it.
    """
    logs = -np.logaddexp(0, -odds)
    least = logs.min(axis=1)
    log_chance = least + (logs.sum(axis=1) - least) / (1 + DEPENDENCE * np.sqrt(odds.shape[1]))
    return log_chance - np.log(-np.expm1(np.minimum(log_chance, -1e-300)))
