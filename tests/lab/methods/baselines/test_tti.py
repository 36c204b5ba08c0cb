from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit
from synthetic import collection

from semalign.lab.methods.baselines.tti import TTI
from semalign.lab.methods.tasks import Task

PENALTY, IMAGE_WEIGHT = 2.0, 0.5


@pytest.fixture(scope="module", params=[False, True])
def fitted(request):
    training = collection(multilabel=request.param)[0]
    method = TTI(penalty=PENALTY, image_weight=IMAGE_WEIGHT, dimensions=5).train(training)
    texts, images = (
        np.c_[
            method.reductions_[side].transform(training.view(side).features.euclidean()), [1] * 160
        ]
        for side in ("text", "image")
    )
    return method, training, texts, images


def test_each_translator_meets_the_optimality_conditions_of_the_trace_norm(fitted):
    method, training, texts, images = fitted

    def loss(flat, signs):
        translated = images @ flat.reshape(6, 6).T
        paired, alone = (translated * texts).sum(axis=1), translated @ texts.mean(axis=0)
        return np.sum(
            np.logaddexp(0, -signs * paired) + IMAGE_WEIGHT * np.logaddexp(0, -signs * alone)
        )

    for translator, members in zip(method.translators_, training.labels.T, strict=True):
        gradient = approx_fprime(translator.ravel(), loss, 1e-7, 2 * members - 1).reshape(6, 6)
        assert np.linalg.norm(gradient, 2) == pytest.approx(PENALTY, rel=0.02)
        balance = -np.vdot(gradient, translator) / np.linalg.norm(translator, "nuc")
        assert balance == pytest.approx(PENALTY, rel=0.02)
        assert 0 < np.linalg.matrix_rank(translator) < 6


def test_queries_and_items_without_text_take_the_mean_text(fitted):
    method, training, texts, images = fitted
    expected = expit(images @ (texts.mean(axis=0) @ method.translators_).T)
    if not training.multilabel:
        expected /= expected.sum(axis=1, keepdims=True)
    textless = replace(training, text=training.text.keeping(np.zeros(160, bool)))
    np.testing.assert_allclose(method.embed_queries(training, Task.IMAGE_TO_IMAGE), expected)
    np.testing.assert_allclose(method.embed_gallery(textless, Task.IMAGE_TO_IMAGE), expected)
