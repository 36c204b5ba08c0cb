"""Review: yes-or-no questions about pictures that probably deserve a label."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from semalign.core.arrays import Array, sigmoid
from semalign.index.index import Index
from semalign.index.vectors import SHORTLIST
from semalign.media.copies import copy_groups
from semalign.relevance.numbers import CAPTION_FLOOR, WORTH_ASKING
from semalign.search.duplicates import picture_file
from semalign.search.editing import labels_out_of_review
from semalign.search.judge import NO_ROWS
from semalign.search.suggestions import Labels

LABELS_AT_ONCE = 4
"""The most labels that one request learns, which bounds its time."""


class Question(NamedTuple):
    """Whether a picture has a label. The answer also holds for the rows of its `copies`."""

    row: int
    label: str
    confidence: float
    runner_up: str
    copies: tuple[int, ...] = ()


class Queue(NamedTuple):
    """The next questions. If there are none and it `is_complete`, none is left."""

    questions: list[Question]
    is_complete: bool


@dataclass(frozen=True, eq=False)
class _Likely:
    """A label's likely pictures, best first, and the answers from which they were found."""

    answers: tuple[bytes, bytes]
    rows: Array
    probabilities: Array


class Review:
    """Remembers each label's likely pictures, and learns a label again when its answers change."""

    def __init__(self) -> None:
        self._labels: Labels | None = None
        self._likely: dict[str, _Likely] = {}

    def queue(self, index: Index, k: int, classes: Sequence[str] = ()) -> Queue:
        """Up to `k` questions on the labels in use and on `classes`, which take turns."""
        labels = self._labels_of(index)
        names = {*labels.named(classes), *labels.holders} - labels_out_of_review(index)
        answers = {name: _answers(labels, name) for name in names}
        # The labels with the fewest answers have the most to learn.
        ordered = sorted(names, key=lambda name: (sum(map(len, answers[name])), name))
        self._likely = {
            name: likely
            for name, likely in self._likely.items()
            if likely.answers == answers.get(name)
        }
        unknown = [name for name in ordered if name not in self._likely]
        for name in unknown[:LABELS_AT_ONCE]:
            self._likely[name] = _Likely(answers[name], *_likely_pictures(labels, name))
        known = {name: self._likely[name] for name in ordered if name in self._likely}
        return Queue(_questions(index, known, k), is_complete=len(known) == len(names))

    def _labels_of(self, index: Index) -> Labels:
        if self._labels and self._labels.index.images is not index.images:
            self._likely = {}  # A new scan has renumbered the rows.
        if not self._labels or self._labels.index is not index:
            self._labels = Labels(index)
        return self._labels


def _answers(labels: Labels, name: str) -> tuple[bytes, bytes]:
    return labels.holders.get(name, NO_ROWS).tobytes(), labels.rejected.get(name, NO_ROWS).tobytes()


def _likely_pictures(labels: Labels, name: str) -> tuple[Array, Array]:
    """Those that lack a label and are worth asking about, with their probabilities."""
    if not labels.index.images.present.any():
        return NO_ROWS, np.zeros(0)
    judge = labels.judge
    relevance = labels.relevance(name)
    is_open = judge.vectors.present.copy()
    is_open[labels.holders.get(name, NO_ROWS)] = False
    is_open[labels.rejected.get(name, NO_ROWS)] = False
    found = [judge.shortlist(way, SHORTLIST // 2, is_open) for way in relevance.directions()]
    rows = np.unique(np.concatenate(found))
    scale = CAPTION_FLOOR * relevance.presence()
    probabilities = scale * sigmoid(relevance.log_odds(judge.pictures(rows)))
    best = np.argsort(-probabilities)[: np.count_nonzero(probabilities >= WORTH_ASKING)]
    return rows[best], probabilities[best]


def _questions(index: Index, known: dict[str, _Likely], k: int) -> list[Question]:
    """Each picture once, with its likeliest label."""
    offers: dict[int, list[tuple[float, str]]] = {}
    for name, likely in known.items():
        for row, probability in zip(likely.rows.tolist(), likely.probabilities, strict=True):
            offers.setdefault(row, []).append((-round(float(probability), 3), name))
    by_label: dict[str, list[Question]] = {name: [] for name in known}
    for row, choices in sorted(offers.items(), key=lambda offer: min(offer[1])):
        (negated, name), (_, runner_up) = [*sorted(choices), (0, "")][:2]
        by_label[name].append(Question(row, name, -negated, runner_up))
    in_turns = filter(None, chain.from_iterable(zip_longest(*by_label.values())))
    return _copies_merged(index, list(in_turns)[: 4 * k])[:k]


def _copies_merged(index: Index, questions: list[Question]) -> list[Question]:
    """Copies have like probabilities, so they stand near each other among the questions."""
    files = [picture_file(item) for item in index.catalogue.items([one.row for one in questions])]
    merged = dict(enumerate(questions))
    for group in copy_groups(files):
        first, *others = sorted(group)
        alike = [other for other in others if merged[other].label == merged[first].label]
        merged[first] = merged[first]._replace(copies=tuple(merged.pop(n).row for n in alike))
    return list(merged.values())
