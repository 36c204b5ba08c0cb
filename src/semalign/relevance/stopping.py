"""Where a list of results should end."""

import numpy as np

from semalign.core.arrays import Array

LEAST_CHANCE = 0.05


def likely_count(probabilities: Array, counts: Array | None = None, absence: float = 0) -> int:
    """The k of the best expected F1, `2 Σ(top k) p / (k + Σ p)`; 0 if no item is likely at all.

    Each probability may stand for several items, as `counts` says. An empty list is wholly
    right if nothing fits, so its expected F1 is the chance of that, `absence`.

    >>> likely_count(np.array([0.1, 0.9, 0.6, 0.1])), likely_count(np.array([0.02, 0.01]))
    (2, 0)
    """
    if probabilities.max(initial=0) < LEAST_CHANCE:
        return 0
    order = np.argsort(-probabilities)
    sizes = np.ones(len(order)) if counts is None else counts[order]
    found, taken = (probabilities[order] * sizes).cumsum(), sizes.cumsum()
    expected = 2 * found / (taken + found[-1])
    return round(taken[expected.argmax()]) if expected.max() > absence else 0
