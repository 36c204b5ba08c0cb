"""The pipeline's results under given options, as `dvc exp run -S` would give them."""

import json
import time
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.harness import ROOT
from semalign.core.arrays import Array
from semalign.core.registry import BASELINES
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.results import read_results, read_tuned
from semalign.lab.pipeline.runner import Runner

Plan = dict[str, list[str]]
"""The methods to score under each setting: options such as `rho=1`, with spaces between."""


class Runs:
    """Runs each method once per setting and seed. Results stay in the folder, so work resumes."""

    def __init__(self, folder: Path, source: Path, splits: int, options: str = "") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.source = source.resolve()
        self.seeds = range(splits)
        self.options = options
        self._runner = Runner(folder)
        self._record = folder / "runs.json"
        self._found = json.loads(self._record.read_text()) if self._record.exists() else {}

    def complete(self, plan: Plan) -> None:
        """Run a plan seed by seed, so that neighbouring runs share most of their stages."""
        for seed in self.seeds:
            for options, methods in plan.items():
                for method in methods:
                    self._result(options, method, seed)

    def values(self, options: str, method: str, *tasks: str, measure: str = "map") -> Array:
        """Per seed, the mean over the tasks."""
        results = [self._result(options, method, seed) for seed in self.seeds]
        return np.mean([[result[task][measure] for task in tasks] for result in results], axis=1)

    def cell(self, options: str, method: str, *tasks: str, measure: str = "map") -> str:
        """The mean over the seeds, and its standard deviation if there are several."""
        values = self.values(options, method, *tasks, measure=measure)
        return f"{values.mean():.3f}" + (f" ± {values.std(ddof=1):.3f}" if len(values) > 1 else "")

    def choices(self, options: str, method: str) -> list[dict[str, Any]]:
        """Per seed, what the method's training folds chose."""
        return [self._result(options, method, seed)["chosen"] for seed in self.seeds]

    def _result(self, options: str, method: str, seed: int) -> dict[str, Any]:
        options = " ".join(f"seed={seed} {self.options} {options}".split())
        key = f"{method} {options}"
        if key not in self._found:
            start = time.process_time()
            self._found[key] = self._run(options, method)
            self._record.write_text(json.dumps(self._found))
            print(f"{time.process_time() - start:.0f} s: {key}", flush=True)
        return self._found[key]

    def _run(self, options: str, method: str) -> dict[str, Any]:
        baselines = [method] if method in BASELINES else []
        params = _params(options) | {"source": str(self.source), "baselines": baselines}
        (self._runner.folder / paths.PARAMS).write_text(yaml.safe_dump(params))
        self._runner.run(f"baseline@{method}" if baselines else f"evaluate@{method}")
        with chdir(self._runner.folder):
            chosen = read_tuned([method]).get(method, {})
            return {"chosen": chosen} | {
                task: {name: float(np.nanmean(values)) for name, values in scores.measures.items()}
                for task, scores in read_results([method])[method].items()
            }


def _params(options: str) -> dict[str, Any]:
    params = yaml.safe_load((ROOT / paths.PARAMS).read_text())
    for key, value in (option.split("=") for option in options.split()):
        section, _, name = key.rpartition(".")
        (params[section] if section else params)[name] = yaml.safe_load(value)
    return params
