"""The learner: Gaussian-process classification about given log odds.

It finds the most probable correction f ~ GP(0, k) to the log odds that some observed pictures had,
as in Laplace's method (Rasmussen and Williams 2006, section 3.4). The kernel is

    k(x, y) = variance × exp(locality × (cos(x, y) - 1)),

with the cosine taken about the collection's mean. So an observation all but settles the pictures
that are just like its own, and only nudges distant ones.
"""

from typing import NamedTuple

import numpy as np

from semalign.core.arrays import Array, Matrix, sigmoid, squared_norms, unit_rows
from semalign.relevance.numbers import fitted

MAX_STEPS = 50
TOLERANCE = 1e-3


class Observations(NamedTuple):
    """What is known of m pictures.

    Attributes:
        points: (m, d) their unit directions from the collection's mean.
        log_odds: What the model made of them before.
        targets: The probability that each shows the words, by what is now known.
        weights: How much each counts.
    """

    points: Array
    log_odds: Array
    targets: Array
    weights: Array


def directions(vectors: Array, centre: Array) -> Array:
    """Unit vectors from the centre to each picture."""
    return unit_rows(vectors - centre)


def cosines(vectors: Matrix, centre: Array, points: Array) -> Array:
    """(n, m) `directions(vectors, centre) @ points.T`, with no dense copy of sparse vectors."""
    squared_lengths = squared_norms(vectors) - 2 * (vectors @ centre) + centre @ centre
    lengths = np.sqrt(np.maximum(squared_lengths, 1e-6))
    return (vectors @ points.T - points @ centre) / lengths[:, None]


def kernel(cosine: Array) -> Array:
    """The covariance of the corrections at two pictures."""
    return fitted().variance * np.exp(fitted().locality * (cosine - 1))


def most_probable(covariance: Array, observed: Observations) -> Array:
    """The coefficients a of the most probable correction f = K a, by Newton's method.

    They minimise `aᵀ K a / 2 + Σ weight × cross_entropy(target, sigmoid(log_odds + f))`.
    """

    def loss(coefficients: Array) -> float:
        correction = covariance @ coefficients
        log_odds = observed.log_odds + correction
        cross_entropy = np.logaddexp(0, log_odds) - observed.targets * log_odds
        return float(coefficients @ correction / 2 + observed.weights @ cross_entropy)

    coefficients = np.zeros(len(covariance))
    for _ in range(MAX_STEPS):
        probabilities = sigmoid(observed.log_odds + covariance @ coefficients)
        residuals = observed.weights * (observed.targets - probabilities) - coefficients
        if np.abs(residuals).max(initial=0) < TOLERANCE:
            break
        curvatures = observed.weights * probabilities * (1 - probabilities)
        step = np.linalg.solve(
            np.eye(len(covariance)) + curvatures[:, None] * covariance, residuals
        )
        before = loss(coefficients)
        while loss(coefficients + step) > before:
            step /= 2
        coefficients += step
    return coefficients
