"""Suggested labels, from the model of relevance or from a project's trained classifiers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from semalign.core.arrays import Array, blocks, sigmoid, unit_rows
from semalign.core.errors import InputError
from semalign.index.index import Index
from semalign.relevance.competition import Competition
from semalign.relevance.model import Relevance
from semalign.relevance.numbers import NONE_BELOW
from semalign.search.editing import rejected_labels
from semalign.search.judge import NO_ROWS, SAMPLE, Judge, some_rows
from semalign.search.spelling import as_in_use, checked_label
from semalign.search.trained import trained_model
from semalign.sources.dataset import MAX_CLASSES

NONE = "none of these"
BLOCK = 512


class Suggestion(NamedTuple):
    """Labels for a row, joined by "|"; the probability of the least sure; and the next class."""

    row: int
    label: str
    confidence: float
    runner_up: str


class Labels:
    """The pictures that have each label of an index, and those for which it was rejected."""

    def __init__(self, index: Index) -> None:
        self.index = index
        column = index.catalogue.column("label")
        has_picture = index.images.present[column.rows]
        rows = column.rows[has_picture]
        codes = column.codes[has_picture]
        order = np.lexsort((rows, codes))
        used, starts = np.unique(codes[order], return_index=True)
        names = [column.values[code] for code in used]
        self.holders = dict(zip(names, np.split(rows[order], starts[1:]), strict=False))
        self.labelled = np.unique(rows)
        rejected = defaultdict(list)
        for row, label in rejected_labels(index):
            if index.images.present[row]:
                rejected[label].append(row)
        self.rejected = {label: np.sort(rows) for label, rows in rejected.items()}

    @cached_property
    def judge(self) -> Judge:
        """The model of relevance, over the index's pictures."""
        return Judge(self.index)

    def named(self, names: Sequence[str]) -> list[str]:
        """Each name once, with "granny smith" as "Granny-Smith" if that label is in use."""
        spelled = dict.fromkeys(self.holders)
        classes = []
        for name in checked_classes(names):
            classes.append(as_in_use(spelled, name))
            spelled[classes[-1]] = None
        return list(dict.fromkeys(classes))

    def relevance(self, label: str) -> Relevance:
        """The model of one label. Pictures that have only other labels are silent on it."""
        holders = self.holders.get(label, NO_ROWS)
        rejected = np.setdiff1d(self.rejected.get(label, NO_ROWS), holders)
        expected = self.judge.expecting(as_words(label), holders)
        return self.judge.trained(expected, holders, self.labelled, rejected, is_firm=True)


def checked_classes(names: Sequence[str]) -> list[str]:
    """Typed class names, unless there are too many or one is no valid label."""
    if len(names) > MAX_CLASSES:
        raise InputError(f"{len(names):,} classes are named, and the limit is {MAX_CLASSES:,}")
    return [checked_label(name) for name in names]


def as_words(label: str) -> str:
    """A label as an encoder should read it: "Granny-Smith" is "granny smith"."""
    return label.replace("-", " ").strip().lower() or label


def by_names(index: Index, names: Sequence[str] = ()) -> list[Suggestion]:
    """For each picture, some of `names`, or else of the labels in use; or `NONE`."""
    labels = Labels(index)
    classes = labels.named(names) or sorted(labels.holders)
    _check_classes(labels, classes)
    judge = labels.judge
    if judge.reads_words:
        judge.read_ahead([as_words(name) for name in classes])
    models = [labels.relevance(name) for name in classes]
    presences = np.array([model.presence() for model in models])

    def judged(rows: Array) -> tuple[Array, Array]:
        pictures = judge.pictures(rows)
        log_odds = np.column_stack([model.log_odds(pictures) for model in models])
        return log_odds, judge.background.points(pictures.vectors)

    known = np.union1d(judge.sample_rows, some_rows(labels.labelled, SAMPLE))
    competition = Competition(*judged(known), _table(labels.holders, known, classes))
    suggestions = []
    for block in blocks(len(judge.rows), BLOCK):
        rows = judge.rows[block]
        probabilities = presences * competition.probabilities(*judged(rows))
        probabilities[_table(labels.rejected, rows, classes)] = 0
        for row, own in zip(rows.tolist(), probabilities, strict=True):
            suggestions.append(suggest(row, own, classes, least=NONE_BELOW))
    return suggestions


