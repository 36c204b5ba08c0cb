from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.sparse import csr_array

from semalign.core.errors import InputError
from semalign.core.features import Features
from semalign.lab.methods.baselines.cca import CCA
from semalign.lab.methods.items import Training, View


def correlated(count, image_width, text_width):
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(count, 3))
    return [
        5 + shared @ rng.normal(size=(3, width)) + rng.normal(size=(count, width))
        for width in (image_width, text_width)
    ]


def unlabelled(images, texts):
    labels = np.zeros((images.shape[0], 2), bool)
    views = (View(Features.of(rows), labels + 0.5) for rows in (images, texts))
    return Training(*views, labels, np.arange(len(labels)), False)


def scores(method, items):
    return method.project(items.image, "image") @ method.project(items.text, "text").T


def eigenproblem_scores(images, texts, ridge, components):
    """Hotelling's generalised eigenproblem, in the features' own coordinates."""
    x, y = images - images.mean(axis=0), texts - texts.mean(axis=0)
    s, t = (z.T @ z + ridge * z.var(axis=0).sum() * np.eye(z.shape[1]) for z in (x, y))
    squares, a = eigh(x.T @ y @ np.linalg.solve(t, y.T @ x), s)
    a = a[:, -components:]
    b = np.linalg.solve(t, y.T @ x @ a) / np.sqrt(squares[-components:])
    return len(x) * (x @ a)[:50] @ (y @ b)[:50].T


@pytest.mark.parametrize(
    ("count", "width", "ridge"), [(200, 8, 1e-9), (200, 8, 3.0), (60, 150, 3.0), (9000, 8, 3.0)]
)
def test_it_solves_the_generalised_eigenproblem(count, width, ridge):
    images, texts = correlated(count, width, 5)
    training = unlabelled(images, texts)
    method = CCA(ridge=ridge, components=3).train(training)
    expected = eigenproblem_scores(images, texts, ridge, 3)
    np.testing.assert_allclose(scores(method, training[:50]), expected, atol=1e-4)


def test_wide_sparse_texts_count_as_their_unit_rows():
    images, texts = correlated(60, 8, 300)
    texts = np.maximum(texts - 7, 0)
    training = unlabelled(images, csr_array(texts))
    method = CCA(ridge=1, components=3).train(training)
    expected = eigenproblem_scores(images, texts / np.linalg.norm(texts, axis=1)[:, None], 1, 3)
    np.testing.assert_allclose(scores(method, training[:50]), expected, atol=1e-4)


def test_only_pairs_are_learned_from():
    images, texts = correlated(100, 8, 5)
    training = unlabelled(images, texts)
    partial = replace(training, text=training.text.keeping(np.arange(100) < 70))
    method = CCA(ridge=1, components=3).train(partial)
    expected = eigenproblem_scores(images[:70], texts[:70], 1, 3)
    np.testing.assert_allclose(scores(method, training[:50]), expected, atol=1e-4)
    with pytest.raises(InputError, match="both an image and a text"):
        method.train(partial[69:])
