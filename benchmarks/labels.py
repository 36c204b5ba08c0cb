"""`python -m benchmarks.labels DATA`: rebuild the tables in docs/labels.md."""

import argparse
from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path

import numpy as np

from benchmarks.harness import publish
from benchmarks.pictures import Pictures, pretrained
from semalign.core.arrays import Array
from semalign.core.features import Features
from semalign.index.index import Index
from semalign.relevance.zero_shot import NameClassifier
from semalign.search.review import review_queue
from semalign.search.suggestions import NONE, Suggestion, by_names, learned
from semalign.sources.items import Item

SEEDS, SHOTS, UNKNOWN = range(3), (0, 1, 5), 5
CONFIDENCES = ((0.0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.0))
NICKNAMES = ("Rex", "Anna", "group b")
BATCH, ANSWERS = 10, range(0, 401, 50)


class Trial:
    """A labelled source, of which the model sees only the pictures and the labels it is given."""

    def __init__(self, pictures: Pictures) -> None:
        self.image, self.truth, self.test = pictures.image, pictures.labels, pictures.is_test
        self.classes = sorted(set(self.truth.tolist()))

    def index(self, labels: Mapping[int, str], rows: Array | None = None) -> Index:
        rows = np.arange(len(self.truth)) if rows is None else rows
        items = [Item(str(r), labels=(str(labels[r]),) if r in labels else ()) for r in rows]
        texts = Features.blank(np.zeros(len(rows), bool))
        return Index.of(items, self.image[rows], texts, pretrained())

    def renamed(self, names: dict[str, str]) -> "Trial":
        other = copy(self)
        other.truth = np.array([names.get(name, name) for name in self.truth])
        other.classes = sorted(set(other.truth.tolist()))
        return other

    def drawn(self, seed: int, count: int) -> Array:
        """The classes that a seed leaves off the list, or renames."""
        return np.random.default_rng(seed).permutation(self.classes)[:count]

    def suggestions(
        self, shots: int, seed: int, unknown: int = 0, only: Sequence[str] = (), slips: float = 0
    ) -> list[Suggestion]:
        """For the source's test pictures, or else for all that were given no label.

        The share `slips` of the labels goes to a picture that is drawn from any class.
        """
        random = np.random.default_rng(seed)
        classes = sorted(random.permutation(self.classes)[unknown:].tolist())
        labelled = {
            row: name
            for name in only or classes
            for row in random.permutation(np.flatnonzero((self.truth == name) & ~self.test))[:shots]
        }
        for row in random.permutation(list(labelled))[: round(slips * len(labelled))]:
            labelled[random.choice(np.flatnonzero(~self.test))] = labelled.pop(row)
        found = by_names(self.index(labelled), classes)
        return [s for s in found if self.test[s.row] or not (self.test.any() or s.row in labelled)]

    def right(self, suggestions: Sequence[Suggestion]) -> Array:
        return np.array([one.label == self.truth[one.row] for one in suggestions])

    def accuracy(self, classifier: NameClassifier, rows: Array) -> float:
        """Where "none of these" is no answer."""
        best = classifier.probabilities(self.image[rows].values).argmax(axis=1)
        return float(np.mean(np.array(self.classes)[best] == self.truth[rows]))


def accuracy(trials: dict[str, Trial]) -> None:
    rows, calibration = [], []
    for name, trial in trials.items():
        runs = [[s for seed in SEEDS for s in trial.suggestions(shots, seed)] for shots in SHOTS]
        rows.append([name, *(f"{trial.right(run).mean():.3f}" for run in runs)])
        pooled = [one for run in runs for one in run]
        right, sure = trial.right(pooled), np.array([one.confidence for one in pooled])
        bands = [(sure > low) & (sure <= high) for low, high in CONFIDENCES]
        calibration.append([name, *(f"{right[band].mean():.2f}" for band in bands)])
    publish("labels.md", "accuracy", ["Labels a class", *map(str, SHOTS)], rows)
    header = ["Confidence", *(f"{low:g} to {high:g}" for low, high in CONFIDENCES)]
    publish("labels.md", "confidence", header, calibration)


def strangers(trial: Trial) -> None:
    shares = np.zeros((2, len(SHOTS)))
    for column, shots in enumerate(SHOTS):
        for seed in SEEDS:
            unknown = trial.drawn(seed, UNKNOWN)
            found = trial.suggestions(shots, seed, UNKNOWN)
            is_none = np.array([one.label == NONE for one in found])
            is_unknown = np.isin(trial.truth[[one.row for one in found]], unknown)
            shares[:, column] += is_none[is_unknown].mean(), is_none[~is_unknown].mean()
    names = ("Pictures of the five", "The others")
    rows = [
        [n, *(f"{s / len(SEEDS):.3f}" for s in row)] for n, row in zip(names, shares, strict=True)
    ]
    publish("labels.md", "none", ["Labels a class", *map(str, SHOTS)], rows)


def nicknamed(trial: Trial, shots: int, seed: int) -> float:
    """The F1 of three classes whose names say nothing, and which alone have labels."""
    renamed = trial.renamed(dict(zip(trial.drawn(seed, len(NICKNAMES)), NICKNAMES, strict=True)))
    found = renamed.suggestions(shots, seed, only=NICKNAMES)
    given = [one for one in found if one.label in NICKNAMES]
    wanted = [one for one in found if renamed.truth[one.row] in NICKNAMES]
    return 2 * renamed.right(given).sum() / (len(given) + len(wanted))


def nicknames(trials: dict[str, Trial]) -> None:
    rows = []
    for name, trial in trials.items():
        shares = (np.mean([nicknamed(trial, shots, seed) for seed in SEEDS]) for shots in SHOTS)
        rows.append([name, *(f"{share:.2f}" for share in shares)])
    publish("labels.md", "nicknames", ["Labels a class", *map(str, SHOTS)], rows)


def review(trial: Trial, seed: int, shuffled: bool) -> list[float]:
    """Accuracy on the test pictures, as suggestions for the others are accepted or rejected."""
    random = np.random.default_rng(seed)
    pool = random.permutation(np.flatnonzero(~trial.test))[: int(0.9 * np.sum(~trial.test))]
    accepted: dict[int, str] = {}
    rejected: list[tuple[int, str]] = []
    test, curve = np.flatnonzero(trial.test), []
    for answers in range(0, ANSWERS[-1] + 1, BATCH):
        index = trial.index(accepted, pool)
        if answers in ANSWERS:
            curve.append(trial.accuracy(learned(index, trial.classes, rejected), test))
        queue = review_queue(index, len(pool) if shuffled else BATCH, trial.classes, rejected)
        for row, label, *_ in (queue[place] for place in random.permutation(len(queue))[:BATCH]):
            if label == trial.truth[pool[row]]:
                accepted[pool[row]] = label
            else:
                rejected.append((row, label))
    return curve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds pascal-sentences and groceries")
    data = parser.parse_args().data
    pascal, groceries = (Trial(Pictures.read(data / n)) for n in ("pascal-sentences", "groceries"))
    trials = {"Pascal, 20 classes": pascal, "Groceries, 81 classes": groceries}
    accuracy(trials)
    nicknames(trials)
    strangers(pascal)
    rows = []
    for name, shuffled in (("The queue", False), ("A random order", True)):
        curve = np.mean([review(groceries, seed, shuffled) for seed in SEEDS], axis=0)
        rows.append([name, *(f"{share:.3f}" for share in curve)])
    publish("labels.md", "review", ["Answers", *map(str, ANSWERS)], rows)


if __name__ == "__main__":
    main()