def by_model(index: Index, joint: Index) -> list[Suggestion]:
    """For each item, what its index's trained model makes of its picture and its text; or `NONE`.

    Args:
        joint: The same items with an encoder that reads the classes' names, if there is one.
    """
    model = trained_model(index)
    if not (model and (model.classifies("image") or model.classifies("text"))):
        raise InputError("the model learned no classes: name some, as in --classes cat,dog")
    familiarity = _familiarity(joint, model.classes)
    rejected = Labels(index).rejected
    suggestions = []
    for block in blocks(len(index), BLOCK):
        rows = np.arange(len(index))[block]
        probabilities = model.class_probabilities(index, rows)
        probabilities[_table(rejected, rows, model.classes)] = 0
        for row, shares in zip(rows.tolist(), probabilities, strict=True):
            suggestion = suggest(row, shares, model.classes)
            if familiarity[row] < NONE_BELOW:
                confidence = round(1 - float(familiarity[row]), 3)
                suggestion = Suggestion(row, NONE, confidence, model.classes[shares.argmax()])
            suggestions.append(suggestion)
    return suggestions


def suggest(row: int, probabilities: Array, classes: list[str], least: float = 0) -> Suggestion:
    """The likeliest class, with every other that is likelier than not; `NONE` below `least`."""
    order = np.argsort(-probabilities, kind="stable")
    count = max(1, int(np.sum(probabilities > 0.5)))
    names = [*(classes[number] for number in order[: count + 1]), ""]
    confidence = float(probabilities[order[count - 1]])
    if confidence < least:
        return Suggestion(row, NONE, round(float(np.prod(1 - probabilities)), 3), names[0])
    return Suggestion(row, "|".join(names[:count]), round(confidence, 3), names[count])


def _familiarity(index: Index, classes: list[str]) -> Array:
    """For each row, its best probability by any class's name or mean picture; 1 if none can tell.

    A classifier knows only its own classes, and so takes everything for one of them.
    """
    best = np.ones(len(index))
    means = getattr(index.model and index.model.part("image_classifier"), "means_", None)
    if means is None or not (index.encoders.is_joint and index.images.present.any()):
        return best
    judge = Judge(index)
    names = [as_words(name) for name in classes]
    judge.read_ahead(names)
    models = [judge.expecting(name, NO_ROWS) for name in names]
    for mean in unit_rows(means):
        models.append(Relevance(judge.background).held_by(judge.outside(mean[None]), judge.sample))
    for block in blocks(len(judge.rows), BLOCK):
        pictures = judge.pictures(judge.rows[block])
        found = [model.presence() * sigmoid(model.log_odds(pictures)) for model in models]
        best[judge.rows[block]] = np.max(found, axis=0)
    return best


def _table(rows_by_label: Mapping[str, Array], rows: Array, classes: list[str]) -> Array:
    """(rows, classes) whether each row is listed under each class."""
    return np.column_stack([np.isin(rows, rows_by_label.get(name, NO_ROWS)) for name in classes])


def _check_classes(labels: Labels, classes: list[str]) -> None:
    if not labels.index.images.present.any():
        raise InputError("the source has no picture to compare with the classes' names")
    if not classes:
        raise InputError("the source has no labels: name the classes, as in --classes cat,dog")
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"the source has {len(classes):,} labels and the limit is {MAX_CLASSES:,}: "
            "name some with --classes, or keep the commonest with --top-classes"
        )
    unseen = [name for name in classes if name not in labels.holders]
    if unseen and not labels.index.encoders.is_joint:
        raise InputError(
            f"no picture has the label {unseen[0]!r}, and the model cannot compare names with "
            "pictures: label some, or choose an --encoder such as google/siglip2-base-patch16-224"
        )
