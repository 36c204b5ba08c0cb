"""Classes that are known by their names, and refined by whatever labels there are."""

from functools import cached_property
from typing import Self

import numpy as np

from semalign.core.arrays import Array, sigmoid, softmax, unit_rows
from semalign.relevance.bumps import Bumps

# Those with a grid in benchmarks/constants are chosen on training pictures: see docs/constants.md.
SCALE = 65.0
"""Logits to a unit of cosine."""
SELF_TAUGHT, ROUNDS = 4.0, 3
"""Logits to a unit of cosine with the pictures that a class seems to have, and how often those are
found anew."""
LIFT = 200.0
"""Logits to each unit by which a name that says nothing trails the best on its own pictures."""
VOUCHERS = 5
"""So many pictures that a name fits best vouch for it, against the labelled ones that it misses."""
GUESSES, ENOUGH = 2, 10
"""For each label a class also learns from so many of its surest guesses, until it has enough."""
SAME = 0.999
CLOSE = 0.9
"""Above this centred cosine, a picture that agrees with another makes its answer surer."""
UNSUPPORTED = 0.8
"""What the logits of a picture count for when no other agrees with it."""

BEST_FIT, TYPICAL_FIT, BARE_FIT = 0.2, 0.1, 0.075
"""How far a name's cosine with its own pictures lies above the decoys', down to doubtful ones."""
SHARPNESS = 100.0
LIKENESS = 0.1
"""The fit of a picture that is just like a class's labelled ones."""
NEIGHBOUR_SHARE, NEIGHBOUR_WEIGHT = 0.01, 0.5
MAX_STRANGERS = 0.2
PSEUDO_COUNT = 10


