"""ExampleQuery queries with their top results, chosen by rule so that they flatter no method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from semalign.core.arrays import Array
from semalign.core.features import Modality
from semalign.core.ranking import top_k
from semalign.lab.evaluation.protocol import TaskVectors
from semalign.lab.evaluation.scoring import Truth, rankings
from semalign.lab.evaluation.tables import Results
from semalign.lab.methods.tasks import ITEM_TASKS, Task
from semalign.sources.items import Item

RESULTS_SHOWN = 5
QUANTILES = {"A good query": 0.9, "A typical query": 0.5, "A poor query": 0.1}


@dataclass(frozen=True)
class ItemDetails:
    """What can be shown of each item. Its path or its text is empty where it has none."""

    items: Sequence[Item]
    classes: Sequence[str]
    truth: Truth
    smns: dict[Modality, Array] = field(default_factory=dict)
    credit: str = ""

    def labels(self, row: int) -> list[str]:
        """The names of an item's classes."""
        return [self.classes[label] for label in np.flatnonzero(self.truth.labels[row]).tolist()]

    def concepts(self, row: int, modality: Modality) -> list[tuple[str, float]]:
        """What the classifier sees in an item, which stands in for a missing picture or text."""
        smn = self.smns[modality][row]
        return [(self.classes[label], smn[label]) for label in np.argsort(-smn)[:3].tolist()]


@dataclass(frozen=True)
class TopResults:
    """A method's top results for a query: their rows, each with whether it is relevant."""

    method: str
    average_precision: float
    results: list[tuple[int, bool]]


@dataclass(frozen=True)
class ExampleQuery:
    """A query's row in the source, and what each method answers."""

    task: Task
    title: str
    query: int
    answers: list[TopResults]


def choose_examples(
    embeddings: dict[str, dict[Task, TaskVectors]], results: Results, truth: Truth
) -> Iterator[ExampleQuery]:
    """For each task, the queries at fixed quantiles of its first method's average precision."""
    for task in ITEM_TASKS:
        methods = {name: results[name][task] for name in embeddings if task in results[name]}
        if not methods:
            continue
        first = next(iter(methods.values()))
        order = np.argsort(first.measures["map"], kind="stable")
        positions = {order[round(q * (len(order) - 1))]: title for title, q in QUANTILES.items()}
        for position, title in positions.items():
            query = int(first.queries[position])
            answers = [
                TopResults(
                    name,
                    found.measures["map"][position],
                    _top(embeddings[name][task], truth, task, query),
                )
                for name, found in methods.items()
            ]
            yield ExampleQuery(task, title, query, answers)


def _top(embedding: TaskVectors, truth: Truth, task: Task, query: int) -> list[tuple[int, bool]]:
    asked = embedding.queries == query
    alone = replace(
        embedding, queries=embedding.queries[asked], query_vectors=embedding.query_vectors[asked]
    )
    [(_, [scores], [relevant])] = rankings(alone, truth, task)
    return [
        (int(embedding.gallery[position]), bool(relevant[position]))
        for position in top_k(scores, RESULTS_SHOWN)
        if np.isfinite(scores[position])
    ]
