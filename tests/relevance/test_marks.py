import numpy as np
import pytest
from scipy.optimize import fsolve
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import cosine_similarity

from semalign.core.arrays import sigmoid
from semalign.relevance import marks
from semalign.relevance.lines import Cloud
from semalign.relevance.marks import Marks

VECTORS = np.random.default_rng(0).normal(size=(300, 24)).clip(0).astype(np.float32)
CLOUD = Cloud(VECTORS)
LIKED, ODDS = np.arange(12) % 3 == 0, np.linspace(-3, 2, 12)


def test_the_bumps_are_the_mode_of_the_gaussian_process(monkeypatch):
    monkeypatch.setattr(marks, "LIKENESS", 0)
    centred = VECTORS - VECTORS.mean(axis=0)
    cosines = cosine_similarity(centred, centred[:12]).astype(float)
    kernel = marks.MARK_VARIANCE * np.exp(marks.LOCALITY * (cosines - 1))
    heights = fsolve(lambda a: LIKED - sigmoid(ODDS + kernel[:12] @ a) - a, np.zeros(12))
    found = Marks.learned(CLOUD, VECTORS[:12], LIKED, ODDS).at(VECTORS)
    assert found == pytest.approx(kernel @ heights, abs=0.15)


def test_sparse_vectors_give_what_dense_ones_do():
    sparse = csr_array(VECTORS)
    expected = Marks.learned(CLOUD, VECTORS[:12], LIKED, ODDS).at(VECTORS)
    found = Marks.learned(Cloud(sparse), sparse[:12], LIKED, ODDS).at(sparse)
    assert found == pytest.approx(expected, abs=0.01)


def test_opposite_marks_on_copies_of_a_picture_leave_only_the_pull():
    found = Marks.learned(CLOUD, VECTORS[[0] * 1000], np.arange(1000) % 2 == 0, np.zeros(1000))
    assert found.at(VECTORS) == pytest.approx(found.line.at(VECTORS)[:, 0], abs=0.05)


def test_a_shortlist_by_the_direction_holds_the_best():
    found = Marks.learned(CLOUD, VECTORS[:12], LIKED, ODDS)
    best, shortlist = np.argsort(-found.at(VECTORS)), np.argsort(-VECTORS @ found.direction)
    assert set(best[:10]) <= set(shortlist[:30])
