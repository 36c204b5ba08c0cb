"""The learner, against scikit-learn's Gaussian process and a general optimiser."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_expit
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF

from semalign.core.arrays import unit_rows
from semalign.relevance.learner import Observations, kernel, most_probable
from semalign.relevance.numbers import VARIANCE, fitted
from semalign.relevance.pictures import Background


@pytest.fixture
def points():
    return unit_rows(np.random.default_rng(0).normal(size=(40, 6)))


def test_about_even_odds_it_is_scikit_learns_classifier(points):
    targets = (points[:, 0] + 0.3 * points[:, 1] > 0.2).astype(float)
    covariance = kernel(points @ points.T, fitted())
    observed = Observations(None, np.zeros(40), targets, np.ones(40))
    # Between unit vectors, |x - y|² / 2 is 1 - cos(x, y).
    same_kernel = VARIANCE * RBF(fitted().locality ** -0.5)
    oracle = GaussianProcessClassifier(same_kernel, optimizer=None).fit(points, targets)
    mode = np.log(oracle.base_estimator_.pi_ / (1 - oracle.base_estimator_.pi_))
    assert covariance @ most_probable(covariance, observed) == pytest.approx(mode, abs=0.02)


@pytest.mark.parametrize("spread", [1, 15])
def test_with_offsets_weights_and_soft_targets_it_finds_the_posterior_mode(points, spread):
    random = np.random.default_rng(1)
    log_odds = random.normal(-2, spread, 40)
    targets = random.choice([0, 0.2, 1], 40)
    weights = random.choice([0.1, 1], 40)
    covariance = kernel(points @ points.T, fitted())
    root = np.linalg.cholesky(covariance)

    def negative_log_posterior(whitened):
        total = log_odds + root @ whitened
        likelihood = targets * log_expit(total) + (1 - targets) * log_expit(-total)
        return whitened @ whitened / 2 - weights @ likelihood

    mode = root @ minimize(negative_log_posterior, np.zeros(40)).x
    found = covariance @ most_probable(covariance, Observations(None, log_odds, targets, weights))
    assert found == pytest.approx(mode, abs=0.02)


def test_copies_that_contradict_each_other_end_at_even_odds(points):
    copies = points[[0, 0] * 10]
    covariance = kernel(copies @ copies.T, fitted())
    observed = Observations(None, np.full(20, -1.0), np.tile([0, 1], 10), np.ones(20))
    assert covariance @ most_probable(covariance, observed) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_cosines_are_taken_about_the_centre(points, form):
    vectors = np.random.default_rng(2).poisson(1, (7, 6)).astype(float)
    expected = unit_rows(vectors - vectors.mean(axis=0)) @ points.T
    background = Background(form(vectors), np.zeros((0, 0)))
    assert background.cosines(form(vectors), points) == pytest.approx(expected)
