"""The jackknife of mAP, which leaves each picture out of the queries and the gallery at once.

Leaving an item out of a ranking changes each precision in closed form, so one pass over the
scores gives what would take a thousand passes of a bootstrap. A bootstrap would also put copies
into the gallery, which biases average precision.
"""

import numpy as np

from semalign.core.arrays import Array, sample_rows
from semalign.core.ranking import Hits

MAX_BLOCKS = 2000
"""More pictures are left out in this many random blocks (a grouped jackknife), to save time."""
MAX_GALLERY_SAMPLE = 10_000


def sample_weights(query_groups: Array, gallery_groups: Array) -> Array:
    """Per gallery item: the factor of its effect, or 0 if it need not be left out.

    Where many pictures are only in the gallery, a sample of them stands for the variance of all.
    """
    others = np.setdiff1d(gallery_groups, query_groups)
    sample = others[sample_rows(len(others), MAX_GALLERY_SAMPLE, seed=0)]
    factor = np.sqrt(len(others) / max(len(sample), 1))
    return np.isin(gallery_groups, query_groups) + factor * np.isin(gallery_groups, sample)


def removal_effects(hits: Hits, scores: Array, relevant: Array, exempt: Array) -> Array:
    """Per gallery item: the change in the queries' summed AP if that item alone is left out.

    Pairs in `exempt` do not count, such as an item and a query that leave as one picture.
    """
    above, tied, hit = _effects_by_hit(hits)
    effects = np.zeros(scores.shape[1])
    for row, mask, skip, start in zip(-scores, relevant, exempt, hits.starts, strict=True):
        ranked = np.sort(row.compress(mask))
        if len(ranked):
            items = np.flatnonzero((row <= ranked[-1]) & ~skip)
            place = ranked.searchsorted(row[items])
            effect = above[start + place]
            ties = np.flatnonzero(ranked[place] == row[items])
            next_hit = start + place[ties]
            effect[ties] = np.where(mask[items[ties]], hit[next_hit], tied[next_hit])
            effects[items] += effect
    return effects


def pseudo_values(
    precisions: Array, query_groups: Array, effects: Array, gallery_groups: Array
) -> Array:
    """Tukey's pseudo-values: a number per picture, whose mean is the mAP and varies as it does.

    `query_groups` and `gallery_groups` hold the picture of each query, and of each gallery item.
    """
    mean = precisions.mean()
    groups = np.concatenate([query_groups, gallery_groups])
    pictures, members = np.unique(groups, return_inverse=True)
    block_of = np.random.default_rng(0).permutation(len(pictures)) % MAX_BLOCKS
    influence = np.bincount(block_of[members], np.concatenate([precisions - mean, -effects]))
    return mean + (influence - influence.mean()) * len(influence) / len(precisions)


def _effects_by_hit(hits: Hits) -> tuple[Array, Array, Array]:
    """The change in AP on losing a miss just above each hit, a miss tied with it, or the hit."""
    above, tied, hits_above, hits_tied = hits.above, hits.tied, hits.hits_above, hits.hits_tied
    raised = np.maximum(above - 1, 0)
    fewer = np.maximum(tied - 1, 1)
    now = hits.expected_precisions(above, tied, hits_above, hits_tied)
    start = hits.starts[hits.query]
    count = hits.totals[hits.query]

    def summed(values: Array, first: Array | int) -> Array:
        """Over each query's hits from the `first` on."""
        sums = np.concatenate([[0], values.cumsum()])
        return sums[start + count] - sums[start + first]

    past_miss = hits.expected_precisions(raised, tied, hits_above, hits_tied) - now
    past_hit = hits.expected_precisions(raised, tied, hits_above - 1, hits_tied) - now
    with_miss = hits.expected_precisions(above, fewer, hits_above, hits_tied) - now
    with_hit = hits.expected_precisions(above, fewer, hits_above, hits_tied - 1)
    total = summed(now, 0)
    below = hits_above + hits_tied
    left = total + (hits_tied - 1) * with_hit - hits_tied * now + summed(past_hit, below)
    return (
        summed(past_miss, hits_above) / count,
        (hits_tied * with_miss + summed(past_miss, below)) / count,
        np.where(count > 1, left / np.maximum(count - 1, 1) - total / count, 0),
    )
