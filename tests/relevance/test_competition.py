"""Rival labels share a probability, and others keep their own."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from semalign.relevance.competition import Competition

RANDOM = np.random.default_rng(0)
NO_POINTS = np.zeros((2000, 2))
ALIKE = RANDOM.normal(0, 3, (2000, 1)) + RANDOM.normal(size=(2000, 3))


def probabilities(log_odds, has_label=None, points=NO_POINTS):
    has_label = np.zeros(log_odds.shape, bool) if has_label is None else has_label
    return Competition(log_odds, points, has_label).probabilities(log_odds, points)


def test_unrelated_labels_are_independent():
    log_odds = RANDOM.normal(0, 3, (2000, 3))
    assert probabilities(log_odds) == pytest.approx(expit(log_odds))


def test_labels_that_fit_the_same_pictures_are_a_softmax_with_none():
    with_none = softmax(np.column_stack([ALIKE, np.zeros(2000)]), axis=1)
    assert probabilities(ALIKE) == pytest.approx(with_none[:, :3])


def test_labels_that_a_user_has_given_together_are_no_rivals():
    has_label = np.zeros((2000, 3), bool)
    has_label[0] = True
    assert probabilities(ALIKE, has_label) == pytest.approx(expit(ALIKE))


def test_a_picture_leans_to_the_label_of_those_that_resemble_it():
    kinds = np.arange(2000) % 2
    log_odds = ALIKE[:, :2] + 0.5 * np.eye(2)[kinds]
    assert np.mean(log_odds.argmax(axis=1) == kinds) < 0.7
    assert np.mean(probabilities(log_odds, points=np.eye(2)[kinds]).argmax(axis=1) == kinds) > 0.95
