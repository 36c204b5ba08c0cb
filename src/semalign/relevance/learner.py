"""The learner: Gaussian-process classification about given log odds.

It finds the most probable correction f ~ GP(0, k) to the log odds that some observed pictures had,
as in Laplace's method (Rasmussen and Williams 2006, section 3.4). The kernel is

    k(x, y) = variance × exp(locality × (cos(x, y) - 1)),

with the cosine taken about the collection's mean. So an observation all but settles the pictures
that are just like its own, and only nudges distant ones.
"""

from typing import NamedTuple

import numpy as np

from semalign.core.arrays import Array, sigmoid
from semalign.relevance.numbers import FIRM_WEIGHT, UNSEEN_WEIGHT, VARIANCE, Fitted

YES, NO, SILENT, UNSEEN, NOT_OBSERVED = range(5)
"""What is known of a picture: it holds the words or was liked; it was rejected; it has captions or
labels, and they lack the words; nothing; or it is to be passed over."""
MOST_OBSERVED = {SILENT: 250, UNSEEN: 75}
"""Only the likeliest of these are observed. The others agree with the model, and teach nothing."""
MAX_STEPS = 50
TOLERANCE = 3e-4


class Observations(NamedTuple):
    """Some pictures' positions, their log odds so far, their targets from 0 to 1, and weights."""

    positions: Array
    log_odds: Array
    targets: Array
    weights: Array


def observe(
    log_odds: Array, answers: Array, numbers: Fitted, is_firm: bool = False
) -> Observations:
    """Turn what is known of each picture into a target and a weight.

    A picture of which nothing is known has its own probability as its target. Without such
    anchors, a few examples would lift the whole collection.

    Args:
        is_firm: Whether the words are a label, and not words that a caption happens to hold.
    """
    order = np.argsort(-log_odds)
    kinds = (YES, NO, SILENT, UNSEEN)
    positions = np.concatenate([order[answers[order] == k][: MOST_OBSERVED.get(k)] for k in kinds])
    answers = answers[positions]
    targets = np.where(answers == UNSEEN, sigmoid(log_odds[positions]), answers == YES)
    said = FIRM_WEIGHT if is_firm else 1
    weights = np.array([said, FIRM_WEIGHT, said * numbers.silent_weight, UNSEEN_WEIGHT])[answers]
    return Observations(positions, log_odds[positions], targets, weights)


def kernel(cosines: Array, numbers: Fitted) -> Array:
    """The covariance of the corrections at two pictures."""
    return VARIANCE * np.exp(numbers.locality * (cosines - 1))


def most_probable(covariance: Array, observed: Observations) -> Array:
    """The coefficients a of the most probable correction f = K a, by Newton's method.

    They minimise `aᵀ K a / 2 + Σ weight × cross_entropy(target, sigmoid(log_odds + f))`.
    """

    def loss(coefficients: Array) -> float:
        correction = covariance @ coefficients
        log_odds = observed.log_odds + correction
        cross_entropy = np.logaddexp(0, log_odds) - observed.targets * log_odds
        return float(coefficients @ correction / 2 + observed.weights @ cross_entropy)

    identity = np.eye(len(covariance))
    coefficients = np.zeros(len(covariance))
    for _ in range(MAX_STEPS):
        probabilities = sigmoid(observed.log_odds + covariance @ coefficients)
        residuals = observed.weights * (observed.targets - probabilities) - coefficients
        if np.abs(residuals).max(initial=0) < TOLERANCE:
            break
        curvatures = observed.weights * probabilities * (1 - probabilities)
        step = np.linalg.solve(identity + curvatures[:, None] * covariance, residuals)
        before = loss(coefficients)
        while loss(coefficients + step) > before:
            step /= 2
        coefficients += step
    return coefficients
