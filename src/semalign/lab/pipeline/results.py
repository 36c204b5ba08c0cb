"""Fitting and scoring a method, and the files that hold its vectors and its scores.

In those files, each member that belongs to a task is named TASK/NAME.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError
from semalign.core.features import MODALITIES
from semalign.core.files import read_json
from semalign.lab.evaluation.metrics import Results, Row, result_rows
from semalign.lab.evaluation.protocol import Captions, HeldOut, Protocol, TaskVectors, side_names
from semalign.lab.evaluation.scoring import Scores, Truth, score
from semalign.lab.methods.items import View
from semalign.lab.methods.method import Method
from semalign.lab.methods.scorer import Scorer
from semalign.lab.methods.tasks import Task
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import (
    is_fitted,
    read_items,
    read_training,
    stored_features,
    write_unfitted,
)
from semalign.lab.pipeline.matrices import read_matrices, write_matrices
from semalign.lab.pipeline.params import Params


def read_held_out() -> HeldOut:
    """The queries and the gallery, with their single captions under the caption protocol."""
    split = read_matrices(paths.HELD_OUT)
    ids = read_matrices(paths.ITEMS, "id")["id"].tolist()
    present = {name: read_matrices(paths.smn(name), "present")["present"] for name in MODALITIES}
    stored = read_matrices(paths.CAPTION_SMNS)
    captions = None
    if stored:
        captions = Captions(stored["rows"], View(stored_features(stored), stored["smn"]))
    return HeldOut(split["query_rows"], split["gallery_rows"], ids, present, captions)


def read_truth() -> Truth:
    """Every item's labels and group of copies. No stage that learns may use these."""
    items = read_matrices(paths.ITEMS, "labels", "group")
    return Truth(items["labels"], items["group"])


def read_classes() -> list[str]:
    """The names of the columns of labels and SMNs."""
    return read_matrices(paths.ITEMS, "classes")["classes"].tolist()


def fit_method(name: str, method: Method) -> bool:
    """Fit a method on the training items, if they meet its needs."""
    training = read_training(method.reads_features)
    if method.unmet(training):
        return False
    try:
        method.train(training)
    except InputError as error:
        raise InputError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from None
    return True


def fit_and_store(name: str, method: Method) -> None:
    """Fit a method, and make it part of the project's model."""
    if fit_method(name, method):
        method.save(paths.method(name))
    else:
        write_unfitted(paths.method(name))


def evaluate_method(name: str, method: Method, protocol: Protocol) -> None:
    """Embed and score the held-out items, or record which of the method's needs were not met."""
    unmet = method.unmet(read_training(with_features=False))
    if unmet:
        write_left_out(name, f"for want of {' and '.join(unmet)}")
        return
    embeddings = protocol.embed(method, read_items(method.reads_features), read_held_out())
    write_evaluation(name, embeddings, protocol, method.tuned_values())


def evaluate_stored(name: str, params: Params) -> None:
    """Score a method as the project's model holds it, which is how search uses it."""
    file = paths.method(name)
    method = Method.load(file) if is_fitted(file) else params.method(name)
    evaluate_method(name, method, params.build(Protocol, "evaluate"))


def write_evaluation(
    name: str, embeddings: dict[Task, TaskVectors], protocol: Protocol, tuned: dict[str, Any]
) -> None:
    """Score a method's vectors, and store them, their scores, and the values that tuning chose."""
    ids = read_matrices(paths.ITEMS, "id")["id"]
    vector_members: dict[str, Any] = {}
    score_members: dict[str, Any] = {"tuned": json.dumps(tuned)}
    for task, scores in score(embeddings, read_truth(), protocol).items():
        vectors = embeddings[task]
        query_ids, gallery_ids = side_names(task, vectors.queries, vectors.gallery, ids.tolist())
        vector_members |= {
            f"{task}/query_id": query_ids,
            f"{task}/query_rows": vectors.queries,
            f"{task}/query_vectors": vectors.query_vectors,
            f"{task}/gallery_id": gallery_ids,
            f"{task}/gallery_rows": vectors.gallery,
            f"{task}/gallery_vectors": vectors.gallery_vectors,
            f"{task}/scorer": vectors.scorer.to_array(),
        }
        score_members |= {
            f"{task}/query_id": ids[scores.queries],
            f"{task}/query_rows": scores.queries,
            f"{task}/interpolated_precision": scores.precision,
            f"{task}/unscored_queries": scores.left_out,
            f"{task}/pseudo_values": scores.pseudo_values,
            **{f"{task}/{measure}": values for measure, values in scores.measures.items()},
        }
    write_matrices(paths.embeddings(name), vector_members)
    write_matrices(paths.scores(name), score_members)


def write_left_out(name: str, reason: str) -> None:
    """Record why a method has no scores in this run."""
    write_matrices(paths.embeddings(name), {})
    write_matrices(paths.scores(name), {"left_out": reason})


def left_out(methods: Iterable[str]) -> str:
    """One line on which of the methods have no scores, and why; "" if all have."""
    by_reason = defaultdict(list)
    for name in methods:
        for reason in read_matrices(paths.scores(name), "left_out").values():
            by_reason[reason].append(name)
    reasons = [f"{', '.join(names)}, {reason}" for reason, names in by_reason.items()]
    return f"left out: {'; '.join(reasons)}" if reasons else ""


def read_tuned(methods: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The values that training folds chose, for each classifier and method that had a choice."""
    files = {f"{modality}_classifier": paths.smn(modality) for modality in MODALITIES}
    files |= {name: paths.scores(name) for name in methods}
    stored = {name: read_matrices(file, "tuned").get("tuned", "{}") for name, file in files.items()}
    return {name: json.loads(values) for name, values in stored.items() if values != "{}"}


def read_embeddings(name: str) -> dict[Task, TaskVectors]:
    """A method's vectors for each task that it was scored on."""
    embeddings = {}
    for task, members in _read_by_task(paths.embeddings(name)).items():
        embeddings[task] = TaskVectors(
            members["query_rows"],
            members["gallery_rows"],
            members["query_vectors"],
            members.get("gallery_vectors"),
            Scorer.from_array(members["scorer"]),
        )
    return embeddings


def read_results(methods: Iterable[str]) -> Results:
    """The scores of those methods that have any."""
    results: Results = {}
    for name in methods:
        for task, members in _read_by_task(paths.scores(name)).items():
            del members["query_id"]
            results.setdefault(name, {})[task] = Scores(
                queries=members.pop("query_rows"),
                precision=members.pop("interpolated_precision"),
                left_out=members.pop("unscored_queries"),
                pseudo_values=members.pop("pseudo_values"),
                measures=members,
            )
    return results


def table_rows(results: Results, seed: int) -> list[Row]:
    """The rows of results.csv: these results, and search by words."""
    return [*result_rows(results, seed), *read_json(paths.WORDS)]


def remove_dropped(folder: Path, methods: list[str]) -> None:
    """Delete the files of methods that params.yaml no longer names.

    A stage that depends on the whole folder calls this. DVC would otherwise hash files that no
    stage owns, and that `dvc pull` never brings to a clone.
    """
    for file in folder.glob("*.npz"):
        if file.stem not in methods:
            file.unlink()


def _read_by_task(path: Path) -> dict[Task, dict[str, Any]]:
    by_task: dict[Task, dict[str, Any]] = {}
    for member, values in read_matrices(path).items():
        task, _, name = member.rpartition("/")
        if task:
            by_task.setdefault(Task(task), {})[name] = values
    return by_task
