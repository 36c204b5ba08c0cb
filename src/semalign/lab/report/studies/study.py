"""What a study works with, and what it gives."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from semalign.core.errors import InputError, SemalignError
from semalign.core.files import write_csv
from semalign.core.outputs import guarded, remove_output
from semalign.lab.evaluation.protocol import HeldOut, Protocol
from semalign.lab.evaluation.scoring import Scores, Truth, score
from semalign.lab.evaluation.tables import Results
from semalign.lab.methods.items import Items, Training
from semalign.lab.methods.method import Method
from semalign.lab.methods.tasks import Task
from semalign.lab.report.rows import Row
from semalign.lab.report.style import save
from semalign.lab.report.tables import ResultTable

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class StudyContext:
    """A run's data and settings, on which further methods are fitted and scored.

    Attributes:
        configured: Makes the named method, unfitted, with the project's parameters.
        fitted: Methods that need no fitting again. It grows with each fit.
        outside: The scores of the researcher's own methods, from classes or files.
    """

    training: Training
    items: Items
    held_out: HeldOut
    truth: Truth
    classes: list[str]
    protocol: Protocol
    configured: Callable[[str], Method]
    fitted: list[Method] = field(default_factory=list)
    outside: Results = field(default_factory=dict)

    def fit(self, name: str, **changes: Any) -> Method:
        """The named method with some parameters changed, fitted unless it already was."""
        wanted = self.configured(name).set_params(**changes)
        for method in self.fitted:
            if type(method) is type(wanted) and method.get_params() == wanted.get_params():
                return method
        unmet = wanted.unmet(self.training)
        if unmet:
            raise InputError(f"it needs {' and '.join(unmet)}")
        self.fitted.append(wanted.train(self.training))
        return wanted

    def score(self, method: Method, **changes: Any) -> dict[Task, Scores]:
        """Gallery images keep all their texts, as in the papers, unless `changes` say otherwise."""
        protocol = replace(self.protocol, text_fraction=1.0).set_params(**changes)
        return score(protocol.embed(method, self.items, self.held_out), self.truth, protocol)

    def maps(self, method: Method, **changes: Any) -> dict[Task, float]:
        """The method's mAP in each task, with `changes` to the evaluation protocol."""
        scores = self.score(method, **changes)
        return {
            task: round(float(found.measures["map"].mean()), 8) for task, found in scores.items()
        }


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
            columns = dict.fromkeys(key for row in rows for key in row)
            with guarded(folder / f"{name}.csv", run) as temporary:
                write_csv(temporary, list(columns), rows)
        picture = folder / f"{next(iter(self.data))}.svg"
        if self.figure:
            save(self.figure, picture, run)
        else:
            remove_output(picture)
