import numpy as np
import pytest
from quadprog import solve_qp
from sklearn.svm import LinearSVC
from synthetic import collection

from semalign.lab.methods.baselines.mmdt import MMDT

C_SOURCE, C_TARGET = 0.5, 0.2


def svm_planes(source, target, labels):
    points, costs = np.vstack([source, target]), np.repeat([C_SOURCE, C_TARGET], len(labels))
    svm = LinearSVC(fit_intercept=False, tol=1e-10, dual=False)
    return np.column_stack([svm.fit(points, np.tile(y, 2), costs).coef_[0] for y in labels.T])


def margin_transform(target, planes, labels):
    """A quadratic program in W, with one slack variable for each image and class."""
    margins = np.kron(target, planes.T).T * (2 * labels.ravel() - 1)
    size, count = margins.shape
    solution = solve_qp(
        np.diag([1] * size + [2 * C_TARGET] * count),
        np.append(np.eye(len(planes)), np.zeros(count)),
        np.vstack([margins, np.eye(count)]),
        np.ones(count),
    )[0]
    return solution[:size].reshape(len(planes), -1)


@pytest.mark.parametrize("multilabel", [False, True])
def test_it_alternates_between_svms_and_the_max_margin_transform(multilabel):
    training = collection(multilabel=multilabel)[0][:40]
    method = MMDT(c_source=C_SOURCE, c_target=C_TARGET, rounds=2).train(training)

    source, target = (np.c_[view.smn, np.ones(40)] for view in (training.text, training.image))
    transform = np.eye(5)
    for _ in range(2):
        planes = svm_planes(source, target @ transform, training.labels)
        transform = margin_transform(target, planes, training.labels)

    np.testing.assert_allclose(method.planes_, planes, atol=1e-3)
    np.testing.assert_allclose(method.transform_, transform, atol=1e-3)


def test_without_a_target_loss_images_stay_as_they_are():
    training, items, _ = collection()
    method = MMDT(c_source=1, c_target=1e-9).train(training)
    np.testing.assert_allclose(method.regularise(items), items.image.smn, atol=1e-5)
