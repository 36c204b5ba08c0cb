"""Intervals and tests. Within a split they resample pictures, through their pseudo-values."""

from functools import lru_cache
from itertools import combinations

import numpy as np

from semalign.core.arrays import Array

SIGNIFICANCE = 0.05
RESAMPLES = 2000
PERMUTATIONS = 10_000
P_FLOOR = 1 / PERMUTATIONS
"""No test within a split can tell apart p-values below this."""


def resampled_means(values: Array, seed: int) -> Array:
    """Bootstrap means: (resamples, ...) from (pictures, ...). All methods share one draw."""
    return _weights(len(values), seed) @ values


def interval(resampled: Array) -> list[float]:
    """The 95% percentile interval of bootstrap estimates."""
    return np.quantile(resampled, [0.025, 0.975]).round(6).tolist()


def randomisation_tests(values: Array, seed: int) -> dict[tuple[int, int], float]:
    """The two-sided p-value of each pair of columns of (pictures, methods).

    If two methods are alike, each picture's difference between them is as likely to have either
    sign. One draw of signs serves every pair.
    """
    rng = np.random.default_rng(seed)
    totals = values.sum(axis=0)
    unflipped_sums = []
    for _ in range(PERMUTATIONS // 500):  # In blocks, to bound the memory.
        unflipped_sums.append(rng.integers(2, size=(500, len(values)), dtype=bool) @ values)
    flipped = 2 * np.concatenate(unflipped_sums) - totals

    def p_value(a: int, b: int) -> float:
        as_large = np.abs(flipped[:, a] - flipped[:, b]) >= abs(totals[a] - totals[b]) - 1e-9
        return (int(as_large.sum()) + 1) / (len(flipped) + 1)

    return {pair: p_value(*pair) for pair in combinations(range(values.shape[1]), 2)}


def corrected_t_test(differences: Array, test_to_train: float) -> float:
    """The two-sided p-value of a mean difference over random splits of one collection.

    Such splits share most of their items, so a plain t-test finds too much. Nadeau and Bengio
    (2003) widen the variance by the ratio of test items to training items.
    """
    from scipy.special import stdtr

    count = len(differences)
    mean = np.mean(differences)
    error = np.sqrt(np.var(differences, ddof=1) * (1 / count + test_to_train))
    return float(2 * stdtr(count - 1, -abs(mean) / max(error, 1e-12)))


def holm(p_values: Array) -> Array:
    """Holm's step-down correction, which bounds the chance of any false finding among the tests."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[order.argsort()]


@lru_cache(1)
def _weights(count: int, seed: int) -> Array:
    """(resamples, pictures): the share of each resample that each picture makes up."""
    drawn = np.random.default_rng(seed).integers(count, size=(RESAMPLES, count))
    drawn += count * np.arange(RESAMPLES)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape) / count
