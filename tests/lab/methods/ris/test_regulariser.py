from dataclasses import replace

import numpy as np
import pytest
from synthetic import collection, mean_ap

from semalign import PFAR, RIS
from semalign.core.errors import InputError
from semalign.lab.methods.baselines.qbse import QBSE
from semalign.lab.methods.tasks import Task

TRAINING, ITEMS, LABELS = collection()
IMAGES, TEXTS = TRAINING.image.smn, TRAINING.text.smn


def test_a_large_rho_gives_qbse():
    ris = RIS(rho=1e9).train(TRAINING)
    assert ris.regularise(ITEMS) == pytest.approx(ITEMS.image.smn, abs=1e-6)


def test_a_large_pull_maps_every_image_to_its_classes_mean_text():
    ris = RIS(text_pull=1e9).train(TRAINING)
    for members, operator in zip(TRAINING.labels.T, ris.operators_, strict=True):
        assert np.allclose(ITEMS.image.smn @ operator, TEXTS[members].mean(axis=0), atol=1e-6)


def test_sharpening_is_ris_on_powers_of_the_image_smns():
    cubes = IMAGES**3 / (IMAGES**3).sum(axis=1, keepdims=True)
    sharp = RIS(sharpening=3).fit(IMAGES, TEXTS, TRAINING.labels)
    plain = RIS().fit(cubes, TEXTS, TRAINING.labels)
    assert sharp.transform(IMAGES, TEXTS) == pytest.approx(plain.transform(cubes, TEXTS), abs=1e-6)
    assert sharp.embed_queries(TRAINING, Task.IMAGE_TO_IMAGE) == pytest.approx(cubes)


@pytest.mark.parametrize("method", [RIS, QBSE])
def test_training_folds_sharpen_flat_smns_under_kl(method):
    def flattened(items):
        roots = items.image.smn**0.125
        smn = roots / roots.sum(axis=1, keepdims=True)
        return replace(items, image=replace(items.image, smn=smn))

    training, items = flattened(TRAINING), flattened(ITEMS)
    tuned = method(similarity="kl", sharpening=(1, 8)).train(training)
    plain = method(similarity="kl").train(training)
    assert (tuned.tuned_values(), plain.tuned_values()) == ({"sharpening": 8}, {})
    task = Task.IMAGE_TO_IMAGE
    assert mean_ap(tuned, items, LABELS, task) > mean_ap(plain, items, LABELS, task)


@pytest.mark.parametrize("method", [RIS, PFAR])
def test_a_stored_method_gives_its_classes_names(method, tmp_path):
    names = ("ant", "bee", "cat", "dög")
    method().train(replace(TRAINING, classes=names)).save(tmp_path / "method.npz")
    assert tuple(method.load(tmp_path / "method.npz").classes_) == names


def test_operators_follow_the_sorted_classes():
    names = np.array(["a", "b", "c", "d"])[TRAINING.labels.argmax(axis=1)]
    ris = RIS().fit(IMAGES[::-1], TEXTS[::-1], names[::-1])
    assert ris.classes_.tolist() == ["a", "b", "c", "d"]
    assert (np.full(4, 0.25) @ ris.operators_).argmax(axis=1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("strategy", "weights"), [("classification", [0, 1, 0, 0]), ("interpolation", [0.3, 0.7, 0, 0])]
)
def test_algorithm_2(strategy, weights):
    ris = RIS(strategy=strategy).fit(IMAGES, TEXTS, TRAINING.labels)
    image = np.full((1, 4), 0.25)
    expected = image @ np.tensordot(weights, ris.operators_, 1)
    assert ris.transform(image, [[0.3, 0.7, 0, 0]]) == pytest.approx(expected)


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("weights", ["smn", "logistic", "svm", "gp"])
def test_every_weighting_beats_qbse(weights, multilabel):
    training, items, labels = collection(multilabel=multilabel)
    ris, qbse = RIS(weights=weights).train(training), QBSE().train(training)
    task = Task.IMAGE_TO_IMAGE
    assert mean_ap(ris, items, labels, task) > mean_ap(qbse, items, labels, task) + 0.02


def test_the_three_ways_without_text():
    def fitted(missing_text):
        return RIS(missing_text=missing_text).fit(IMAGES, TEXTS, TRAINING.labels)

    images, usual = IMAGES[:5], fitted("image")
    assert fitted("unregularised").transform(images) == pytest.approx(images)
    assert fitted("nearest").transform(images) == pytest.approx(usual.transform(images, TEXTS[:5]))
    assert usual.transform(images) == pytest.approx(usual.transform(images, images))


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (IMAGES[1:], r"\(items, classes\)"),
        (IMAGES * np.nan, "NaN"),
        (IMAGES - 1, "probabilities"),
        (IMAGES / 2, "sum to 1"),
    ],
)
def test_bad_smns_are_refused(images, message):
    with pytest.raises(InputError, match=message):
        RIS().fit(images, TEXTS, TRAINING.labels)
