"""Choosing a method's parameters by cross-validated mAP on its training items."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np

from semalign.core.arrays import Array, sample_rows
from semalign.core.estimator import Seed
from semalign.core.labels import folds, shared_labels
from semalign.core.progress import progress
from semalign.core.ranking import average_precision
from semalign.lab.methods.items import Training
from semalign.lab.methods.method import Method, Need, offered
from semalign.lab.methods.tasks import Task

logger = logging.getLogger(__name__)

TUNING_FOLDS = 3
MAX_TUNING_ITEMS = 3000
MAX_FOLD_QUERIES = 300
COMPARISON_PARAMETERS = ("distance", "similarity", "sharpening")
"""These only say how fitted points are compared, so trying another value needs no new fit."""

GridPoint = dict[str, Any]
"""One value for each of some parameters."""
Fold = tuple[Training, Training]
"""The items to fit on, and those held out."""


class ValidationSearch:
    """A search among the held-out items of a fold, by which a setting is judged.

    An item is relevant if it shares a label with the query; without labels, if it is its pair.
    """

    def __init__(self, items: Training, task: Task, seed: int) -> None:
        queries = items[sample_rows(len(items), MAX_FOLD_QUERIES, seed)]
        self.task = task
        self.queries = queries.only(task.asks)
        self.gallery = items.only(task.answers) if task.crosses else items
        same_picture = queries.groups[:, None] == items.groups
        has_labels = items.labels.any()
        relevant = shared_labels(queries.labels, items.labels) > 0 if has_labels else same_picture
        self.excluded = same_picture & (not task.crosses)
        self.relevant = relevant & ~self.excluded

    def summed_ap(self, method: Method) -> float:
        """The sum of the queries' average precisions under a fitted method."""
        queries = method.embed_queries(self.queries, self.task)
        gallery = method.embed_gallery(self.gallery, self.task)
        scores = method.scorer(self.task)(queries, gallery)
        scores[self.excluded] = -np.inf
        return float(np.nansum(average_precision(scores, self.relevant)))


class Tuned(Method):
    """Grid search by cross-validated mAP, then a fit on all items with the best setting.

    A parameter named in `grids` or `COMPARISON_PARAMETERS` is one value or a tuple of candidates.
    Ties go to the earlier candidate, and `chosen_` keeps the choice.
    """

    grids: ClassVar[tuple[str, ...]] = ()
    """The parameters that `_solve` takes, so that each combination of them is a fit."""

    seed: Seed = 0

    def train(self, training: Training) -> Self:
        """Choose among the candidates, if there are several, and fit."""
        self.multilabel_ = training.multilabel
        # First, so that training data which the method refuses is refused at once.
        problem = self._prepare(training)
        self.chosen_ = self._best_setting(training)
        self._solve(problem, **{name: self.chosen_[name] for name in self.grids})
        return self

    def setting(self, name: str) -> Any:
        """A parameter's value; of several candidates, the one that training chose."""
        value = getattr(self, name)
        if not isinstance(value, tuple):
            return value
        return vars(self).get("chosen_", {}).get(name, value[0])

    def tuned_values(self) -> GridPoint:
        """The chosen value of each parameter that had several candidates."""
        chosen = vars(self).get("chosen_", {})
        return {name: value for name, value in chosen.items() if len(self._candidates(name)) > 1}

    def _prepare(self, training: Training) -> Any:
        """The work that no tuned parameter affects, done once a fold."""

    def _solve(self, *problem: Any, **setting: Any) -> None:
        """Set the fitted state from what `_prepare` gave, and one value for each of `grids`."""

    def _folds(self, training: Training) -> Iterable[Fold]:
        return training_folds(training, TUNING_FOLDS, self.seed)

    def _searches(self, held_out: Training) -> list[ValidationSearch]:
        return [ValidationSearch(held_out, task, self.seed) for task in self.served]

    def _candidates(self, name: str) -> tuple[Any, ...]:
        value = getattr(self, name)
        return value if isinstance(value, tuple) else (value,)

    def _combinations(self, names: Iterable[str]) -> list[GridPoint]:
        axes = [[(name, value) for value in self._candidates(name)] for name in names]
        return [dict(point) for point in product(*axes)]

    def _best_setting(self, training: Training) -> GridPoint:
        others = set(self.parameter_names()) - set(self.grids)
        fits = self._combinations(self.grids)
        comparisons = self._combinations(name for name in COMPARISON_PARAMETERS if name in others)
        first = fits[0] | comparisons[0]
        if len(fits) == len(comparisons) == 1:
            return first

        title = type(self).__name__
        totals = np.zeros((len(fits), len(comparisons)))
        for fitted, held_out in self._folds(training):
            problem = self._prepare(fitted)
            searches = self._searches(held_out)
            for row, fit in enumerate(progress(fits, f"tuning {title}")):
                self._solve(problem, **fit)
                for column, comparison in enumerate(comparisons):
                    self.chosen_ = fit | comparison
                    totals[row, column] += sum(search.summed_ap(self) for search in searches)
        if not totals.any():
            logger.warning(
                f"{title} takes its first candidates, {first}: "
                "there are too few training items to compare them"
            )
        row, column = divmod(int(totals.argmax()), len(comparisons))
        return fits[row] | comparisons[column]


def training_folds(
    training: Training, count: int, seed: int, limit: int = MAX_TUNING_ITEMS
) -> Iterator[Fold]:
    """Stratified folds of at most `limit` scorable items, with duplicates kept together.

    Up to `limit` other items, such as unlabelled ones, join the fitted side of each fold.
    """
    judged, is_scorable = scorable(training)
    rows = np.flatnonzero(is_scorable)
    rows = rows[sample_rows(len(rows), limit, seed)]
    others = np.flatnonzero(~is_scorable)
    others = others[sample_rows(len(others), limit, seed)]
    for fit, held in folds(judged.labels[rows], judged.groups[rows], count, seed):
        fit_rows, held_rows = rows[fit], rows[held]
        distinct = np.unique(judged.labels[fit_rows], axis=0) if judged.labels.any() else fit_rows
        if len(distinct) > 1:
            unrelated = others[~np.isin(judged.groups[others], judged.groups[held_rows])]
            yield training[np.concatenate([fit_rows, unrelated])], judged[held_rows]


def scorable(training: Training) -> tuple[Training, Array]:
    """The items with the labels, if any, that define relevance; and the mask of those to score.

    The labelled pairs are scored. If there are too few, all pairs are, and only a query's own pair
    is relevant. If there are no pairs, the labelled pictures are.
    """
    offers = offered(training)
    if Need.LABELLED_PAIRS in offers:
        return training, training.complete
    if Need.PAIRS in offers:
        return without_labels(training), training.paired
    return training, training.image.present & training.labels.any(axis=1)


def without_labels(items: Training) -> Training:
    """The same items, of which only a query's own pair is then relevant."""
    return replace(items, labels=np.zeros((len(items), 1), bool))
