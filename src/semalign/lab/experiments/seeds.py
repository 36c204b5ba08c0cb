"""`semalign seeds` and `semalign table`: means and spreads over seeds, with significance tests."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import mean, stdev

import numpy as np

from semalign.lab.evaluation.statistics import SIGNIFICANCE, corrected_t_test, holm
from semalign.lab.experiments.series import Experiment, Series
from semalign.lab.methods.tasks import Task
from semalign.lab.report.rows import Row, column, grouped, task_title
from semalign.lab.report.run_results import measure_title
from semalign.lab.report.tables import Bold, ResultTable

AVERAGE = "average"
TASK_FAMILIES = {
    (Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE): ("map",),
    (Task.IMAGE_TO_CAPTION, Task.CAPTION_TO_IMAGE): ("recall_at_1", "recall_at_5", "recall_at_10"),
    (Task.IMAGE_TO_IMAGE,): ("map",),
}
"""The tasks that share a table, and its usual measures."""
CSV_COLUMNS = ["scored_on", "task", "measure", "method", "mean", "sd", "runs", "best", "p_holm"]


@dataclass(frozen=True)
class MeasureOverSeeds:
    """A table's column: one measure of a task, or its average over tasks, for some methods."""

    series: Series
    tasks: Sequence[Task]
    measure: str
    methods: Sequence[str]

    def rows(self) -> list[Row]:
        """A row with `CSV_COLUMNS` for each method. Means that print alike are best alike."""
        values = self._values()
        if not values:
            return []
        means = {method: mean(found) for method, found in values.items()}
        pick = min if self.measure == "median_rank" else max
        best = pick(means, key=means.__getitem__)
        tests = {other: self._p_value(best, other, values) for other in values if other != best}
        known = {method: p for method, p in tests.items() if p is not None}
        adjusted = dict(zip(known, holm(np.array(list(known.values()))).round(6), strict=True))
        best_text = _format(means[best], self.measure)
        return [
            {
                "scored_on": self.series.title,
                "task": AVERAGE if len(self.tasks) > 1 else self.tasks[0],
                "measure": self.measure,
                "method": method,
                "mean": round(means[method], 6),
                "sd": round(stdev(found), 6) if len(found) > 1 else None,
                "runs": len(found),
                "best": _format(means[method], self.measure) == best_text,
                "p_holm": adjusted.get(method),
            }
            for method, found in values.items()
        ]

    def _values(self) -> dict[str, list[float]]:
        """A value per experiment, for each method that has one in all of them."""
        runs = [
            {(row["method"], row["task"]): row.get(self.measure) for row in experiment.results}
            for experiment in self.series.experiments
        ]
        return {
            method: [mean(run[method, task] or 0 for task in self.tasks) for run in runs]
            for method in self.methods
            if all(run.get((method, task)) is not None for run in runs for task in self.tasks)
        }

    def _p_value(self, best: str, other: str, values: dict[str, list[float]]) -> float | None:
        experiments = self.series.experiments
        if _splits_differ(self.series):
            protocol = experiments[0].protocol
            ratio = protocol["held_out_items"] / protocol["training_items"]
            return corrected_t_test(np.subtract(values[best], values[other]), ratio)
        if self.measure != "map":
            return None
        # On one split, a lead counts if it holds in every run and every direction.
        return max(
            _paired_p_value(run, task, best, other) for run in experiments for task in self.tasks
        )


def paper_tables(
    series: Series, measures: Sequence[str] = (), titles: Mapping[str, str] | None = None
) -> Iterator[tuple[ResultTable, list[Row]]]:
    """Each table that has figures, and the rows behind it.

    Args:
        measures: Columns of the results, in place of the usual ones.
        titles: The methods to show and to test, in order, each with its name in the table.
    """
    titles = titles or {row["method"]: row["method"] for row in series.rows}
    for tasks, usual in TASK_FAMILIES.items():
        groups = [[task] for task in tasks]
        if len(tasks) > 1:
            groups.append(list(tasks))
        columns = [
            MeasureOverSeeds(series, group, measure, list(titles)).rows()
            for group in groups
            for measure in measures or usual
        ]
        columns = [rows for rows in columns if rows]
        if columns:
            yield _table(series, columns, titles), [row for rows in columns for row in rows]


