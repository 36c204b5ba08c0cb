"""Comparing experiments along one parameter, with everything else held fixed."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from semalign.core.errors import InputError
from semalign.lab.report.provenance import describe_run, describe_similarities
from semalign.lab.report.rows import (
    Row,
    column,
    format_value,
    format_values,
    is_number,
)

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
        return f"{title}, {format_values(self.conditions)}" if self.conditions else title

    @property
    def provenance(self) -> str:
        """What ran, in a series over seeds, whose experiments agree in all else."""
        first = self.experiments[0]
        if "training_items" not in first.protocol:
            return ""
        similarities = describe_similarities(column(first.results, "method"), first.parameters, {})
        seeds = ", ".join(map(format_value, self.values))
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
    ignored = {parameter, DATA} if parameter == "source" else {parameter}
    if parameter == "seed":
        experiments = list(map(_without_outside_paths, experiments))
    names = dict.fromkeys(name for found in experiments for name in found.parameters)
    check_parameter(parameter, names)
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


def varying_series(parameter: str, experiments: list[Experiment]) -> list[Series]:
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


def check_parameter(parameter: str, known: Iterable[str]) -> None:
    """Refuse a name that is none of the `known` parameters, and suggest similar ones."""
    names = sorted(set(known) - {CODE, DATA})
    if parameter not in names:
        related = [name for name in names if parameter in name.split(".")]
        close = related or get_close_matches(parameter, names)
        hint = f"; did you mean {' or '.join(close)}?" if close else ""
        raise InputError(f"no experiment has a parameter {parameter!r}{hint}")


def _without_outside_paths(experiment: Experiment) -> Experiment:
    """An outside method has another file for each split, and is still one method."""
    named = {name: True for name in experiment.parameters if name.startswith("outside.")}
    return replace(experiment, parameters=experiment.parameters | named)


def _order(value: Any) -> tuple[bool, Any]:
    return (False, value) if is_number(value) else (True, format_value(value))
