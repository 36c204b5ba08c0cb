"""Where a list of results should end: at the best expected F1.

If the items match independently with probabilities p, the F1 of the first k is about

    F(k) = 2 Σ(first k) p / (k + Σ p).

One more item raises F just when its p exceeds F / 2, so the best list is all the items above a
threshold (Lipton, Elkan and Narayanaswamy 2014, "Optimal thresholding of classifiers to maximize
F1 measure"). A filter or a page can then apply that threshold to any part of the collection.
"""

import numpy as np

from semalign.core.arrays import Array


def match_threshold(probabilities: Array, counts: Array | None = None) -> float:
    """The probability that an item must exceed to be in the list of the best expected F1.

    Args:
        counts: How many items each probability stands for, where some are only a sample.

    >>> round(match_threshold(np.array([0.1, 0.9, 0.6, 0.1])), 2)
    0.41
    """
    if counts is None:
        counts = np.ones(len(probabilities))
    order = np.argsort(-probabilities)
    listed = np.cumsum(counts[order])
    right = np.cumsum(counts[order] * probabilities[order])
    expected_f1 = 2 * right / (listed + counts @ probabilities)
    return float(expected_f1.max(initial=0) / 2)


def is_better_empty(threshold: float, presence: float) -> bool:
    """Whether no list at all beats the one that ends at `match_threshold`.

    The empty list is wholly right if no item matches, and wholly wrong if any does.

    Args:
        presence: The probability that some item matches.
    """
    return 1 - presence > 2 * threshold