def seed_tables(series: Series) -> list[ResultTable]:
    """For each task, the mean, standard deviation and range of every method's mAP."""
    tables = []
    for task, rows in grouped(series.rows, "task").items():
        methods = grouped(rows, "method")
        maps = [column(results, "map") for results in methods.values()]
        columns = {
            "method": list(methods),
            "mean": [f"{mean(values):.4f}" for values in maps],
            "sd": [f"{stdev(values):.4f}" if len(values) > 1 else "" for values in maps],
            "min": [f"{min(values):.4f}" for values in maps],
            "max": [f"{max(values):.4f}" for values in maps],
            "seeds": [str(len(values)) for values in maps],
        }
        tables.append(
            ResultTable.from_columns(f"{task_title(task)}: mAP", columns, note=series.provenance)
        )
    return tables


def seed_notes(series: Series) -> list[str]:
    """Why a spread over seeds may be small, or 0."""
    is_given = any(found.protocol.get("split") == "given" for found in series.experiments)
    if is_given and len(series.values) > 1:
        return [
            "Every seed used the source's own split, so the spread is only that of training, and 0 "
            "for a method that draws nothing. To draw the split again, add -S split.redraw=true."
        ]
    spreads = (
        (method, column(results, "map"))
        for rows in grouped(series.rows, "task").values()
        for method, results in grouped(rows, "method").items()
    )
    still = dict.fromkeys(name for name, maps in spreads if len(maps) > 1 and stdev(maps) < 5e-5)
    reason = "either the split is the source's own, or every draw of it scores alike"
    return [f"The seed does not move {', '.join(still)}: {reason}."] if still else []


def _table(series: Series, columns: list[list[Row]], titles: Mapping[str, str]) -> ResultTable:
    measures = list(dict.fromkeys(rows[0]["measure"] for rows in columns))
    if len(measures) > 1:  # There is then no room for averages.
        columns = [rows for rows in columns if rows[0]["task"] != AVERAGE]
    cells = [{row["method"]: _cell(row) for row in rows} for rows in columns]
    header = [_heading(rows[0], with_measure=len(measures) > 1) for rows in columns]
    lines = [
        [title, *(found.get(method, "") for found in cells)]
        for method, title in titles.items()
        if any(method in found for found in cells)
    ]
    title, note = _caption(series, measures)
    return ResultTable(title, ["Method", *header], lines, note=note)


def _heading(row: Row, with_measure: bool) -> str:
    if not with_measure:
        return task_title(row["task"])
    direction = "→".join(side[0].upper() for side in row["task"].split("_to_"))
    return f"{direction} {measure_title(row['measure'])}"


def _format(value: float, measure: str) -> str:
    value = round(value, 6)  # As in the CSV.
    if measure.startswith("recall"):
        return f"{100 * value:.1f}"
    return f"{value:.1f}" if measure == "median_rank" else f"{value:.3f}"


def _cell(row: Row) -> str:
    text = _format(row["mean"], row["measure"])
    if row["sd"] is not None:
        text += f" ± {_format(row['sd'], row['measure'])}"
    if row["best"]:
        return Bold(text)
    is_worse = row["p_holm"] is not None and row["p_holm"] < SIGNIFICANCE
    return f"{text}†" if is_worse else text


def _caption(series: Series, measures: list[str]) -> tuple[str, str]:
    """The table's title, and its note."""
    count = len(series.experiments)
    if _splits_differ(series):
        spread = f"mean ± sd over {count} random splits"
        test = "a corrected resampled t-test"
    else:
        spread = f"mean ± sd over {count} seeds on one fixed split" if count > 1 else "one split"
        test = "a paired test that resamples pictures, for mAP only"
    names = (measure_title(name) + (" (%)" if "recall" in name else "") for name in measures)
    note = (
        f"{series.title}. {series.provenance} Bold marks the best, and † what is worse than it at "
        f"p < {SIGNIFICANCE} ({test}, with Holm's correction in each column)."
    )
    return f"{', '.join(names)}: {spread}", note


def _splits_differ(series: Series) -> bool:
    drawn = all(found.protocol.get("split") == "drawn" for found in series.experiments)
    return drawn and len(series.experiments) > 1


def _paired_p_value(experiment: Experiment, task: Task, best: str, other: str) -> float:
    """1 if `best` does not lead in this run, or if an older release resampled only queries."""
    pairs = {(r["task"], r["method"], r["other"]): r["p_value"] for r in experiment.comparisons}
    return pairs.get((task, best, other), 1.0) if "resampled" in experiment.protocol else 1.0
