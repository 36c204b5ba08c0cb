"""Per-query measures of a method's vectors, computed in blocks of queries."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.errors import InputError
from semalign.core.labels import shared_labels
from semalign.core.progress import progress
from semalign.core.ranking import Hits, ndcg
from semalign.lab.evaluation.jackknife import pseudo_values, removal_effects, sample_weights
from semalign.lab.evaluation.protocol import Protocol, TaskVectors
from semalign.lab.methods.tasks import CAPTION_TASKS, ITEM_TASKS, Task

QUERIES_AT_ONCE = 128
OWN_PAIR_RANKS = (1, 5, 10)


@dataclass(frozen=True)
class Truth:
    """Every item's labels and duplicate group. Only the evaluator reads those of test items."""

    labels: Array
    groups: Array

    def same_picture(self, queries: Array, gallery: Array) -> Array:
        """(queries, gallery): whether the two are one picture, or copies of it."""
        return self.groups[queries, None] == self.groups[gallery]

    def gains(self, task: Task, queries: Array, gallery: Array) -> Array:
        """(queries, gallery): the labels in common, or 1 for the own pair. 0 is not relevant."""
        same = self.same_picture(queries, gallery)
        by_label = task in ITEM_TASKS and self.labels.shape[1]
        gains = shared_labels(self.labels[queries], self.labels[gallery]) if by_label else same
        return gains if task.crosses else gains * ~same


@dataclass(frozen=True)
class Scores:
    """One method's results on one task.

    Attributes:
        queries: The rows of the scored queries.
        measures: A value per scored query, by name; "map" holds their average precisions.
        precision: The mean interpolated precision at the 11 recall levels.
        left_out: The number of queries that had nothing relevant.
        pseudo_values: Of the mAP, for intervals and tests. A task's methods share their order.
    """

    queries: Array
    measures: dict[str, Array]
    precision: Array
    left_out: int
    pseudo_values: Array


def rankings(
    vectors: TaskVectors, truth: Truth, task: Task
) -> Iterator[tuple[Array, Array, Array]]:
    """Per block: the queries' rows, and their scores and gains over the gallery.

    Within one modality, a query and its duplicates score -inf and are not relevant.
    """
    for block in progress(list(blocks(len(vectors.queries), QUERIES_AT_ONCE)), task):
        queries = vectors.queries[block]
        scores = vectors.scores(block)
        if not np.isfinite(scores).all():
            raise InputError(f"the scores of {task} are not all finite")
        if not task.crosses:
            scores[truth.same_picture(queries, vectors.gallery)] = -np.inf
        yield queries, scores, truth.gains(task, queries, vectors.gallery)


def score(
    embeddings: dict[Task, TaskVectors], truth: Truth, protocol: Protocol
) -> dict[Task, Scores]:
    """The scores of each task in which some query has something relevant."""
    scored = {task: _score(found, truth, task, protocol) for task, found in embeddings.items()}
    return {task: scores for task, scores in scored.items() if scores}


def _score(vectors: TaskVectors, truth: Truth, task: Task, protocol: Protocol) -> Scores | None:
    parts = []
    curves = []
    effects = np.zeros(len(vectors.gallery))
    query_groups = truth.groups[vectors.queries]
    gallery_groups = truth.groups[vectors.gallery]
    weights = sample_weights(query_groups, gallery_groups)
    for queries, scores, gains in rankings(vectors, truth, task):
        relevant = gains > 0
        same = truth.same_picture(queries, vectors.gallery)
        hits = Hits(scores, relevant)
        measures = _measures(hits, protocol)
        measures[f"ndcg_at_{protocol.ndcg_at}"] = ndcg(scores, gains, protocol.ndcg_at)
        if task in CAPTION_TASKS:
            measures |= {f"recall_at_{k}": hits.success(k) for k in OWN_PAIR_RANKS}
        elif task.crosses:
            own = Hits(scores, same)
            measures |= {f"own_pair_at_{k}": own.success(k) for k in OWN_PAIR_RANKS}
        parts.append(measures)
        curves.append(hits.interpolated_precision())
        effects += weights * removal_effects(hits, scores, relevant, same | (weights == 0))
    measures = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    kept = ~np.isnan(measures["map"])
    if not kept.any():
        return None
    return Scores(
        vectors.queries[kept],
        {name: values[kept] for name, values in measures.items()},
        np.concatenate(curves)[kept].mean(axis=0),
        int(np.count_nonzero(~kept)),
        pseudo_values(measures["map"][kept], query_groups[kept], effects, gallery_groups),
    )


def _measures(hits: Hits, protocol: Protocol) -> dict[str, Array]:
    depth = protocol.map_at
    over = protocol.map_at_over
    return {
        "map": hits.average_precision(),
        "r_precision": hits.precision(hits.totals),
        **{f"precision_at_{k}": hits.precision(k) for k in protocol.precision_at},
        f"map_at_{depth}_over_{over}": hits.average_precision(depth, over),
        "mrr": hits.reciprocal_rank(),
        "median_rank": hits.first_rank(),
    }
