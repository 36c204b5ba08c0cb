"""What the evaluation stages read and write."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from semalign.core.features import MODALITIES, Features
from semalign.core.files import read_json, read_tree, write_tree
from semalign.lab.evaluation.protocol import Captions, Embedding, HeldOut, Protocol
from semalign.lab.evaluation.scoring import Scores, Truth, score
from semalign.lab.evaluation.tables import Results, Row, result_rows
from semalign.lab.methods.items import View
from semalign.lab.methods.scorer import Scorer
from semalign.lab.methods.tasks import Task
from semalign.lab.pipeline import paths


def read_held_out() -> HeldOut:
    present = {modality: read_tree(paths.smn(modality))["present"] for modality in MODALITIES}
    split, captions = read_tree(paths.HELD_OUT), None
    if paths.CAPTION_VIEWS.exists() and (stored := read_tree(paths.CAPTION_VIEWS)):
        captions = Captions(stored["owners"], View(Features(**stored["features"]), stored["smn"]))
    ids = read_tree(paths.ITEMS)["ids"]
    return HeldOut(split["queries"], split["gallery"], ids, present, captions)


def read_truth() -> Truth:
    return Truth(read_tree(paths.LABELS)["labels"], read_tree(paths.ITEMS)["groups"])


def read_classes() -> list[str]:
    return read_tree(paths.LABELS)["classes"]


def write_evaluation(name: str, embeddings: dict[Task, Embedding], protocol: Protocol) -> None:
    """Store a method's vectors, and their scores."""
    scores = score(embeddings, read_truth(), protocol)
    write_tree(paths.embeddings(name), {task: asdict(embeddings[task]) for task in scores})
    write_tree(paths.scores(name), {task: vars(found) for task, found in scores.items()})


def read_embeddings(name: str) -> dict[Task, Embedding]:
    return {
        Task.named(task): Embedding(**found | {"scorer": Scorer(**found.get("scorer", {}))})
        for task, found in read_tree(paths.embeddings(name)).items()
    }


def read_results(methods: Iterable[str]) -> Results:
    """Of those methods that have scores. The folder may hold more, of methods since removed."""
    return {
        name: {Task.named(task): _scores(found) for task, found in stored.items()}
        for name in methods
        if (stored := read_tree(paths.scores(name)))
    }


def table_rows(results: Results, seed: int) -> list[Row]:
    """The rows of results.csv: these results, and search by words."""
    return [*result_rows(results, seed), *read_json(paths.WORDS)]


def _scores(stored: dict[str, Any]) -> Scores:
    if stored.pop("groups", None) is not None:  # From a project whose code resamples only queries.
        stored["pseudo_values"] = stored["measures"]["map"]
    return Scores(**stored)
