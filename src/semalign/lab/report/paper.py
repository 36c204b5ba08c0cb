"""The table for a paper: means and spreads over splits, and who is worse than the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import mean, stdev

import numpy as np

from semalign.lab.evaluation.statistics import corrected_t_test, holm
from semalign.lab.methods.tasks import Task
from semalign.lab.report.experiments import Experiment, Series
from semalign.lab.report.results import measure_title
from semalign.lab.report.rows import Row, task_title
from semalign.lab.report.tables import Bold, Table

LEVEL = 0.05
AVERAGE = "average"
FAMILIES = {
    (Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE): ("map",),
    (Task.IMAGE_TO_CAPTION, Task.CAPTION_TO_IMAGE): ("recall_at_1", "recall_at_5", "recall_at_10"),
    (Task.IMAGE_TO_IMAGE,): ("map",),
}
"""The tasks that share a table, and its usual measures."""
COLUMNS = ["scored_on", "task", "measure", "method", "mean", "sd", "runs", "best", "p_holm"]


@dataclass(frozen=True)
class Column:
    """One measure of a task, or its average over several tasks, in experiments of several seeds."""

    series: Series
    tasks: Sequence[Task]
    measure: str

    @property
    def task(self) -> str:
        return AVERAGE if self.tasks[1:] else self.tasks[0]

    def values(self) -> dict[str, list[float]]:
        """A value per experiment, for each method that has one in all of them."""
        runs = [
            {(row["method"], row["task"]): row.get(self.measure) for row in experiment.results}
            for experiment in self.series.experiments
        ]
        return {
            method: [mean(run[method, task] or 0 for task in self.tasks) for run in runs]
            for method, _ in runs[0]
            if all(run.get((method, task)) is not None for run in runs for task in self.tasks)
        }

    def rows(self) -> list[Row]:
        if not (values := self.values()):
            return []
        best = (min if self.measure == "median_rank" else max)(
            values, key=lambda m: mean(values[m])
        )
        tests = {m: self._p_value(best, m, values) for m in values if m != best}
        known = {method: p for method, p in tests.items() if p is not None}
        adjusted = dict(zip(known, holm(np.array(list(known.values()))).round(6), strict=True))
        return [
            {"scored_on": self.series.title, "task": self.task, "measure": self.measure}
            | {"method": method, "mean": round(mean(found), 6), "runs": len(found)}
            | {"sd": round(stdev(found), 6) if found[1:] else None}
            | {"best": mean(found) == mean(values[best]), "p_holm": adjusted.get(method)}
            for method, found in values.items()
        ]

    def _p_value(self, best: str, other: str, values: dict[str, list[float]]) -> float | None:
        experiments = self.series.experiments
        if _splits_differ(self.series):
            protocol = experiments[0].protocol
            ratio = protocol["held_out_items"] / protocol["training_items"]
            return corrected_t_test(np.subtract(values[best], values[other]), ratio)
        if self.measure != "map":
            return None
        # On one split, a lead counts if it holds in every run and every direction.
        return max(_lead(found, task, best, other) for found in experiments for task in self.tasks)


def paper_tables(series: Series, measures: Sequence[str]) -> Iterator[tuple[Table, list[Row]]]:
    """Each table that has figures, and the rows behind it. `measures` replace the usual ones."""
    for tasks, usual in FAMILIES.items():
        names = measures or usual
        sides = [[task] for task in tasks] + [list(tasks)] * (len(tasks) > 1)
        columns = [Column(series, side, name).rows() for side in sides for name in names]
        if columns := [rows for rows in columns if rows]:
            yield _table(series, columns), [row for rows in columns for row in rows]


def _table(series: Series, columns: list[list[Row]]) -> Table:
    measures = list(dict.fromkeys(rows[0]["measure"] for rows in columns))
    if measures[1:]:  # There is then no room for averages.
        columns = [rows for rows in columns if rows[0]["task"] != AVERAGE]
    cells = [{row["method"]: _cell(row) for row in rows} for rows in columns]
    methods = dict.fromkeys(method for column in cells for method in column)
    header = [_heading(rows[0], several=len(measures) > 1) for rows in columns]
    lines = [[method, *(column.get(method, "") for column in cells)] for method in methods]
    return Table(_caption(series, measures), ["Method", *header], lines)


def _heading(row: Row, several: bool) -> str:
    if not several:
        return task_title(row["task"])
    direction = "→".join(side[0].upper() for side in row["task"].split("_to_"))
    return f"{direction} {measure_title(row['measure'])}"


def _cell(row: Row) -> str:
    scale = 100 if row["measure"].startswith("recall") else 1
    digits = 1 if scale == 100 or row["measure"] == "median_rank" else 3
    numbers = (value for value in (row["mean"], row["sd"]) if value is not None)
    text = " ± ".join(f"{scale * value:.{digits}f}" for value in numbers)
    worse = row["p_holm"] is not None and row["p_holm"] < LEVEL
    return Bold(text) if row["best"] else text + "†" * bool(worse)


def _caption(series: Series, measures: list[str]) -> str:
    count, test = len(series.experiments), "a paired test that resamples pictures, for mAP only"
    if _splits_differ(series):
        spread, test = f"mean ± sd over {count} random splits", "a corrected resampled t-test"
    else:
        spread = f"mean ± sd over {count} seeds on one fixed split" if count > 1 else "one split"
    titles = (measure_title(name) + " (%)" * name.startswith("recall") for name in measures)
    return (
        f"{', '.join(titles)}: {spread}. {series.title}. Bold marks the best, and † what is worse "
        f"than it at p < {LEVEL} ({test}, with Holm's correction in each column)."
    )


def _splits_differ(series: Series) -> bool:
    drawn = all(found.protocol.get("split") == "drawn" for found in series.experiments)
    return drawn and len(series.experiments) > 1


def _lead(experiment: Experiment, task: Task, best: str, other: str) -> float:
    """The p-value of a lead; 1 where there is none, or where only queries were resampled."""
    pairs = {(r["task"], r["method"], r["other"]): r["p_value"] for r in experiment.comparisons}
    return pairs.get((task, best, other), 1.0) if "resampled" in experiment.protocol else 1.0
