"""What a study works with, and what it gives."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from semalign.core.errors import InputError, SemalignError
from semalign.core.outputs import remove_output
from semalign.lab.evaluation.metrics import rounded_mean
from semalign.lab.evaluation.protocol import Protocol
from semalign.lab.evaluation.scoring import Scores, score
from semalign.lab.methods.method import Method
from semalign.lab.methods.tasks import Task
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import is_fitted, read_items, read_training
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import read_classes, read_held_out, read_results, read_truth
from semalign.lab.report.rows import Row, export_rows
from semalign.lab.report.style import save
from semalign.lab.report.tables import ResultTable

logger = logging.getLogger(__name__)


class StudyContext:
    """The last run's data and settings, on which further methods are fitted and scored.

    Attributes:
        outside: The scores of the researcher's own methods, from classes or files.
    """

    def __init__(self, params: Params) -> None:
        self.items = read_items()
        self.held_out = read_held_out()
        self.truth = read_truth()
        self.classes = read_classes()
        self.protocol = params.build(Protocol, "evaluate")
        self.outside = read_results([*(params.own or {}), *(params.outside or {})])
        self._params = params
        self._training = read_training()
        files = map(paths.method, params.fitted_methods)
        self._fitted = [Method.load(file) for file in files if is_fitted(file)]

    def fit(self, name: str, **changes: Any) -> Method:
        """The named method with some parameters changed, fitted unless it already was."""
        wanted = self._params.method(name).set_params(**changes)
        for method in self._fitted:
            if type(method) is type(wanted) and method.get_params() == wanted.get_params():
                return method
        unmet = wanted.unmet(self._training)
        if unmet:
            raise InputError(f"it needs {' and '.join(unmet)}")
        self._fitted.append(wanted.train(self._training))
        return wanted

    def score(self, method: Method, **changes: Any) -> dict[Task, Scores]:
        """Gallery images keep all their texts, as in the papers, unless `changes` say otherwise."""
        protocol = replace(self.protocol, text_fraction=1.0).set_params(**changes)
        return score(protocol.embed(method, self.items, self.held_out), self.truth, protocol)

    def maps(self, method: Method, **changes: Any) -> dict[Task, float]:
        """The method's mAP in each task, with `changes` to the evaluation protocol."""
        scores = self.score(method, **changes)
        return {task: rounded_mean(found.measures["map"]) for task, found in scores.items()}


@dataclass
class Study:
    """A figure and the numbers behind it. There is no figure if nothing could be scored.

    Attributes:
        data: Tables by file name, of which the first also names the figure's file.
        refusals: Why each missing method is missing.
    """

    title: str
    description: str
    data: dict[str, list[Row]] = field(default_factory=dict)
    figure: Figure | None = None
    table: ResultTable | None = None
    refusals: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def trying(self, name: str) -> Iterator[None]:
        """Record a method's refusal, and go on without it."""
        try:
            yield
        except SemalignError as error:
            self.refusals[name] = str(error).removesuffix("; remove it from baselines")
            logger.warning(f"{self.title}: {name} is left out: {self.refusals[name]}")

    def write(self, folder: Path, run: str) -> None:
        """Write this study's files, and remove those of an earlier run that now have no content."""
        for name, rows in self.data.items():
            export_rows(folder / f"{name}.csv", rows, run=run)
        picture = folder / f"{next(iter(self.data))}.svg"
        if self.figure:
            save(self.figure, picture, run)
        else:
            remove_output(picture)
