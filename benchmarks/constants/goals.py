"""What each group of constants should make high. A goal is the mean score of its exercises."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from benchmarks import labels
from benchmarks.constants.training import Training
from benchmarks.pictures import Pictures
from benchmarks.words import EVERY, GALLERY, absent_trial, after_marks, rot13
from semalign.core.arrays import sample_rows
from semalign.index.index import Index
from semalign.search.scoring import Trial
from semalign.search.suggestions import NONE, by_names, learned

Exercises = Iterator[Callable[[], float]]

ABSENT = (
    "giraffe", "octopus", "kangaroo", "penguin", "crocodile", "gorilla", "jellyfish", "scorpion",
    "peacock", "walrus", "microscope", "accordion", "harp", "anvil", "stethoscope", "abacus",
    "sewing machine", "wheelbarrow", "chessboard", "snowman", "volcano", "pyramid", "igloo",
    "windmill", "waterfall", "lightning", "fireworks", "coral reef", "astronaut", "submarine",
    "pineapple", "sushi", "pretzel", "artichoke", "watermelon", "mushroom", "cactus", "skeleton",
    "roller coaster", "tennis racket",
)  # fmt: skip
"""Things that Pascal lacks. None is among those that the benchmark asks for."""
ABSENT_SHARE, QUERIES = 0.05, (80, 20)
SLIPS = 0.1
"""The share of marks and labels that mislead, in half of the exercises. People err, and a picture
that shows several things may be labelled for the least of them."""
KINDS = {
    "apple": ("Golden-Delicious", "Granny-Smith", "Pink-Lady", "Red-Delicious", "Royal-Gala"),
    "green apple": ("Golden-Delicious", "Granny-Smith"),
    "red apple": ("Pink-Lady", "Red-Delicious", "Royal-Gala"),
    "pear": ("Anjou", "Conference", "Kaiser"),
    "melon": ("Cantaloupe", "Galia-Melon", "Honeydew-Melon", "Watermelon"),
    "mandarin": ("Satsumas",),
    "orange fruit": ("Orange", "Satsumas"),
    "red tomato": ("Beef-Tomato", "Regular-Tomato", "Vine-Tomato"),
}
"""Words for groceries whose labels call them otherwise, and may keep those words for others."""


def word_calibration(training: Training) -> Exercises:
    """Pascal with no caption. F1 has no say here, since it rewards bold probabilities."""
    pascal = training.pascal
    yield partial(_likelihood, pascal.trial(pascal.order(0), (EVERY, 0)), pascal.showing({}))


def word_start(training: Training) -> Exercises:
    """Pascal with no caption: all of it, with absent things too, and in threes of classes."""
    pascal = training.pascal
    index, trial = pascal.showing({}), pascal.trial(pascal.order(0), (EVERY, 0))
    absent, narrow = absent_trial(ABSENT, trial.gallery), []
    for names in np.array_split(np.unique(pascal.labels), 7):
        few = pascal.only(np.flatnonzero(np.isin(pascal.labels, names)))
        narrow.append(partial(_found, few.trial(few.order(0), (EVERY, 0)), few.showing({})))

    def whole() -> float:
        refused = np.mean(absent.run(index).matches == 0)
        return (1 - ABSENT_SHARE) * _found(trial, index) + ABSENT_SHARE * refused

    yield whole
    yield lambda: np.mean([exercise() for exercise in narrow])


def word_learning(training: Training) -> Exercises:
    """Keywords: whole, halved as a short caption leaves things out, and in cipher.

    Then labels, asked for by their own words and by others.
    """
    emoji, random = training.emoji, np.random.default_rng(0)
    whole = [item.captions[0] for item in emoji.items]
    halved = [" ".join(word for word in text.split() if random.random() < 0.5) for text in whole]
    for seed, count in enumerate((20, 100, 700)):
        gallery, rest = np.split(emoji.order(seed), [GALLERY])
        trial, everywhere = (emoji.trial(rows, QUERIES) for rows in (gallery, emoji.order(seed)))
        cipher = replace(trial, queries=list(map(rot13, trial.queries)))
        for asked, texts in ((trial, whole), (everywhere, halved), (cipher, [*map(rot13, whole)])):
            shown = {row: [texts[row]] for row in rest[:count] if texts[row]}
            yield partial(_found, asked, emoji.showing(shown))
    for pictures in (training.groceries, training.stamps):
        for count in labels.SHOTS:
            examples = pictures.examples(count, seed=count)
            trial = pictures.class_trial(np.setdiff1d(pictures.order(0), list(examples)))
            yield partial(_found, trial, pictures.showing({}, examples))
    groceries = training.groceries
    for count in (1, 5):
        examples = groceries.examples(count, seed=count)
        gallery = np.setdiff1d(groceries.order(0), list(examples))
        relevant = np.array([np.isin(groceries.labels[gallery], kind) for kind in KINDS.values()])
        yield partial(_found, Trial([*KINDS], gallery, relevant), groceries.showing({}, examples))


def marks(training: Training) -> Exercises:
    emoji = training.emoji
    trials = [(emoji, emoji.trial(emoji.order(0), QUERIES))]
    trials += [(p, p.class_trial(p.order(0))) for p in (training.groceries, training.stamps)]
    for pictures, trial in trials:
        for count, slips in product((10, 20), (0, SLIPS)):
            yield partial(_marked, pictures, trial, count, slips)


def label_start(training: Training) -> Exercises:
    for pictures in (training.pascal, *training.labelled):
        yield from _lists(training, pictures, [(0, 0)] * 3)


def label_learning(training: Training) -> Exercises:
    """With a few labels, with names that say nothing, and with suggestions accepted or rejected."""
    for pictures in training.labelled:
        yield from _lists(training, pictures, [(0, 0), *product((1, 5), (0, SLIPS))])
        trial = labels.Trial(pictures)
        yield from (partial(labels.nicknamed, trial, shots, seed=shots) for shots in (1, 5))
        yield from (partial(_reviewed, trial, share) for share in (0.05, 0.1, 0.2))


def _lists(training: Training, pictures: Pictures, cases: Sequence[tuple[int, float]]) -> Exercises:
    """For each number of labels and share of slips: every class listed, and a quarter left off.

    No grocery is left off: "none of these" is not meant to tell one kind of apple from the rest.
    """
    trial = labels.Trial(pictures)
    quarter = 0 if pictures is training.groceries else len(trial.classes) // 4
    for (seed, (shots, slips)), unknown in product(enumerate(cases), (0, quarter)):
        yield partial(_suggested, trial, shots, seed, unknown, slips)


def _found(trial: Trial, index: Index) -> float:
    """The mean of mAP, F1, and the share of the squared error that the probabilities remove."""
    outcome = trial.run(index)
    error = np.square(outcome.scores["match"] - trial.relevant).sum() / trial.relevant.sum()
    return (outcome.hits("match").average_precision().mean() + outcome.f1().mean() + 1 - error) / 3


def _likelihood(trial: Trial, index: Index) -> float:
    """Its logarithm, for each relevant picture. The floor spares a query that found nothing."""
    chances = trial.run(index).scores["match"]
    given = np.where(trial.relevant, chances, 1 - chances).clip(1e-3)
    return np.log(given).sum() / trial.relevant.sum()


def _marked(pictures: Pictures, trial: Trial, count: int, slips: float) -> float:
    return float(np.mean(after_marks(pictures, trial, count, seed=count, slips=slips)))


def _suggested(trial: labels.Trial, shots: int, seed: int, unknown: int, slips: float) -> float:
    """The share right, less the squared error of the confidence."""
    found = trial.suggestions(shots, seed, unknown, slips=slips)
    truth = trial.truth[[one.row for one in found]]
    wanted = np.where(np.isin(truth, trial.drawn(seed, unknown)), NONE, truth)
    right = np.array([one.label for one in found]) == wanted
    return float(np.mean(right - np.square([one.confidence for one in found] - right * 1.0)))


def _reviewed(trial: labels.Trial, share: float) -> float:
    """Accept or reject a share of the first suggestions, and score the remaining pictures."""
    first = by_names(trial.index({}), trial.classes)
    asked = [first[row] for row in sample_rows(len(first), round(share * len(first)), seed=0)]
    accepted = {row: label for row, label, *_ in asked if label == trial.truth[row]}
    rejected = [(row, label) for row, label, *_ in asked if row not in accepted and label != NONE]
    others = np.setdiff1d(np.arange(len(first)), [one.row for one in asked])
    return trial.accuracy(learned(trial.index(accepted), trial.classes, rejected), others)
