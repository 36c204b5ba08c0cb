from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from synthetic import collection

from semalign.core.arrays import unit_rows
from semalign.core.errors import InputError
from semalign.core.features import Features
from semalign.core.registry import CLASSIFIERS
from semalign.lab.methods.baselines.zero_shot import ZeroShot
from semalign.lab.methods.items import Items, View
from semalign.lab.methods.posterior import CENTRING, Posterior, fuse
from semalign.lab.methods.scorer import Scorer
from semalign.lab.methods.tasks import Task


def view(smn, present):
    return View(Features.blank(np.array(present)), np.array([smn] * len(present)))


def test_fusion_is_bayes_rule_for_independent_evidence():
    prior, seen, read = np.array([[0.7, 0.2, 0.1], [0.1, 0.5, 0.3], [0.2, 0.1, 0.9]])
    image, text, both = (prior * p / (prior @ p) for p in (seen, read, seen * read))
    items = Items(view(image, [True, True, False]), view(text, [True, False, True]))
    assert fuse(items, prior, multilabel=False) == pytest.approx(np.array([both, image, text]))


def test_with_several_labels_each_is_fused_alone():
    items = Items(view([0.5, 0.2], [True]), view([0.5, 0.9], [True]))
    assert fuse(items, np.array([0.2, 0.2]), multilabel=True)[0] == pytest.approx([0.8, 0.9])


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("multilabel", [False, True])
def test_a_class_without_training_captions_keeps_its_pictures_once_captioned(
    classifier, multilabel
):
    training, items, _ = collection(multilabel=multilabel)
    texts = training.text.features.keeping(~training.labels[:, 0])
    reader = CLASSIFIERS[classifier].cls().fit(texts, training.labels)
    captioned = Items(items.image, View(items.text.features, reader.transform(items.text.features)))
    smn = fuse(captioned, reader.prior_, multilabel)
    assert smn[:, 0] == pytest.approx(items.image.smn[:, 0])
    assert multilabel or smn.sum(axis=1) == pytest.approx(1)


def test_without_a_text_classifier_pictures_keep_their_smns():
    items = collection()[1]
    assert np.array_equal(fuse(items, None, False), items.image.smn)


def pretrained(text_model):
    training, _, _ = collection()
    vectors = unit_rows(np.random.default_rng(0).normal(size=(len(training), 16)))
    image, text = (
        View(Features(vectors, "signed", side.present, model), side.smn)
        for side, model in ((training.image, "joint"), (training.text, text_model))
    )
    return replace(training, image=image, text=text), vectors @ vectors.T


@pytest.mark.parametrize(("text_model", "weight"), [("joint", 3), ("other", 0)])
def test_the_cosine_is_blended_in_only_under_a_joint_encoder(text_model, weight):
    items, cosines = pretrained(text_model)
    method, task = Posterior(weight=3).train(items), Task.TEXT_TO_IMAGE
    scores = method.embed_queries(items, task) @ method.embed_gallery(items.only("image"), task).T
    assert method.scorer(task) == Scorer()
    assert scores == pytest.approx(items.text.smn @ items.image.smn.T + weight * cosines)


def test_the_mixture_is_its_formula():
    items, cosines = pretrained("joint")
    method, task = Posterior().train(items), Task.TEXT_TO_IMAGE
    vectors = method.embed_queries(items, task), method.embed_gallery(items.only("image"), task)
    cosines -= CENTRING * cosines.mean(axis=0)
    plain = items.text.smn @ items.image.smn.T + method.chosen_["weight"] * cosines
    own = softmax(method.scale_ * cosines, axis=1)
    classmates = method.chosen_["share"] * plain / np.abs(plain).max(axis=1, keepdims=True)
    scores = method.scorer(task)(*vectors)
    assert scores == pytest.approx(own + (1 - own) * classmates)
    assert (scores.argmax(axis=1) == np.arange(len(items))).all()
    assert (plain.argmax(axis=1) == np.arange(len(items))).mean() < 1
    assert method.scorer(Task.IMAGE_TO_IMAGE) == Scorer()


def test_zero_shot_is_the_cosine_and_needs_a_joint_encoder():
    items, cosines = pretrained("joint")
    method, task = ZeroShot().train(items), Task.IMAGE_TO_TEXT
    assert method.embed_queries(items, task) @ method.embed_gallery(items, task).T == pytest.approx(
        cosines
    )
    assert ZeroShot().train(pretrained("other")[0]).served == (Task.IMAGE_TO_IMAGE,)
    with pytest.raises(InputError, match="pretrained encoder"):
        ZeroShot().train(collection()[0])
