"""Where relevant items stand in a ranking, and the measures that follow from it.

Every measure is the mean over all orders of tied scores, so none depends on row order.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from semalign.core.arrays import Array, blocks
from semalign.core.errors import InputError

Denominator = Literal["relevant", "capped", "retrieved"]
RECALL_LEVELS = np.linspace(0, 1, 11)


class Hits:
    """The relevant items ("hits") of a block of queries, best first, each with its group of ties.

    Each measure is the mean over all orders of tied scores, in closed form.
    Only scores are sorted, never indices, which is several times faster.

    Attributes:
        totals, starts: Per query, the number of its hits and the position of the first.
        query: Per hit, its query.
        above, hits_above: Per hit, the items and the hits that score higher.
        tied, hits_tied: Per hit, the items and the hits that score the same, itself included.
    """

    def __init__(self, scores: Array, relevant: Array) -> None:
        self.totals = np.count_nonzero(relevant, axis=1)
        self.query = np.repeat(np.arange(len(scores)), self.totals)
        self.starts = self.totals.cumsum() - self.totals
        self.harmonic = np.concatenate([[0], np.cumsum(1 / np.arange(1, scores.shape[1] + 1))])
        hits_before = np.arange(len(self.query)) - self.starts[self.query]
        self.hits_above = hits_before
        self.hits_tied = np.ones_like(hits_before)
        self.above = np.empty_like(hits_before)
        self.tied = np.ones_like(hits_before)
        for row, mask, start in zip(-scores, relevant, self.starts, strict=True):
            self._place(np.sort(row), np.sort(row.compress(mask)), start)

    def _place(self, ranked: Array, hits: Array, start: int) -> None:
        span = slice(start, start + len(hits))
        self.above[span] = above = ranked.searchsorted(hits)
        if (ranked[1:] == ranked[:-1]).any():
            self.tied[span] = ranked.searchsorted(hits, "right") - above
            self.hits_above[span] = hits.searchsorted(hits)
            self.hits_tied[span] = hits.searchsorted(hits, "right") - self.hits_above[span]

    def found(self, k: int | Array) -> Array:
        """The expected number of relevant items among each query's first `k`."""
        return self._per_query(self._places_within(k) / self.tied)

    def precision(self, k: int | Array) -> Array:
        """The expected share of relevant items among each query's first `k`."""
        return self._ratio(self.found(k), np.maximum(k, 1))

    def success(self, k: int) -> Array:
        """The chance that any relevant item is among each query's first `k`."""
        # Deal a group's places to its hits one by one; each misses if its place is past k.
        free = self.tied - (np.arange(len(self.query)) - self.starts[self.query] - self.hits_above)
        misses = np.ones(len(self.totals))
        np.multiply.at(misses, self.query, np.maximum(1 - self._places_within(k) / free, 0))
        return np.where(self.totals > 0, 1 - misses, np.nan)

    def average_precision(self, k: int | None = None, over: Denominator = "relevant") -> Array:
        """The sum of the precisions at relevant items, down to rank `k`, over a denominator.

        That is all `relevant` items, their number `capped` at `k`, or those `retrieved` by `k`.
        """
        places = None if k is None else self._places_within(k)
        groups = self.above, self.tied, self.hits_above, self.hits_tied
        total = self._per_query(self.expected_precisions(*groups, places))
        if k is None or over == "relevant":
            return self._ratio(total, self.totals)
        return self._ratio(total, np.minimum(self.totals, k) if over == "capped" else self.found(k))

    def expected_precisions(
        self,
        above: Array,
        tied: Array,
        hits_above: Array,
        hits_tied: Array,
        places: Array | None = None,
    ) -> Array:
        """The precision at a hit in each such group of ties, counted in its first `places`."""
        places = tied if places is None else places
        # At place j of its group, a hit expects hits_above + 1 + (j - 1) * density hits so far.
        density = (hits_tied - 1) / np.maximum(tied - 1, 1)
        reciprocal_ranks = self.harmonic[above + places] - self.harmonic[above]
        offset = hits_above + 1 - density * (above + 1)
        return (density * places + offset * reciprocal_ranks) / tied

    def first_rank(self) -> Array:
        """The expected rank, from 1, of each query's first relevant item."""
        ranks = np.full(len(self.totals), np.nan)
        first = self.starts[self.totals > 0]
        within = (self.tied[first] + 1) / (self.hits_tied[first] + 1)
        ranks[self.totals > 0] = self.above[first] + within
        return ranks

    def reciprocal_rank(self) -> Array:
        """The expected value of 1 / (rank of each query's first relevant item)."""
        values = 1 / self.first_rank()
        first = self.starts[self.totals > 0]
        for hit in first[self.tied[first] > 1]:
            passed = np.arange(self.tied[hit] - self.hits_tied[hit] + 1)
            hit_next = self.hits_tied[hit] / (self.tied[hit] - passed)
            reached = np.concatenate([[1], np.cumprod(1 - hit_next[:-1])])
            values[self.query[hit]] = (reached * hit_next / (self.above[hit] + passed + 1)).sum()
        return values

    def interpolated_precision(self) -> Array:
        """(queries, 11): the best precision at or past each recall level, at ends of ties."""
        reached = self.hits_above + self.hits_tied
        level = 10 * reached // self.totals[self.query]
        best = np.zeros((len(self.totals), len(RECALL_LEVELS)))
        np.maximum.at(best, (self.query, level), reached / (self.above + self.tied))
        best[self.totals == 0] = np.nan
        return np.maximum.accumulate(best[:, ::-1], axis=1)[:, ::-1]

    def _places_within(self, k: int | Array) -> Array:
        depth = np.broadcast_to(k, self.totals.shape)[self.query]
        return np.clip(depth - self.above, 0, self.tied)

    def _per_query(self, values: Array) -> Array:
        return np.bincount(self.query, values, minlength=len(self.totals))

    def _ratio(self, numerator: Array, denominator: Array) -> Array:
        return np.where(self.totals > 0, numerator / np.where(denominator, denominator, 1), np.nan)


