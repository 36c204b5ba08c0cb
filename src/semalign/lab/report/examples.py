"""Example queries with their top results, chosen by rule so that they flatter no method."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from semalign.core.features import MODALITIES, Modality
from semalign.core.ranking import top_k
from semalign.core.registry import METHODS
from semalign.lab.evaluation.protocol import TaskVectors
from semalign.lab.evaluation.scoring import Truth, rankings
from semalign.lab.methods.tasks import ITEM_TASKS, Task
from semalign.lab.pipeline.inputs import read_catalogue, read_credit, read_smn
from semalign.lab.pipeline.results import read_classes, read_results, read_truth
from semalign.lab.report.last_run import embeddings_of, scored_methods

EXAMPLE_METHODS = ("ris", "pfar", "posterior", "qbse")
RESULTS_SHOWN = 5
QUANTILES = {"A good query": 0.9, "A typical query": 0.5, "A poor query": 0.1}


class ItemDetails:
    """What can be shown of each item of the run. Its path or its text may be empty."""

    def __init__(self) -> None:
        self.items = read_catalogue()
        self.credit = read_credit()
        self.classes = read_classes()
        self._labels = read_truth().labels
        self._smns = {modality: read_smn(modality) for modality in MODALITIES}

    def labels(self, row: int) -> list[str]:
        """The names of an item's classes."""
        return [self.classes[label] for label in np.flatnonzero(self._labels[row]).tolist()]

    def concepts(self, row: int, modality: Modality) -> list[tuple[str, float]]:
        """What the classifier sees in an item, which stands in for a missing picture or text."""
        smn = self._smns[modality][row]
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


def choose_examples() -> Iterator[ExampleQuery]:
    """For each task, the queries at fixed quantiles of its first method's average precision."""
    scored = scored_methods()
    main = [name for name in EXAMPLE_METHODS if name in scored]
    own = [name for name in scored if name not in METHODS]
    embeddings = embeddings_of(main + own if main else scored)
    results = read_results(embeddings)
    truth = read_truth()
    for task in ITEM_TASKS:
        methods = {name: results[name][task] for name in embeddings if task in results[name]}
        if not methods:
            continue
        first = next(iter(methods.values()))
        order = np.argsort(first.measures["map"], kind="stable")
        positions = {order[round(q * (len(order) - 1))]: title for title, q in QUANTILES.items()}
        for position, title in positions.items():
            query = int(first.queries[position])
            answers = []
            for name, scores in methods.items():
                top = _top(embeddings[name][task], truth, task, query)
                answers.append(TopResults(name, scores.measures["map"][position], top))
            yield ExampleQuery(task, title, query, answers)


def _top(vectors: TaskVectors, truth: Truth, task: Task, query: int) -> list[tuple[int, bool]]:
    asked = vectors.queries == query
    alone = replace(
        vectors, queries=vectors.queries[asked], query_vectors=vectors.query_vectors[asked]
    )
    [(_, [scores], [relevant])] = rankings(alone, truth, task)
    return [
        (int(vectors.gallery[position]), bool(relevant[position]))
        for position in top_k(scores, RESULTS_SHOWN)
        if np.isfinite(scores[position])
    ]
