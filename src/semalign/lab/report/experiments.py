"""Comparing experiments along one parameter, with everything else held fixed."""

import logging
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from statistics import mean, stdev
from typing import Any

from semalign.core.errors import InputError
from semalign.lab.report.provenance import describe_run, describe_similarities
from semalign.lab.report.rows import Row, column, grouped, shown, shown_values, task_title
from semalign.lab.report.tables import ResultTable

logger = logging.getLogger(__name__)

CODE, DATA = "(code)", "(data)"
"""Digests that stand among the parameters, so that a change of either sets experiments apart."""


@dataclass(frozen=True)
class Experiment:
    """Parameters by dotted name, and what the run wrote under `metrics/`."""

    name: str
    parameters: dict[str, Any]
    results: list[Row]
    comparisons: list[Row] = field(default_factory=list)
    protocol: dict[str, Any] = field(default_factory=dict)
    commit: str = ""


@dataclass(frozen=True)
class Series:
    """Experiments that differ in one parameter alone, in order of its values.

    Attributes:
        conditions: The parameters in which this series differs from some other.
    """

    parameter: str
    experiments: list[Experiment]
    conditions: dict[str, Any]

    @property
    def values(self) -> list[Any]:
        """The parameter's value in each experiment."""
        return [experiment.parameters.get(self.parameter) for experiment in self.experiments]

    @property
    def splits(self) -> list[str]:
        """The parts of the split, test or validation, that the experiments scored."""
        return sorted({found.parameters.get("evaluate_on", "test") for found in self.experiments})

    @property
    def title(self) -> str:
        """The split that was scored, and what sets this series apart from others."""
        title = f"Scored on the {' or '.join(self.splits)} split"
        return f"{title}, {shown_values(self.conditions)}" if self.conditions else title

    @property
    def provenance(self) -> str:
        """What ran, in a series over seeds, whose experiments agree in all else."""
        first = self.experiments[0]
        if "training_items" not in first.protocol:
            return ""
        similarities = describe_similarities(column(first.results, "method"), first.parameters, {})
        seeds = ", ".join(map(shown, self.values))
        return f"{describe_run(first.protocol, similarities, first.commit)} Seeds: {seeds}."

    @property
    def rows(self) -> list[Row]:
        """Every result, with the parameter's `value`."""
        return [
            row | {"value": value}
            for value, experiment in zip(self.values, self.experiments, strict=True)
            for row in experiment.results
        ]


def series_along(parameter: str, experiments: list[Experiment]) -> list[Series]:
    """Group the experiments by their other parameters. Of identical ones, the last counts."""
    _check_parameter(parameter, experiments)
    ignored = {parameter, DATA} if parameter == "source" else {parameter}
    if parameter == "seed":
        experiments = list(map(_without_outside_paths, experiments))
    names = dict.fromkeys(name for found in experiments for name in found.parameters)
    differing = [
        name
        for name in names
        if name not in ignored and len({found.parameters.get(name) for found in experiments}) > 1
    ]
    groups: dict[tuple[Any, ...], dict[Any, Experiment]] = {}
    for experiment in experiments:
        key = tuple(experiment.parameters.get(name) for name in differing)
        groups.setdefault(key, {})[experiment.parameters.get(parameter)] = experiment
    return [
        Series(
            parameter,
            [group[value] for value in sorted(group, key=_order)],
            dict(zip(differing, key, strict=True)),
        )
        for key, group in groups.items()
    ]


def varied(parameter: str, experiments: list[Experiment]) -> list[Series]:
    """The series that have at least two values of the parameter."""
    found = series_along(parameter, experiments)
    kept = [
        experiment
        for series in found
        if len(series.values) > 1
        for experiment in series.experiments
    ]
    if not kept:
        raise InputError(
            f"no two finished experiments differ in {parameter} alone: queue some with "
            f"`dvc exp run --queue -S '{parameter}=A,B'`, then `dvc exp run --run-all`"
        )
    alone = [series.experiments[0].name for series in found if len(series.values) == 1]
    if alone:
        logger.warning(
            f"left out, as none differs from them in {parameter} alone: {', '.join(alone)}"
        )
    return series_along(parameter, kept)


SWEEP_COLUMNS = ["scored_on", "parameter", "value", "task", "method", "map", "map_low", "map_high"]


def sweep_rows(series: Series) -> list[Row]:
    """A sweep's numbers, as rows with `SWEEP_COLUMNS`: each mAP with its 95% interval."""
    about = {"scored_on": series.title, "parameter": series.parameter}
    return [row | about | {"value": shown(row["value"])} for row in series.rows]


def sweep_tables(series: Series) -> list[ResultTable]:
    """For each task, every method's mAP at each value of the parameter."""
    tables = []
    for task, rows in grouped(series.rows, "task").items():
        lines = []
        for method, results in grouped(rows, "method").items():
            cells = {row["value"]: f"{row['map']:.4f}" for row in results}
            lines.append([method, *(cells.get(value, "") for value in series.values)])
        header = [series.parameter, *map(shown, series.values)]
        tables.append(ResultTable(f"{task_title(task)}: mAP", header, lines))
    return tables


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


def is_number(value: Any) -> bool:
    """Whether a parameter's value has a place on a numeric axis."""
    return isinstance(value, int | float) and not isinstance(value, bool)


def _without_outside_paths(experiment: Experiment) -> Experiment:
    """An outside method has another file for each split, and is still one method."""
    named = {name: True for name in experiment.parameters if name.startswith("outside.")}
    return replace(experiment, parameters=experiment.parameters | named)


def _order(value: Any) -> tuple[bool, Any]:
    return (False, value) if is_number(value) else (True, shown(value))


def _check_parameter(parameter: str, experiments: list[Experiment]) -> None:
    names = sorted({name for found in experiments for name in found.parameters} - {CODE, DATA})
    if parameter not in names:
        related = [name for name in names if parameter in name.split(".")]
        close = related or get_close_matches(parameter, names)
        hint = f"; did you mean {' or '.join(close)}?" if close else ""
        raise InputError(f"no experiment has a parameter {parameter!r}{hint}")
