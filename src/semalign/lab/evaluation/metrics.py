"""The rows of the files under metrics/ and plots/, from the scores of every method."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from semalign.core.arrays import Array
from semalign.core.ranking import RECALL_LEVELS
from semalign.lab.evaluation.scoring import Scores
from semalign.lab.evaluation.statistics import holm, interval, randomisation_tests, resampled_means
from semalign.lab.methods.tasks import CAPTION_TASKS, ITEM_TASKS, SCORED_TASKS, Task

Results: TypeAlias = dict[str, dict[Task, Scores]]
"""By method, then by task."""
Row: TypeAlias = dict[str, Any]


def summary(rows: list[Row]) -> dict[str, float]:
    """DVC's metrics: each method's mAP in each task, or Recall at 1 for lone captions."""
    figures = {}
    for row in rows:
        measure = "recall_at_1" if row["task"] in CAPTION_TASKS else "map"
        figures[f"{row['method']}_{row['task']}_{measure}"] = row[measure]
    return figures


def result_rows(results: Results, seed: int) -> Iterator[Row]:
    """A row for each task and method: its mean measures, and the interval of its mAP."""
    for task, methods in _by_task(results, SCORED_TASKS):
        for method, scores in methods.items():
            measures = {
                name: float(np.median(values)) if name == "median_rank" else rounded_mean(values)
                for name, values in scores.measures.items()
                if not np.isnan(values).all()
            }
            low, high = interval(resampled_means(scores.pseudo_values, seed).clip(0, 1))
            yield {
                "task": task,
                "method": method,
                **measures,
                "map_low": low,
                "map_high": high,
                "queries": len(scores.queries),
                "left_out": scores.left_out,
            }


def curve_rows(results: Results) -> Iterator[Row]:
    """The 11 points of each interpolated precision-recall curve."""
    for task, methods in _by_task(results, ITEM_TASKS):
        for method, scores in methods.items():
            points = zip(RECALL_LEVELS.round(1), scores.precision.round(6), strict=True)
            for recall, precision in points:
                yield {"task": task, "method": method, "recall": recall, "precision": precision}


def class_rows(results: Results, labels: Array, classes: list[str]) -> Iterator[Row]:
    """The mean AP of the queries that carry each label."""
    for task, methods in _by_task(results, ITEM_TASKS):
        for method, scores in methods.items():
            for name, members in zip(classes, labels[scores.queries].T, strict=True):
                if members.any():
                    yield {
                        "task": task,
                        "method": method,
                        "class": name,
                        "map": rounded_mean(scores.measures["map"][members]),
                        "queries": members.sum(),
                    }


def comparison_rows(results: Results, seed: int) -> Iterator[Row]:
    """Every pair of methods, the better first. Holm's correction spans the pairs of one task."""
    for task, methods in _by_task(results, SCORED_TASKS):
        names = sorted(methods, key=lambda name: -methods[name].measures["map"].mean())
        values = np.column_stack([methods[name].pseudo_values for name in names])
        tests = randomisation_tests(values, seed)
        resampled = resampled_means(values, seed)
        adjusted = holm(np.array(list(tests.values())))
        for ((a, b), p_value), p_holm in zip(tests.items(), adjusted, strict=True):
            low, high = interval(resampled[:, a] - resampled[:, b])
            yield {
                "task": task,
                "method": names[a],
                "other": names[b],
                "difference": rounded_mean(values[:, a] - values[:, b]),
                "p_value": round(p_value, 6),
                "p_holm": round(p_holm, 6),
                "difference_low": low,
                "difference_high": high,
            }


def _by_task(results: Results, tasks: Iterable[Task]) -> Iterator[tuple[Task, dict[str, Scores]]]:
    for task in tasks:
        methods = {name: scores[task] for name, scores in results.items() if task in scores}
        if methods:
            yield task, methods


def rounded_mean(values: Array) -> float:
    """The mean of the values that are not NaN, to the eight decimals that the files hold."""
    return round(float(np.nanmean(values)), 8)
