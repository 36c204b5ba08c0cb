"""Runs and relevance judgments in the formats of trec_eval."""

import logging
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.lab.evaluation.protocol import SplitMismatchError, TaskVectors, side_names
from semalign.lab.evaluation.scoring import Truth, rankings
from semalign.lab.methods.tasks import SCORED_TASKS, Task

logger = logging.getLogger(__name__)


def judgment_lines(
    vectors: TaskVectors, truth: Truth, task: Task, ids: Sequence[str], complete: bool
) -> Iterator[str]:
    """A grade for each relevant item, and if `complete` a 0 for each of the others."""
    for query, items, _, gains in _answers(vectors, truth, task, ids):
        for item, grade in zip(items, gains.astype(int).tolist(), strict=True):
            if grade or complete:
                yield f"{query} 0 {item} {grade}\n"


def run_lines(
    vectors: TaskVectors,
    truth: Truth,
    task: Task,
    ids: Sequence[str],
    tag: str,
    depth: int | None,
) -> Iterator[str]:
    """Lines of QUERY Q0 ITEM RANK SCORE TAG, at most `depth` for each query."""
    for query, items, scores, _ in _answers(vectors, truth, task, ids):
        places = _dense_ranks(scores)  # trec_eval would round the scores to single precision.
        order = np.argsort(-places, kind="stable")[:depth]
        ranked = zip(items[order], places[order].tolist(), strict=True)
        for rank, (item, place) in enumerate(ranked, start=1):
            yield f"{query} Q0 {item} {rank} {place} {tag}\n"


def runs_in(path: Path) -> dict[Task, Path]:
    """The run, or a folder's `.run` files, by the task that each has in its name."""
    runs: dict[Task, Path] = {}
    for file in sorted(path.glob("[!.]*.run")) if path.is_dir() else [path]:
        tasks = [task for task in SCORED_TASKS if task in file.name]
        if len(tasks) != 1:
            raise InputError(
                f"{file} should be an .npz file, or a TREC run with its task in its name, "
                "such as text_to_image.run"
            )
        if runs.setdefault(tasks[0], file) != file:
            raise InputError(f"{runs[tasks[0]]} and {file} are runs of one task: keep one there")
    return runs


def read_run(
    path: Path, task: Task, queries: Array, gallery: Array, ids: Sequence[str], truth: Truth
) -> TaskVectors:
    """The items that a run does not list for a query tie, below those that it lists."""
    from scipy.sparse import csr_array

    asked, searched = side_names(task, queries, gallery, ids)
    run = _parse(path, {*ids, *asked, *searched})
    column = {name: place for place, name in enumerate(searched)}
    rows = [
        {column[item]: score for item, score in run.get(query, {}).items() if item in column}
        for query in asked
    ]
    for place, row in enumerate(rows):
        if not row and truth.gains(task, queries[[place]], gallery).any():
            raise SplitMismatchError(
                f"{path} has no answer from this split's gallery for the query {asked[place]!r}"
            )
    strays = sum(len(run.get(query, ())) for query in asked) - sum(map(len, rows))
    if strays:
        logger.warning(f"{path}: answers left out, as they are not in the gallery: {strays:,}")
    places = np.concatenate([1.0 + _dense_ranks(np.array(list(row.values()))) for row in rows])
    layout = [item for row in rows for item in row], np.cumsum([0, *map(len, rows)])
    return TaskVectors(
        queries, gallery, csr_array((places, *layout), (len(rows), len(column))), None
    )


def _parse(path: Path, known: set[str]) -> dict[str, dict[str, float]]:
    run: dict[str, dict[str, float]] = {}
    with path.open(encoding="utf-8-sig") as file:
        try:
            for number, line in enumerate(file, start=1):
                fields = line.split()
                if fields:
                    query, item, score = _parse_line(fields, known, f"{path} line {number}")
                    if item in run.setdefault(query, {}):
                        raise InputError(f"{path} line {number}: {query!r} has {item!r} twice")
                    run[query][item] = score
        except UnicodeDecodeError:
            raise InputError(f"{path} should be text in UTF-8") from None
    return run


def _parse_line(fields: list[str], known: set[str], where: str) -> tuple[str, str, float]:
    if len(fields) != 6:
        raise InputError(f"{where} should be QUERY Q0 ITEM RANK SCORE TAG, parted by spaces")
    try:
        score = float(fields[4])
    except ValueError:
        score = math.nan
    if math.isnan(score):
        raise InputError(f"{where}: the score {fields[4][:80]!r} should be a number, such as 0.5")
    query, item = (unquote(name) if unquote(name) in known else name for name in fields[:3:2])
    unknown = [name for name in (query, item) if name not in known]
    if unknown:
        raise SplitMismatchError(f"{where}: {unknown[0][:80]!r} is none of this run's ids")
    return query, item, score


def _answers(
    vectors: TaskVectors, truth: Truth, task: Task, ids: Sequence[str]
) -> Iterator[tuple[str, Array, Array, Array]]:
    """Per scored query: its name; and the names, scores and gains of what it searches."""
    quoted = list(map(quote, ids))  # Spaces separate the fields.
    asked, searched = side_names(task, vectors.queries, vectors.gallery, quoted)
    gallery = np.array(searched, object)
    rows = (row for _, *block in rankings(vectors, truth, task) for row in zip(*block, strict=True))
    for query, (scores, gains) in zip(asked, rows, strict=True):
        if gains.any():
            kept = np.isfinite(scores)
            yield query, gallery[kept], scores[kept], gains[kept]


def _dense_ranks(scores: Array) -> Array:
    """Whole numbers from 0 with the order and the ties of the scores."""
    return np.unique(scores, return_inverse=True)[1]
