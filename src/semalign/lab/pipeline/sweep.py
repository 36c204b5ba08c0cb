"""One parameter's values, tried in this process and away from the project's own outputs."""

import re
import shlex
from collections.abc import Iterator
from contextlib import chdir
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from semalign.core.errors import InputError
from semalign.core.files import write_json
from semalign.core.progress import progress
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.experiments import flat
from semalign.lab.pipeline.params import Params, parse_yaml, read_yaml
from semalign.lab.pipeline.results import read_results, table_rows
from semalign.lab.pipeline.runner import Runner
from semalign.lab.report.experiments import Experiment, Series, series_along, shown

PATH_KEYS = r"source|outside\..+|neural_\w+\.model"
TEST_KEYS = r"source|seed|\w+_fraction|evaluate_on|min_class_size|(ingest|split|evaluate)\..+"
"""These change what is scored, so their best value would only be the easiest."""


def parse_values(text: str) -> list[Any]:
    """Values with commas between them, typed as in params.yaml."""
    if not (values := parse_yaml(f"values: [{text}]", "--values")["values"]):
        raise InputError("--values: give at least one, as in 0.01,0.1,1")
    return values


def sweep(key: str, choices: list[Any], evaluate_on: str) -> Series:
    """Score the present project with each choice for `key`, which may be `section.key`."""
    Params.read()
    present = read_yaml(paths.PARAMS) | {"evaluate_on": evaluate_on}
    series_along(key, [Experiment("", dict(flat(present)), [])])  # Refuses an unknown key.
    trials = [_with(present, key, choice) for choice in choices]
    for values in trials:
        Params.of(values).check_sections()
    experiments = list(_experiments(trials, key))
    if not any(experiment.results for experiment in experiments):
        raise InputError("there is nothing to score: that takes labels or captions")
    return series_along(key, experiments)[0]


def verdict(series: Series) -> str:
    """The value with the best mean mAP over the results that it moves, and how to record it."""
    key, maps = series.parameter, dict[tuple[str, str], dict[Any, float]]()
    if re.fullmatch(TEST_KEYS, key):
        return f"No value is best: {key} changes the test, and not the methods."
    for row in series.rows:
        maps.setdefault((row["method"], row["task"]), {})[row["value"]] = row["map"]
    shared = {name: found for name, found in maps.items() if len(found) == len(series.values)}
    moved = {name: found for name, found in shared.items() if len(set(found.values())) > 1}
    if not shared:
        return "No value is best: no method has a score under all of them."
    best = max(series.values, key=lambda value: sum(found[value] for found in moved.values()))
    methods, typed = ", ".join(dict.fromkeys(method for method, _ in moved)), shown(best)
    if isinstance(best, str) and not re.fullmatch(r"[A-Za-z][\w./-]*", best, re.ASCII):
        typed = "'{}'".format(best.replace("'", r"\'"))  # -S has a grammar of its own.
    reason = f"Best by the mean mAP of {methods}" if moved else "All values score alike. The first"
    command = f"dvc exp run -S {shlex.quote(f'{key}={typed}')}"
    return f"{reason}: {key}={shown(best)}. To record it:\n  {command}"


def _experiments(trials: list[dict[str, Any]], title: str) -> Iterator[Experiment]:
    with TemporaryDirectory(prefix="semalign-sweep-") as folder:
        runner = Runner(Path(folder), lender=Path())
        for values in progress(trials, title):
            write_json(runner.folder / paths.PARAMS, _anchored(values))  # JSON is YAML.
            runner.run("report", with_target=False)
            params = Params.of(values)
            with chdir(folder):
                rows = table_rows(read_results(params.methods), params.seed)
            yield Experiment("", dict(flat(values)), rows)


def _with(values: dict[str, Any], key: str, choice: Any) -> dict[str, Any]:
    if isinstance(choice, dict):
        raise InputError(f"--values: give values for {key}, with only commas between them")
    values = section = deepcopy(values)
    *outer, name = key.split(".")
    for part in outer:
        section = section[part]
    section[name] = choice
    return values


def _anchored(values: dict[str, Any]) -> dict[str, Any]:
    """With paths that hold in another folder. The emoji corpus is made where the stages run."""
    for key, value in flat(values):
        is_here = re.fullmatch(PATH_KEYS, key) and Path(value).exists()
        if is_here and not Path(value).is_relative_to(paths.EMOJI):
            values = _with(values, key, str(Path(value).absolute()))
    return values
