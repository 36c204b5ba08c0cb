"""Choosing among several labels, of which some exclude each other and others go together."""

import numpy as np

from semalign.core.arrays import Array


def competing(log_odds: Array) -> Array:
    """(n, L) probabilities, from the log odds that each label has by itself."""
    odds = np.exp(log_odds.clip(-30, 30))
    return odds / (1 + odds.sum(axis=1, keepdims=True))
