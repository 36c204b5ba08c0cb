"""Fitting the small networks of the relevance model, by penalised likelihood and L-BFGS."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from semalign.core.arrays import Array, sigmoid
from semalign.relevance.numbers import Network

HARDEST = 30
EASY_SHARE = 0.04
FAR = 1000


class Rows(NamedTuple):
    """Features, with a target and a weight for each row."""

    features: Array
    targets: Array
    weights: Array

    @classmethod
    def one(cls, features: Array, target: bool, weight: float) -> "Rows":
        """A single row."""
        return cls(features[None], np.array([target]), np.array([weight]))

    def thinned(self, scores: Array, random: np.random.Generator) -> "Rows":
        """With only a sample of the low-scoring negatives, weighted to stand for all."""
        is_hard = scores >= np.sort(scores)[-HARDEST:][0]
        chances = np.where(is_hard | (self.targets == 1), 1, max(EASY_SHARE, 10 / len(scores)))
        kept = (random.random(len(scores)) < chances) & (self.weights > 0)
        return Rows(self.features[kept], self.targets[kept], (self.weights / chances)[kept])


def cross_entropy(log_odds: Array, targets: Array) -> Array:
    """The negative log likelihood of each target."""
    return np.logaddexp(0, log_odds) - targets * log_odds


def fit_network(
    rows: Sequence[Rows], units: int, scores: int, penalty: float, is_monotone: bool = True
) -> Network:
    """Fit a network with so many hidden units.

    Args:
        scores: So many of the first features are scores, which have no limits.
        is_monotone: Whether a better score never ranks lower, even far from the data.
        penalty: On the squared weights into and out of the hidden units.
    """
    features, targets, weights = map(np.concatenate, zip(*rows, strict=True))
    weights = weights / weights.sum()
    mean = weights @ features
    spread = np.sqrt(weights @ (features - mean) ** 2)
    inputs = ((features - mean) / spread).astype(np.float32)
    width = inputs.shape[1]

    limits = np.quantile(features, [0.002, 0.998], axis=0)
    limits[:, :scores] = [[-FAR], [FAR]]

    def unpacked(values: Array) -> Network:
        linear, hidden, biases, output, offset = np.split(
            values, np.cumsum([width, width * units, units, units])
        )
        return Network(linear, hidden.reshape(width, units), biases, output, offset[0], limits)

    def loss_and_gradient(values: Array) -> tuple[float, Array]:
        network = unpacked(values.astype(np.float32))
        active = np.tanh(inputs @ network.hidden + network.biases)
        log_odds = inputs @ network.linear + active @ network.output + network.offset
        errors = (weights * (sigmoid(log_odds) - targets)).astype(np.float32)
        unit_errors = np.outer(errors, network.output) * (1 - active**2)
        squares = np.sum(network.hidden**2) + np.sum(network.output**2)
        gradient = [
            errors @ inputs,
            (inputs.T @ unit_errors + penalty * network.hidden).ravel(),
            unit_errors.sum(axis=0),
            errors @ active + penalty * network.output,
            [errors.sum()],
        ]
        loss = weights @ cross_entropy(log_odds, targets) + penalty * squares / 2
        return loss, np.concatenate(gradient).astype(float)

    lowest = np.full(width + (width + 2) * units + 1, -np.inf)
    bounded = unpacked(lowest)
    if is_monotone:
        bounded.linear[:scores] = 0.1
        bounded.hidden[:scores] = 0
    bounded.output[:] = 0
    start = np.random.default_rng(0).normal(0, 0.3, len(lowest))
    start = np.where(lowest >= 0, np.abs(start), start)
    options = {"maxiter": 350}
    found = minimize(loss_and_gradient, start, jac=True, bounds=Bounds(lowest), options=options)
    best = unpacked(found.x)
    # Fold the standardisation of the features into the weights.
    linear = best.linear / spread
    hidden = best.hidden / spread[:, None]
    biases = best.biases - mean @ hidden
    return Network(linear, hidden, biases, best.output, best.offset - mean @ linear, limits)