def average_precision(scores: ArrayLike, relevant: ArrayLike) -> Array:
    """The average precision of each query; NaN for a query with nothing relevant.

    Args:
        scores: (queries, gallery), higher is better.
        relevant: (queries, gallery), true where the item answers the query.

    >>> average_precision([[3, 2, 1], [0, 0, 0]], [[0, 1, 0], [1, 0, 0]]).round(3)
    array([0.5  , 0.611])
    """
    scores, relevant = np.asarray(scores), np.asarray(relevant, bool)
    if scores.ndim != 2 or scores.shape != relevant.shape:
        raise InputError(
            "scores and relevant should both be (queries, gallery), "
            f"but are {scores.shape} and {relevant.shape}"
        )
    scores = scores.astype(np.result_type(scores, np.float32), copy=False)
    if np.isnan(scores.max(initial=0)):
        raise InputError("scores hold NaN")
    return np.concatenate(
        [Hits(scores[rows], relevant[rows]).average_precision() for rows in blocks(len(scores), 32)]
    )


def ndcg(scores: Array, gains: Array, k: int) -> Array:
    """Normalised discounted cumulative gain: Σ gain / log2(1 + rank) to rank `k`, over its best."""
    k = min(k, scores.shape[1])
    discounts = 1 / np.log2(np.arange(2, k + 2))
    values = np.full(len(scores), np.nan)
    for query in np.flatnonzero(gains.any(axis=1)):
        row = -scores[query]
        gain = gains[query].astype(np.float32)
        top = row <= np.partition(row, k - 1)[k - 1]
        _, tie, sizes = np.unique(row[top], return_inverse=True, return_counts=True)
        ranked = np.repeat(np.bincount(tie, gain[top]) / sizes, sizes)[:k]
        values[query] = ranked @ discounts / (np.sort(gain)[::-1][:k] @ discounts)
    return values


def top_k(scores: Array, k: int) -> Array:
    """The positions of the `k` highest of a vector of scores: best first, ties in row order."""
    # The k-th best of a sample bounds the k-th best of all, and spares a full partition.
    sample = scores[:: max(1, len(scores) // (1000 * k))]
    bound = np.partition(sample, -k)[-k] if len(sample) > k else -np.inf
    candidates = np.flatnonzero(scores >= bound)
    return candidates[np.argsort(-scores[candidates], kind="stable")[:k]]
