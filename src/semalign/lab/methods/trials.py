"""Searches among training items, by which a method judges its own settings."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from semalign.core.arrays import Array, sample_rows
from semalign.core.labels import folds, shared_labels
from semalign.core.ranking import average_precision
from semalign.lab.methods.items import Training
from semalign.lab.methods.method import Method
from semalign.lab.methods.needs import Need, offered
from semalign.lab.methods.tasks import Task

TUNING_ROWS = 3000
QUERIES = 300

Split = tuple[Training, Training]
"""The items to fit on, and those held out."""


class Trial:
    """Some of the items search them all: for their labels, or without any for their own pairs."""

    def __init__(self, items: Training, task: Task, seed: int) -> None:
        queries = items[sample_rows(len(items), QUERIES, seed)]
        self.task, self.queries = task, queries.only(task.asks)
        self.gallery = items.only(task.answers) if task.crosses else items
        own = queries.groups[:, None] == items.groups
        relevant = shared_labels(queries.labels, items.labels) > 0 if items.labels.any() else own
        self.itself = own & (not task.crosses)
        self.relevant = relevant & ~self.itself

    def summed_ap(self, method: Method) -> float:
        queries = method.embed_queries(self.queries, self.task)
        scores = method.scorer(self.task)(queries, method.embed_gallery(self.gallery, self.task))
        scores[self.itself] = -np.inf
        return float(np.nansum(average_precision(scores, self.relevant)))


def without_labels(items: Training) -> Training:
    return replace(items, labels=np.zeros((len(items), 1), bool))


def splits(training: Training, count: int, seed: int, limit: int = TUNING_ROWS) -> Iterator[Split]:
    """Folds of at most `limit` items that can be judged; as many others join the fitted side."""
    judged, is_judged = judgeable(training)
    rows, others = np.flatnonzero(is_judged), np.flatnonzero(~is_judged)
    rows, others = (part[sample_rows(len(part), limit, seed)] for part in (rows, others))
    for fit, held in folds(judged.labels[rows], judged.groups[rows], count, seed):
        fit, held = rows[fit], rows[held]
        if len(np.unique(judged.labels[fit], axis=0) if judged.labels.any() else fit) > 1:
            unrelated = others[~np.isin(judged.groups[others], judged.groups[held])]
            yield training[np.concatenate([fit, unrelated])], judged[held]


def judgeable(training: Training) -> tuple[Training, Array]:
    """The items with the labels, if any, that say what is relevant; and the mask of those to ask.

    They are the labelled pairs; failing those all pairs, and failing those the labelled pictures.
    """
    offers = offered(training)
    if Need.LABELLED_PAIRS in offers:
        return training, training.complete
    if Need.PAIRS in offers:
        return without_labels(training), training.paired
    return training, training.image.present & training.labels.any(axis=1)
