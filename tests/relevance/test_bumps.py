import numpy as np
import pytest

from semalign.core.arrays import softmax, unit_rows
from semalign.relevance import bumps
from semalign.relevance.bumps import Bumps

CLASSES = np.eye(2, dtype=bool)


@pytest.fixture(autouse=True)
def constants(monkeypatch):
    monkeypatch.setattr(bumps, "PENALTY", 0.01)
    monkeypatch.setattr(bumps, "LOCALITY", 1.0)


def test_the_change_is_that_of_the_most_probable_gaussian_process(monkeypatch):
    random = np.random.default_rng(0)
    points, start = unit_rows(random.normal(size=(12, 8))), random.normal(0, 3, (12, 2))
    labels = CLASSES[random.integers(2, size=12)]
    kernel = np.expm1(points @ points.T) / np.expm1(1)
    covariance = kernel @ np.linalg.solve(kernel + 0.01 * np.eye(12), kernel) / bumps.PENALTY
    expected = np.zeros((12, 2))
    for _ in range(5000):  # At the mode, the change is the covariance times the residuals.
        expected += 0.005 * (covariance @ (labels - softmax(start + expected)) - expected)
    found = Bumps.learned(points, start, labels).at(points)
    assert found == pytest.approx(expected, abs=0.3)  # The solver stops early, to be quick.
    monkeypatch.setattr(bumps, "TOLERANCE", 1e-12)
    assert Bumps.learned(points, start, labels).at(points) == pytest.approx(expected, abs=1e-3)


def test_a_label_fades_faster_than_the_cosine_and_leaves_unrelated_pictures_alone():
    learned = Bumps.learned(np.array([[1.0, 0.0]]), np.zeros((1, 2)), CLASSES[:1])
    own, halfway, unrelated = learned.at(np.array([[1, 0], [0.5, 0.75**0.5], [0, 1]]))[:, 0]
    assert 0 < halfway < 0.45 * own
    assert unrelated == pytest.approx(0)


def test_copies_of_a_picture_may_disagree():
    points = np.tile(np.float32([1, 0]), (3, 1))
    learned = Bumps.learned(points, np.zeros((3, 2)), CLASSES[[1, 0, 1]])
    assert np.diff(learned.at(points[:1])).item() == pytest.approx(np.log(2), abs=0.05)


def test_examples_beyond_the_centres_still_teach(monkeypatch):
    monkeypatch.setattr(bumps, "CENTRES", 8)
    points = unit_rows(np.random.default_rng(0).normal(size=(400, 3)))
    kinds = (points[:, 0] > 0.5).astype(int)
    learned = Bumps.learned(points, np.zeros((400, 2)), CLASSES[kinds])
    assert len(learned.centres) == 8
    assert np.mean(learned.at(points).argmax(axis=1) == kinds) > 0.95
