"""What the evaluator and search assume of every registered method."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from synthetic import collection, mean_ap

from semalign.core.features import Features
from semalign.core.registry import METHODS
from semalign.lab.methods.baselines.deep import Deep
from semalign.lab.methods.baselines.random import Random
from semalign.lab.methods.items import Items, View
from semalign.lab.methods.method import Method, method_class
from semalign.lab.methods.tasks import Task

LEARNERS = sorted(METHODS.keys() - {"random", "zero_shot"})
FEWER_CANDIDATES = {
    "mcu": {"eigenvectors": 30, "stiffness": 10, "components": 4},
    "cca": {"ridge": (1, 10), "components": (4, 8)},
    "mmdt": {"c_source": 0.1},
    "tti": {"penalty": 4},
}


def configured(name):
    method = method_class(name)(**FEWER_CANDIDATES.get(name, {}))
    if isinstance(method, Deep):
        pytest.importorskip("torch")
        method.set_params(hidden=32, epochs=(5, 15), learning_rate=0.01)
    return method


@cache
def trained(name, form="complete"):
    training, items, labels = collection(
        multilabel=form == "multilabel", unseen=form == "unseen class"
    )
    if form == "partial":
        labelled, has_text, has_image = np.random.default_rng(0).random((3, len(training))) < [
            [0.6],
            [0.7],
            [0.9],
        ]
        training = replace(
            training,
            image=training.image.keeping(has_image),
            text=training.text.keeping(has_text),
            labels=training.labels & labelled[:, None],
        )
        items = Items(items.image, items.text.keeping(np.arange(len(items)) % 3 > 0))
    return configured(name).train(training), training, items, labels


def vectors(method, items):
    embedders = (method.embed_queries, method.embed_gallery)
    return np.hstack([embed(items, task) for task in method.tasks for embed in embedders])


@pytest.mark.parametrize("form", ["complete", "partial", "multilabel"])
@pytest.mark.parametrize("name", LEARNERS)
def test_it_beats_chance(name, form):
    method, training, items, labels = trained(name, form)
    for task in method.tasks:
        chance = mean_ap(Random().train(training), items, labels, task)
        assert mean_ap(method, items, labels, task) > chance + 0.03


@pytest.mark.parametrize("name", LEARNERS)
def test_a_saved_method_gives_the_same_vectors(name, tmp_path):
    method, _, items, _ = trained(name)
    method.save(tmp_path / "method.npz")
    loaded = Method.load(tmp_path / "method.npz")
    assert type(loaded) is type(method)
    assert vectors(loaded, items) == pytest.approx(vectors(method, items))


@pytest.mark.parametrize("name", LEARNERS)
def test_an_items_vectors_depend_on_that_item_alone(name):
    method, _, items, _ = trained(name, "partial")
    for row in (0, 7):
        alone = vectors(method, items[row : row + 1])
        assert alone[0] == pytest.approx(vectors(method, items)[row], abs=1e-6)


def without_labels(items):
    return {
        side: View(items.view(side).features, np.zeros((len(items), 0)))
        for side in ("image", "text")
    }


def runnable(training):
    return {name for name in METHODS if not method_class(name)().unmet(training)}


@pytest.mark.parametrize("name", ["cca", "mcu", "dcca"])
def test_captions_alone_feed_the_methods_that_learn_from_pairs(name):
    training, items, labels = collection()
    training = replace(training, **without_labels(training), labels=training.labels[:, :0])
    assert runnable(training) == {"random", "cca", "mcu", "dcca"}
    method, items = configured(name).train(training), Items(**without_labels(items))
    chance = mean_ap(Random(), items, labels, Task.TEXT_TO_IMAGE)
    assert mean_ap(method, items, labels, Task.TEXT_TO_IMAGE) > chance + 0.03


@pytest.mark.parametrize("name", ["qbse", "posterior"])
def test_labels_alone_feed_search_by_picture(name):
    training, items, _ = collection()
    blank = View(
        Features.blank(np.zeros(len(training), bool)), np.full(training.labels.shape, 0.25)
    )
    training = replace(training, text=blank)
    assert runnable(training) == {"random", "qbse", "posterior"}
    method, task = configured(name).train(training), Task.IMAGE_TO_IMAGE
    assert method.served == (task,)
    assert method.embed_gallery(items, task) == pytest.approx(items.image.smn)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_class_that_never_trains_does_no_harm(name):
    method, _, items, labels = trained(name, "unseen class")
    for task in method.served:
        assert mean_ap(method, items, labels, task) > mean_ap(Random(), items, labels, task)
