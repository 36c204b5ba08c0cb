import numpy as np
import pytest
from scipy.integrate import quad_vec
from scipy.linalg import expm, logm
from sklearn.decomposition import PCA
from synthetic import collection

from semalign.lab.methods.baselines.gfk import GFK, flow_kernel
from semalign.lab.methods.tasks import Task


def integrated(source, target):
    """The geodesic turns one projector into the other, by half the product of their reflections."""
    start, end, identity = source @ source.T, target @ target.T, np.eye(len(source))
    turn = logm((identity - 2 * end) @ (identity - 2 * start)).real / 2
    return quad_vec(lambda t: expm(t * turn) @ start @ expm(-t * turn), 0, 1)[0]


@pytest.mark.parametrize("size", [1, 3, 5, 8])
def test_the_closed_form_is_the_integral_along_the_geodesic(size):
    source, target = np.linalg.qr(np.random.default_rng(size).normal(size=(2, 8, size))).Q
    np.testing.assert_allclose(flow_kernel(source, target), integrated(source, target), atol=1e-8)


def test_scores_are_the_kernel_between_the_principal_subspaces():
    training, items, _ = collection(classes=6)
    method, task = GFK(distance="dot", dimensions=2).train(training), Task.IMAGE_TO_IMAGE
    bases = (PCA(2).fit(view.smn).components_.T for view in (training.text, training.image))
    expected = items.image.smn @ integrated(*bases) @ items.image.smn.T
    scores = method.embed_queries(items, task) @ method.embed_gallery(items, task).T
    np.testing.assert_allclose(scores, expected, atol=1e-8)