class NameClassifier:
    """Logits by the classes' names, which kernel logistic regression fits to the labels.

    >>> pictures = np.array([[0.8, 0.6, 0.0], [0.6, 0.8, 0.0], [0.0, 0.0, 1.0]])
    >>> classifier = NameClassifier(np.eye(3)[:2], pictures)
    >>> classifier.probabilities(pictures[:2]).argmax(axis=1).tolist()
    [0, 1]
    >>> (classifier.strangeness(pictures) > 0.5).tolist()
    [False, False, True]

    Args:
        names: (L, d) unit vectors in the pictures' space, or zeros without a joint encoder.
        sample: (m, d) pictures of the collection, labelled or not.
        decoys: Names of things that the collection is unlikely to show. Without them, pictures
            that all fit all the names, as apples fit kinds of apple, seem to fit none.
    """

    def __init__(self, names: Array, sample: Array, decoys: Array | None = None) -> None:
        self._names, self._sample, self._centre = names, sample, sample.mean(axis=0)
        self._offsets = _backgrounds(sample @ names.T)
        if decoys is not None:
            self._offsets += np.median(sample @ decoys.T) - self._offsets.mean()
        # An encoder whose cosines spread much wider than SigLIP's would drown the labels.
        wide = max(1.0, float(np.quantile(self._by_name(sample).max(axis=1), 0.75)) / BEST_FIT)
        self._names, self._offsets = names / wide, self._offsets / wide
        self._lifts, self._prototypes = np.zeros_like(names), np.zeros_like(names)
        self._bumps = Bumps(centres=sample[:0], heights=np.zeros((0, len(names)), names.dtype))
        self._bar = BARE_FIT

    def learn(self, vectors: Array, possible: Array) -> Self:
        """Fit to (n, L) masks of what each picture may be: its labels, or all but those refused."""
        vectors, possible = vectors[possible.any(axis=1)], possible[possible.any(axis=1)]
        if not len(vectors):
            return self
        certain = possible.sum(axis=1) == 1
        counts = possible[certain].sum(axis=0)
        if certain.any():
            self.remember(vectors[certain], possible[certain])
        nearest = self._cosines(vectors).max(axis=0)
        # A class with no label keeps its surest picture, or a lifted name would take all its kin.
        anchors = self._guesses(nearest < CLOSE, (counts == 0) & certain.any())
        self._lifts = self._shortfalls(vectors[certain], possible[certain]) * self._prototypes
        self._fit_bumps(vectors, possible, counts)
        guesses = self._guesses(nearest < SAME, np.minimum(GUESSES * counts, ENOUGH - counts))
        points, masks = map(np.vstack, zip((vectors, possible), anchors, guesses, strict=True))
        if len(points) > len(vectors):
            self._fit_bumps(points, masks, counts)
        return self

    def remember(self, vectors: Array, labels: Array) -> None:
        """Keep each class's mean, and lower the bar if held-out examples fit badly themselves."""
        points = self._points(vectors)
        sums = labels.T @ points
        self._prototypes = unit_rows(sums)
        by_example = LIKENESS * (points * unit_rows(labels @ sums - points)).sum(axis=1)
        fits = np.maximum(self._by_name(vectors)[labels], by_example)
        self._bar = min(BARE_FIT, float(np.median(fits)))

    def probabilities(self, vectors: Array, possible: Array | bool = True) -> Array:
        """(n, L), given that each picture is of one of its possible classes."""
        start, cosines = self._logits(self._sample), self._cosines(vectors)
        logits = self._logits(vectors) + self._points(vectors) @ self._pulls(start).T
        logits = np.where(possible, logits, -np.inf)
        ties = np.maximum(cosines - CLOSE, 0) / (1 - CLOSE) * (cosines < SAME)  # Not with itself.
        agreement = softmax(start).T[logits.argmax(axis=1)]
        support = (ties * agreement).sum(axis=1) / (ties.sum(axis=1) + 0.5)
        return softmax(logits * (UNSUPPORTED + support)[:, None])

    def strangeness(self, vectors: Array) -> Array:
        """(n,) the probability of being of none of the classes."""
        return sigmoid(self._evidence(vectors) + self._strange_odds)

    def _pulls(self, logits: Array) -> Array:
        """(L, d) toward the mean of each class's likely pictures, given the sample's logits."""
        points, pulls = self._points(self._sample), np.zeros_like(self._names)
        for _ in range(ROUNDS):
            sums = softmax(logits + points @ pulls.T).T @ points
            pulls = SELF_TAUGHT * sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1)
        return pulls

    def _shortfalls(self, vectors: Array, labels: Array) -> Array:
        """(L, 1) logits that a name lacks on its own labelled pictures, as a pet's name does.

        Where a name finds pictures by itself, one that it misses is more likely just an odd one.
        """
        fits, found = self._by_name(vectors), np.sort(self._by_name(self._sample), axis=0)
        fit = _shrunk_means(fits, labels, found[-VOUCHERS:].mean(axis=0), VOUCHERS)
        says_nothing = sigmoid(SHARPNESS * (BARE_FIT - fit))
        gaps = fits.max(axis=1, keepdims=True, initial=TYPICAL_FIT) - fits
        lifts = LIFT * says_nothing * _shrunk_means(gaps, labels, 0, 0.5)
        return lifts.astype(fits.dtype)[:, None]

    def _fit_bumps(self, vectors: Array, possible: Array, counts: Array) -> None:
        # That a class has no label yet is no evidence against it, so it is not pushed away.
        head_start = np.log(counts.clip(0.05, ENOUGH), dtype=vectors.dtype)
        logits = self._prior(vectors) + (possible.sum(axis=1) == 1)[:, None] * head_start
        self._bumps = Bumps.learned(self._points(vectors), logits, possible)

    def _guesses(self, among: Array, wanted: Array) -> tuple[Array, Array]:
        """Each class's surest pictures in a part of the sample, up to `wanted`, and their masks."""
        others = self._sample[among]
        shares = softmax(self._logits(others))
        is_best = shares.argmax(axis=1)[:, None] == np.arange(len(wanted))
        masks = is_best & (np.argsort(-shares * is_best, axis=0).argsort(axis=0) < wanted)
        return others[masks.any(axis=1)], masks[masks.any(axis=1)]

    def _points(self, vectors: Array) -> Array:
        return unit_rows(vectors - self._centre)

    def _cosines(self, vectors: Array) -> Array:
        return self._points(vectors) @ self._points(self._sample).T

    def _by_name(self, vectors: Array) -> Array:
        return vectors @ self._names.T - self._offsets

    def _prior(self, vectors: Array) -> Array:
        return SCALE * self._by_name(vectors) + self._points(vectors) @ self._lifts.T

    def _logits(self, vectors: Array) -> Array:
        return self._prior(vectors) + self._bumps.at(self._points(vectors))

    def _fit(self, vectors: Array) -> Array:
        """How well each picture fits the class that it fits best, by name or by example."""
        by_name = self._by_name(vectors) * TYPICAL_FIT / self._strengths
        by_example = LIKENESS * self._points(vectors) @ self._prototypes.T
        return np.maximum(by_name, by_example).max(axis=1)

    def _evidence(self, vectors: Array) -> Array:
        """Log odds for none. An odd picture of a known class has neighbours that fit it better."""
        count = max(1, int(NEIGHBOUR_SHARE * len(self._sample)))
        neighbours = np.argpartition(self._cosines(vectors), -count)[:, -count:]
        own, around = self._fit(vectors), self._fit(self._sample)[neighbours].mean(axis=1)
        return SHARPNESS * (self._bar - own - NEIGHBOUR_WEIGHT * (around - own))

    @cached_property
    def _strengths(self) -> Array:
        """Each name's fit to its own pictures: "zebra" says more of them than "person" does."""
        fits = self._by_name(self._sample)
        members = softmax(SCALE * fits) * sigmoid(SHARPNESS * (fits - BARE_FIT))
        return _shrunk_means(fits, members, TYPICAL_FIT, PSEUDO_COUNT / 2)

    @cached_property
    def _strange_odds(self) -> float:
        """By expectation maximisation, so that a full list of classes seldom gets "none"."""
        evidence, share = self._evidence(self._sample), MAX_STRANGERS
        for _ in range(30):
            strangers = sigmoid(evidence + np.log(share / (1 - share))).sum()
            share = min((strangers + 1) / (len(evidence) + PSEUDO_COUNT), MAX_STRANGERS)
        return float(np.log(share / (1 - share)))


def _backgrounds(cosines: Array) -> Array:
    """Each name's mean cosine with pictures of other classes, drawn halfway to that of all names.

    A plain mean would split a collection of nothing but cats between "cat" and "dog".
    """
    offsets = np.zeros(cosines.shape[1], cosines.dtype)
    for _ in range(3):
        others = 1 - softmax(SHARPNESS * (cosines - offsets))
        common = np.average(cosines, weights=others + 1e-6)
        offsets = (_shrunk_means(cosines, others, common, PSEUDO_COUNT) + common) / 2
    return offsets


def _shrunk_means(values: Array, weights: Array, prior: float | Array, count: float) -> Array:
    return ((weights * values).sum(axis=0) + count * prior) / (weights.sum(axis=0) + count)
