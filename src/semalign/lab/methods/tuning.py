"""Choosing a method's parameters by cross-validated mAP on its training items."""

import logging
from collections.abc import Iterable
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np

from semalign.core.estimator import Seed
from semalign.core.progress import progress
from semalign.lab.methods.items import Training
from semalign.lab.methods.method import Method
from semalign.lab.methods.trials import Split, Trial, splits

logger = logging.getLogger(__name__)

FOLDS = 3
MEASURES = ("distance", "similarity")
"""Parameters that only say how fitted points are compared, so that trying them needs no fit."""

Setting = dict[str, Any]


class Tuned(Method):
    """Fits with the best combination of candidates, and keeps that in `chosen_`.

    A parameter named in `grids` or `MEASURES` is a tuple of candidates or one value. Ties go to
    the earlier.
    """

    grids: ClassVar[tuple[str, ...]] = ()

    seed: Seed = 0

    def train(self, training: Training) -> Self:
        self.multilabel_ = training.multilabel
        # First, so that training data which the method refuses is refused at once.
        problem = self._prepare(training)
        fits = self._settings(self.grids)
        measures = self._settings([name for name in MEASURES if name in self.parameter_names()])
        fit, measure = self._best(fits, measures, training)
        self.chosen_ = fit | measure
        self._solve(problem, **fit)
        return self

    def setting(self, name: str) -> Any:
        """A parameter's value; of several candidates, the one that training chose."""
        value = getattr(self, name)
        return vars(self).get("chosen_", {}).get(name, value[0]) if type(value) is tuple else value

    def _prepare(self, training: Training) -> Any:
        """The work that no tuned parameter affects, done once a fold."""

    def _solve(self, *problem: Any, **setting: Any) -> None:
        """Set the fitted state from what `_prepare` gave, and one value for each of `grids`."""

    def _splits(self, training: Training) -> Iterable[Split]:
        return splits(training, FOLDS, self.seed)

    def _trials(self, held: Training) -> list[Trial]:
        return [Trial(held, task, self.seed) for task in self.served]

    def _candidates(self, name: str) -> tuple[Any, ...]:
        value = getattr(self, name)
        return value if isinstance(value, tuple) else (value,)

    def _settings(self, names: Iterable[str]) -> list[Setting]:
        axes = [[(name, value) for value in self._candidates(name)] for name in names]
        return [dict(point) for point in product(*axes)]

    def _best(
        self, fits: list[Setting], measures: list[Setting], training: Training
    ) -> tuple[Setting, Setting]:
        name, totals = type(self).__name__, np.zeros((len(fits), len(measures)))
        for fitted, held in self._splits(training) if totals.size > 1 else ():
            problem, trials = self._prepare(fitted), self._trials(held)
            for row, fit in enumerate(progress(fits, f"tuning {name}")):
                self._solve(problem, **fit)
                for column, measure in enumerate(measures):
                    self.chosen_ = fit | measure
                    totals[row, column] += sum(trial.summed_ap(self) for trial in trials)
        if totals.size > 1 and not totals.any():
            logger.warning(
                f"{name} takes its first candidates, {fits[0] | measures[0]}: "
                "there are too few training items to compare them"
            )
        row, column = divmod(int(totals.argmax()), len(measures))
        return fits[row], measures[column]
