"""Small seeded collections in which texts tell the class better than images do."""

from functools import cache

import numpy as np

from semalign.core.features import Features
from semalign.lab.evaluation.protocol import HeldOut, Protocol
from semalign.lab.evaluation.scoring import Truth, score
from semalign.lab.methods.items import Items, Training, View
from semalign.lab.semantics.logistic import LogisticClassifier


def histograms(labels, columns, words, rng):
    profiles = rng.dirichlet(np.full(columns, 2.0), labels.shape[1])
    mixtures = labels @ profiles / labels.sum(axis=1, keepdims=True)
    return Features.of(rng.multinomial(words, mixtures) / words)


def labelled_features(count=240, classes=4, multilabel=False, seed=0):
    """Image features, text features and an indicator matrix."""
    rng = np.random.default_rng(seed)
    labels = np.eye(classes, dtype=bool)[np.arange(count) % classes]
    if multilabel:
        labels = labels | (rng.random(labels.shape) < 0.15)
    return histograms(labels, 24, 10, rng), histograms(labels, 12, 40, rng), labels


@cache
def collection(count=240, classes=4, multilabel=False, seed=0, unseen=False):
    """A `Training` of two thirds of the items; the rest as `Items`; and their labels.

    With `unseen`, no item of the first class trains.
    """
    image, text, labels = labelled_features(count, classes, multilabel, seed)
    train, test = slice(2 * count // 3), slice(2 * count // 3, None)
    if unseen:
        train = np.flatnonzero(~labels[train, 0])
    train_views, test_views = [], []
    for features in (image, text):
        classifier = LogisticClassifier(c=3, folds=3)
        smn = classifier.fit_transform(features[train], labels[train])
        train_views.append(View(features[train], smn))
        test_views.append(View(features[test], classifier.transform(features[test])))
    groups = np.arange(count)[train]
    training = Training(*train_views, labels[train], groups, multilabel)
    return training, Items(*test_views), labels[test]


def mean_ap(method, items, labels, task):
    """A trained method's mAP when the items search each other."""
    rows = np.arange(len(items))
    present = {"image": items.image.present, "text": items.text.present}
    held_out, protocol = HeldOut(rows, rows, list(map(str, rows)), present), Protocol()
    scores = score(protocol.embed(method, items, held_out), Truth(labels, rows), protocol)
    return scores[task].measures["map"].mean()
