"""The suggestions whose answers would teach the most."""

from collections.abc import Sequence

import numpy as np

from semalign.core.arrays import Array
from semalign.index.index import Index
from semalign.search.suggestions import (
    Rejections,
    Suggestion,
    labels_in_use,
    learned,
    refusals,
    spelled_as_labels,
    suggest,
    vectors_of,
)

POOL, EXAMPLES = 2000, 1000
"""The queue is drawn from, and learns from, so many pictures at most: each answer refits it."""


def review_queue(
    index: Index, count: int, classes: Sequence[str] = (), rejected: Rejections = ()
) -> list[Suggestion]:
    """For unlabelled pictures, one of `classes` or of the labels in use; the most useful first."""
    names = list(dict.fromkeys([*labels_in_use(index), *spelled_as_labels(index, classes)]))
    refused = refusals(rejected, names)
    is_open = index.images.present.copy()
    is_open[index.catalogue.labelled()] = False
    is_open[[row for row, left in refused.items() if not left.any()]] = False
    order = np.random.default_rng(0).permutation(len(index))
    rows = order[is_open[order]][:POOL]
    if not (names and len(rows)):
        return []
    classifier, vectors = learned(index, names, rejected, EXAMPLES), vectors_of(index, rows)
    left = np.array([refused.get(row, np.ones(len(names), bool)) for row in rows.tolist()])
    shares = classifier.probabilities(vectors, left)
    known, counts = 1 - classifier.strangeness(vectors), index.catalogue.counts("label")
    best = _most_useful(shares, known, np.array([counts[name] for name in names]), count)
    return [suggest(rows[place], shares[place] * known[place], 0, names) for place in best]


def _most_useful(shares: Array, known: Array, labelled: Array, count: int) -> list[int]:
    """Those whose answer is hardest to foresee, in the classes that have the fewest labels."""
    top, sure = shares.argmax(axis=1), shares.max(axis=1)
    # The floor leaves an order among answers that are all but certain.
    worth, asked, chosen = known * (sure * (1 - sure) + 0.01), labelled + 1, []
    for _ in range(min(count, len(worth))):
        chosen.append(best := int(np.argmax(worth / asked[top])))
        worth[best] = -np.inf
        asked[top[best]] += 1
    return chosen
