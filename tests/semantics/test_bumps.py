import numpy as np
import pytest

from semalign.numeric.arrays import unit_rows
from semalign.semantics import bumps
from semalign.semantics.bumps import Bumps

CLASSES = np.eye(2, dtype=bool)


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
