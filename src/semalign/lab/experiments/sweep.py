"""`semalign sweep`: mAP against one parameter, as tables, a figure and the best value."""

import re
import shlex
import textwrap
from collections.abc import Iterator
from contextlib import chdir
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from matplotlib.figure import Figure

from semalign.core.errors import InputError
from semalign.core.files import write_json
from semalign.core.progress import progress
from semalign.lab.experiments.series import Experiment, Series, check_parameter, series_along
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params, flat, parse_yaml, read_yaml, value_at
from semalign.lab.pipeline.results import left_out, read_results, table_rows
from semalign.lab.pipeline.runner import Runner
from semalign.lab.report.figures import draw_sweep
from semalign.lab.report.rows import Row, format_value, grouped, task_title
from semalign.lab.report.style import MUTED, styled
from semalign.lab.report.tables import ResultTable

CSV_COLUMNS = ["scored_on", "parameter", "value", "task", "method", "map", "map_low", "map_high"]
PATH_KEYS = r"source|outside\..+|own\.\w+\.file|neural_\w+\.model"
TEST_KEYS = r"source|seed|\w+_fraction|evaluate_on|min_class_size|(ingest|split|evaluate)\..+"
"""These change what is scored, so their best value would only be the easiest."""


def parse_values(text: str) -> list[Any]:
    """Values with commas between them, typed as in params.yaml."""
    values = parse_yaml(f"values: [{text}]", "--values")["values"]
    if not values:
        raise InputError("--values: give at least one, as in 0.01,0.1,1")
    return values


def run_sweep(key: str, choices: list[Any], evaluate_on: str) -> Series:
    """Score the present project with each choice for `key`, which may be `section.key`.

    The stages run in this process and in a temporary folder, so the project stays as it is.
    """
    Params.read()  # Refuses a folder that is no project.
    present = read_yaml(paths.PARAMS) | {"evaluate_on": evaluate_on}
    check_parameter(key, flat(present))
    if any(isinstance(choice, dict) for choice in choices):
        raise InputError(f"--values: give values for {key}, with only commas between them")
    variants = [_with_value(present, key, choice) for choice in choices]
    for values in variants:
        Params.of(values).check_sections()
    experiments = list(_run_variants(variants, key))
    if not any(experiment.results for experiment in experiments):
        raise InputError("there is nothing to score: that takes labels or captions")
    return series_along(key, experiments)[0]


def verdict(series: Series) -> str:
    """The value with the best mean mAP over the results that it moves, and how to record it."""
    key = series.parameter
    if re.fullmatch(TEST_KEYS, key):
        return f"No value is best: {key} changes the test, and not the methods."
    curves: dict[tuple[str, str], dict[Any, float]] = {}
    for row in series.rows:
        curves.setdefault((row["method"], row["task"]), {})[row["value"]] = row["map"]
    complete = {name: curve for name, curve in curves.items() if len(curve) == len(series.values)}
    if not complete:
        return "No value is best: no method has a score under all of them."
    moved = {name: curve for name, curve in complete.items() if len(set(curve.values())) > 1}
    best = max(series.values, key=lambda value: sum(curve[value] for curve in moved.values()))
    methods = ", ".join(dict.fromkeys(method for method, _ in moved))
    reason = f"Best by the mean mAP of {methods}" if moved else "All values score alike. The first"
    command = f"dvc exp run -S {shlex.quote(f'{key}={_for_hydra(best)}')}"
    return f"{reason}: {key}={format_value(best)}. To record it:\n  {command}"


def sweep_rows(sweeps: list[Series]) -> list[Row]:
    """The sweeps' numbers, as rows with `CSV_COLUMNS`: each mAP with its 95% interval."""
    rows = []
    for series in sweeps:
        about = {"scored_on": series.title, "parameter": series.parameter}
        rows += [row | about | {"value": format_value(row["value"])} for row in series.rows]
    return rows


def sweep_tables(series: Series) -> list[ResultTable]:
    """For each task, every method's mAP at each value of the parameter."""
    tables = []
    for task, rows in grouped(series.rows, "task").items():
        lines = []
        for method, results in grouped(rows, "method").items():
            cells = {row["value"]: f"{row['map']:.4f}" for row in results}
            lines.append([method, *(cells.get(value, "") for value in series.values)])
        header = [series.parameter, *map(format_value, series.values)]
        tables.append(ResultTable(f"{task_title(task)}: mAP", header, lines))
    return tables


@styled()
def sweep_figure(sweeps: list[Series]) -> Figure:
    """A row of panels for each series, and a panel for each task that the parameter affects."""
    tasks = grouped((row for series in sweeps for row in series.rows), "task")
    affected = {task for series in sweeps for task in _affected_tasks(series)}
    tasks = {task: rows for task, rows in tasks.items() if task in affected} or tasks
    figure = Figure((1.5 + 3.8 * len(tasks), 4.4 * len(sweeps)), layout="constrained")
    strips = figure.subfigures(len(sweeps), squeeze=False)[:, 0]
    for strip, series in zip(strips, sweeps, strict=True):
        strip.suptitle(textwrap.fill(series.title, 50 * len(tasks)), color=MUTED)
        own = grouped(series.rows, "task")
        for axes, task in zip(strip.subplots(1, len(tasks), squeeze=False)[0], tasks, strict=True):
            draw_sweep(axes, own.get(task, []), series.parameter, series.values)
            axes.set_title(task_title(task))
    return figure


def _affected_tasks(series: Series) -> Iterator[str]:
    for task, rows in grouped(series.rows, "task").items():
        if len({(row["method"], row["map"]) for row in rows}) > len(grouped(rows, "method")):
            yield task


def _for_hydra(value: Any) -> str:
    """DVC parses the value after -S by Hydra's grammar, in which most text needs quotes."""
    if isinstance(value, str) and not re.fullmatch(r"[A-Za-z][\w./-]*", value, re.ASCII):
        escaped = value.replace("'", r"\'")
        return f"'{escaped}'"
    return format_value(value)


def _run_variants(variants: list[dict[str, Any]], title: str) -> Iterator[Experiment]:
    with TemporaryDirectory(prefix="semalign-sweep-") as folder:
        runner = Runner(Path(folder), project=Path())
        for values in progress(variants, title):
            write_json(runner.folder / paths.PARAMS, _with_absolute_paths(values))  # JSON is YAML.
            runner.run("report", with_target=False)
            params = Params.of(values)
            with chdir(folder):
                rows = table_rows(read_results(params.methods), params.seed)
                protocol = {"left_out": left_out(params.methods)}
            yield Experiment("", flat(values), rows, protocol=protocol)


def _with_value(values: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    values = deepcopy(values)
    section, _, name = key.rpartition(".")
    holder = value_at(values, section) if section else values
    holder[name] = value
    return values


def _with_absolute_paths(values: dict[str, Any]) -> dict[str, Any]:
    """Paths must hold in another folder. Only the emoji corpus is made where the stages run."""
    for key, value in flat(values).items():
        is_path = re.fullmatch(PATH_KEYS, key) and isinstance(value, str) and Path(value).exists()
        if is_path and not Path(value).is_relative_to(paths.EMOJI):
            values = _with_value(values, key, str(Path(value).absolute()))
    return values
