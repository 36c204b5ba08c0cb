"""`python -m benchmarks.fit_relevance DATA`: fit the numbers in semalign/relevance/numbers.json.

They maximise the likelihood of what the fitting pictures of `benchmarks.pictures` show. Each query
is put to several collections: all those pictures, a few of them, only those that show it, and none
that do. Most of the weight is on objects, a sixth on scenes, actions and colours, and a tenth on
words and sentences from captions. Since captions leave much unsaid, their silence counts for a
fraction of a "no". The networks' sizes and penalties were chosen by three folds of these queries.
This also writes the shipped vocabulary.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.fit_tasks import (
    Task,
    broad,
    caption_words,
    collections,
    kinds,
    nonsense,
    random,
    scenes,
    sentences,
    translated,
)
from benchmarks.networks import Rows, cross_entropy, fit_network
from benchmarks.pictures import LACKS, SHOWS, PictureSet, coco, groceries, pascal
from semalign.core.arrays import Array, sigmoid
from semalign.core.parts import Parts
from semalign.encoders.pretrained import pretrained_encoders
from semalign.index.vector_table import score_rivals
from semalign.index.vocabulary import (
    rival_directions,
    ship_vectors,
    vocabulary_vectors,
    word_vectors,
)
from semalign.relevance import numbers
from semalign.relevance.learner import SILENT, UNSEEN, YES, kernel, most_probable, observe
from semalign.relevance.likeness import Likeness
from semalign.relevance.model import trust_features
from semalign.relevance.numbers import Network, fitted
from semalign.relevance.pictures import Background, Pictures
from semalign.relevance.prior import CONTENDERS, Prior

PRESENT_ODDS = 4
"""People search more often for what they have than for what they lack."""
NONSENSE_WEIGHT = 0.2
"""Of words that mean nothing, in each set of pictures."""
WITHOUT_REGIONS = 0.3
"""The weight of each collection again, as an index without regions or a video would have it."""
TRUST_PENALTY = 3
"""On the squared slopes of `known`, for standardised features."""
NAMES = (
    "rex", "anna", "biscuit", "pepper", "luna", "max", "oliver", "daisy", "ginger", "group b",
    "keep", "project x", "favourites", "shadow", "tiger", "peanut", "bella", "charlie", "nimbus",
)  # fmt: skip


class TrainingSet(NamedTuple):
    """One query on a collection of which some pictures are described, and the others are scored."""

    prior: Array
    likeness_features: Array
    trust_features: Array
    cosines: Array
    answers: Array
    truth: Array
    weights: Array


class Fitter:
    """The encoded fitting pictures and queries."""

    def __init__(self, data: Path) -> None:
        self.image, self.text = pretrained_encoders()
        self.vocabulary = vocabulary_vectors(self.text)
        self.objects = [self._task(coco(data), 0.5), self._task(pascal(data), 0.2)]
        self.products = self._task(groceries(data), 0.12)
        self.words = [caption_words(task, 0.03) for task in self.objects]
        self.sentences = [sentences(task, 0.05) for task in self.objects]
        others = [
            *(broad(task, 0.06) for task in self.objects),
            kinds(self.products, 0.03),
            translated(self.objects[1], 0.05),
            scenes(self.objects[0], "coco", 0.12),
            scenes(self.objects[1], "pascal", 0.15),
        ]
        self.tasks = [*self.objects, self.products, *self.words, *self.sentences, *others]
        self.nonsense = nonsense()
        texts = [*NAMES, *self.nonsense, *(text for task in self.tasks for text in task.queries)]
        self.vectors = dict(zip(texts, word_vectors(self.text, texts), strict=True))

    def prior_rows(self) -> tuple[list[Rows], list[Rows]]:
        """What the networks `shows` and `present` are fitted to."""
        shows = []
        present = []
        for task in self.tasks:
            for text, truth in task.queries.items():
                for rows, share in collections(task, truth):
                    is_present = SHOWS in truth[rows]
                    for prior, pictures, part in self._priors(text, task.pictures, rows):
                        weight = share * part * task.weight / len(task.queries)
                        odds = PRESENT_ODDS if is_present else 1
                        present.append(Rows.one(prior.presence_features, is_present, odds * weight))
                        if is_present:
                            features = prior.features(prior.scores(pictures()))
                            found = Rows(features, truth[rows], weight * task.weights(truth[rows]))
                            shows.append(found.thinned(features[:, 0] + features[:, 2], random))
        for task in (*self.objects, self.products):
            for text in self.nonsense:
                for rows, share in collections(task, np.full(len(task.pictures), LACKS)):
                    for prior, _, part in self._priors(text, task.pictures, rows):
                        weight = NONSENSE_WEIGHT * share * part / len(self.nonsense)
                        present.append(Rows.one(prior.presence_features, False, weight))
        return shows, present

    def training_sets(self) -> Iterator[TrainingSet]:
        """Labels, names that mean nothing or something else, stray captions, and true captions."""
        for task, count in ((self.objects[1], 100), (self.products, 60)):
            classes = task.source.classes
            for kind in random.choice(np.unique(classes), count):
                size = random.choice([1, 2, 3, 3, 5, 5])
                members = random.permutation(np.flatnonzero(classes == kind))
                if random.random() < 0.5:  # People often describe the pictures of one occasion.
                    vectors = task.pictures.vectors[members]
                    members = members[np.argsort(-vectors @ vectors[0])]
                holders = members[:size]
                others = random.permutation(np.flatnonzero(classes != kind))
                silent = others[: size * random.choice([0, 0, 4, 40])]
                truth = task.queries[kind]
                yield self._lesson(task, kind, truth, holders, silent)
                yield self._lesson(task, random.choice(NAMES), truth, holders, silent)
                if size > 1 and truth[others[0]] == LACKS:
                    yield self._lesson(task, classes[others[0]], truth, holders, silent)
        for task in self.objects:
            for text in random.choice(list(task.queries), 25):
                stray, *silent = random.choice(
                    np.flatnonzero(task.queries[text] == LACKS), 5, False
                )
                yield self._lesson(task, text, task.queries[text], np.array([stray]), silent)
        for task, count in zip((*self.objects, *self.words), (50, 20, 40, 110), strict=True):
            for text in random.choice(list(task.queries), count):
                described = random.permutation(len(task.pictures))[: random.choice([20, 100, 500])]
                holders = described[task.share_held(text)[described] == 1][:100]
                if len(holders):
                    yield self._lesson(task, text, task.queries[text], holders, described, False)

    def _task(self, source: PictureSet, weight: float) -> Task:
        source = source.only(source.is_for_fitting)
        read = {file.path: file.embedding for file in self.image.read(source.paths.tolist())}
        features = self.image.features(np.array([read[path].vector for path in source.paths]))
        parts = Parts.joined([read[path].parts for path in source.paths])
        rivals = score_rivals(features, parts, rival_directions(self.text))
        queries = {name: truth for name, truth in source.truth.items() if SHOWS in truth}
        return Task(source, Pictures(features.values, parts, *rivals), queries, weight)

    def _priors(self, text: str, pictures: Pictures, rows: Array) -> Iterator[tuple]:
        """The prior on some pictures, with their regions and without."""
        background = Background(pictures.vectors[rows], self.vocabulary)
        best = rows[np.argsort(background.sample @ -background.direction(self.vectors[text]))]
        bare = replace(pictures, parts=Parts.none(len(pictures)))
        for seen, weight in ((pictures, 1), (bare, WITHOUT_REGIONS)):
            prior = Prior(self.vectors[text], background, seen[best[:CONTENDERS]])
            yield prior, lambda seen=seen: seen[rows], weight

    def _lesson(
        self, task: Task, text: str, truth: Array, holders: Array, silent: Array, may_shrink=True
    ) -> TrainingSet:
        answers = np.full(len(truth), UNSEEN)
        answers[silent] = SILENT
        answers[holders] = YES
        # At one fixed size for each set, a network would learn to tell the sets by their size.
        is_kept = random.random(len(truth)) < random.uniform(0.5, 1)
        rows = np.flatnonzero(is_kept | (answers != UNSEEN))
        if may_shrink and random.random() < 0.3:
            alike = random.permutation(np.flatnonzero(truth == SHOWS))[: random.integers(3, 15)]
            rows = np.unique([*holders, *alike, *random.choice(rows, random.choice([15, 60]))])
        prior, pictures, _ = next(self._priors(text, task.pictures, rows))
        pictures = pictures()
        held = task.pictures[holders]
        background = Background(pictures.vectors, self.vocabulary)
        likeness = Likeness(held.vectors, background)
        points = background.points(pictures.vectors)
        return TrainingSet(
            prior=prior.log_odds(prior.scores(pictures)),
            likeness_features=likeness.features(pictures.vectors),
            trust_features=trust_features(prior, likeness, held, pictures),
            cosines=points @ points.T,
            answers=answers[rows],
            truth=truth[rows],
            weights=task.weights(truth[rows]) * (answers[rows] == UNSEEN),
        )


def fit_likeness(training_sets: list[TrainingSet]) -> Network:
    """The network `alike`, as if there were no prior."""
    rows = []
    for training_set in training_sets:
        features = training_set.likeness_features
        rows.append(
            Rows(features, training_set.truth, training_set.weights).thinned(features[:, 0], random)
        )
    return fit_network(rows, units=6, scores=2, penalty=1e-4)


def fit_learner(training_sets: list[TrainingSet]) -> None:
    """Fit `known`, and then the learner's two numbers together with the offset of `known`."""
    likenesses = [fitted().alike(training_set.likeness_features) for training_set in training_sets]
    features = np.array([[*training_set.trust_features, 1] for training_set in training_sets])

    def starts(slopes: Array) -> list[Array]:
        terms = zip(sigmoid(features @ slopes), training_sets, likenesses, strict=True)
        return [trust * one.prior + (1 - trust) * likeness for trust, one, likeness in terms]

    def loss(log_odds: list[Array]) -> float:
        pairs = zip(log_odds, training_sets, strict=True)
        return sum(one.weights @ cross_entropy(found, one.truth) for found, one in pairs)

    def settings(logs: Array) -> numbers.Fitted:
        locality, silent_weight = np.exp(logs).tolist()
        return replace(fitted(), locality=locality, silent_weight=silent_weight)

    def corrected(slopes: Array, chosen: numbers.Fitted) -> list[Array]:
        found = []
        for start, training_set in zip(starts(slopes), training_sets, strict=True):
            observed = observe(start, training_set.answers, chosen)
            covariance = kernel(training_set.cosines[:, observed.positions], chosen)
            coefficients = most_probable(covariance[observed.positions].astype(float), observed)
            found.append(start + covariance @ coefficients)
        return found

    def penalised(slopes: Array) -> float:
        return loss(starts(slopes)) + TRUST_PENALTY * slopes**2 @ features.var(axis=0)

    slopes = minimize(penalised, np.zeros(features.shape[1])).x
    offset = np.eye(len(slopes))[-1]
    search = minimize(
        lambda x: loss(corrected(slopes + x[0] * offset, settings(x[1:]))),
        np.array([0.5, *np.log([2, 0.25])]),
        method="COBYQA",
        options={"maxfev": 14, "initial_tr_radius": 0.5},
    )
    slopes += search.x[0] * offset
    nothing = np.zeros(0)
    limits = np.quantile(features[:, :-1], [0, 1], axis=0)
    hidden = np.zeros((len(slopes) - 1, 0))
    known = Network(slopes[:-1], hidden, nothing, nothing, slopes[-1], limits)
    print(f"The learner takes the loss from {loss(starts(slopes)):.0f} to {search.fun:.0f}.")
    save(replace(settings(search.x[1:]), known=known))


def save(fit: numbers.Fitted) -> None:
    """Write the numbers, a line for each array, and have the model use them from now on."""
    lines = []
    for name, value in asdict(fit).items():
        if isinstance(value, dict):
            parts = [
                f'    "{part}": {np.round(array, 4).tolist()}' for part, array in value.items()
            ]
            lines.append(f'  "{name}": {{\n' + ",\n".join(parts) + "\n  }")
        else:
            lines.append(f'  "{name}": {json.dumps(round(value, 3))}')
    numbers.FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    fitted.cache_clear()


def main() -> None:
    """Fit each part on top of those before it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    ship_vectors(pretrained_encoders()[1])
    fitter = Fitter(data)
    shows, present = fitter.prior_rows()
    save(replace(fitted(), shows=fit_network(shows, units=8, scores=4, penalty=2e-4)))
    network = fit_network(present, units=6, scores=8, penalty=1e-3, is_monotone=False)
    save(replace(fitted(), present=network))
    training_sets = list(fitter.training_sets())
    save(replace(fitted(), alike=fit_likeness(training_sets)))
    fit_learner(training_sets)


if __name__ == "__main__":
    main()
