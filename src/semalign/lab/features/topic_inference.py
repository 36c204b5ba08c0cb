"""Variational inference of the topics in texts (Hoffman, Blei and Bach 2010), many at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from semalign.core.arrays import Array
from semalign.lab.features.vocabulary import Bag

BATCH_CELLS = 200_000  # Texts × words × topics that stay in the processor's cache.
TINY = np.float32(1e-30)


def infer(
    bags: Sequence[Bag], word_topics: Array, alpha: float, steps: int, expected: Array | None = None
) -> Array:
    """(texts, topics): the parameters γ of each text's posterior over topics.

    Every text starts from equal shares and takes the same number of steps, so its result depends
    on nothing else. With θ = exp ψ(γ) and β = `word_topics`, a step over the word counts n is

        γ_k = α + θ_k Σ_w n_w β_wk / (θ · β_w).

    Each word's expected count in each topic is added to `expected`, if given.
    """
    gamma = np.ones((len(bags), word_topics.shape[1]), np.float32)
    for rows, words, counts in _batches(bags, BATCH_CELLS // word_topics.shape[1]):
        beta = word_topics[words]  # (texts, words, topics)
        batch = gamma[rows, None]
        for _ in range(steps):
            theta = exp_digamma(batch)
            ratios = counts / (theta @ beta.mT + TINY)
            batch = alpha + theta * (ratios @ beta)
        gamma[rows] = batch[:, 0]
        if expected is not None:
            for text_words, text_counts in zip(words, ratios.mT * theta * beta, strict=True):
                expected[text_words] += text_counts
    return gamma


def exp_digamma(x: Array) -> Array:
    """exp ψ(x) to five digits, several times faster than through SciPy."""
    # ψ(x) = ψ(x + 2) - 1/x - 1/(x + 1), and exp ψ(y + ½) ≈ y + 1/(24 y) - 37/(5760 y³).
    y = x + 1.5
    return (y + y / (24 * y * y + 3.7)) * np.exp(-1 / x - 1 / (x + 1))


def _batches(bags: Sequence[Bag], size: int) -> Iterator[tuple[list[int], Array, Array]]:
    """Texts of like length, padded with counts of zero to about `size` words in all."""
    order = sorted(range(len(bags)), key=lambda row: -len(bags[row]))
    start = 0
    while start < len(order):
        width = max(len(bags[order[start]]), 1)
        rows = order[start : start + max(size // width, 1)]
        # Padding comes first, so that a real word 0 is the one that an indexed sum keeps.
        padded = np.array([[(0, 0)] * (width - len(bags[row])) + bags[row] for row in rows])
        words = padded[:, :, 0]
        counts = padded[:, None, :, 1].astype(np.float32)
        yield rows, words, counts
        start += len(rows)
