import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from sklearn.decomposition import PCA

from semalign.core import neighbours
from semalign.lab.methods.reduction import Reduction

POINTS = np.random.default_rng(0).normal(size=(3000, 5))


def test_exact_neighbours_match_a_tree():
    expected = KDTree(POINTS).query(POINTS, 9)[1][:, 1:]
    np.testing.assert_array_equal(neighbours.nearest_others(POINTS, 8), expected)


def test_a_point_among_its_duplicates_is_not_its_own_neighbour():
    found = neighbours.nearest_others(np.zeros((20, 2)), 3)
    assert (found != np.arange(20)[:, None]).all()


def test_the_approximate_graph_finds_nearly_all_neighbours(monkeypatch):
    exact = neighbours.nearest_others(POINTS, 8)
    monkeypatch.setattr(neighbours, "EXACT_LIMIT", 100)
    found = neighbours.nearest_others(POINTS, 8)
    assert (found[:, :, None] == exact[:, None]).any(axis=2).mean() > 0.98


@pytest.mark.parametrize("shape", [(60, 10), (10, 60)])
@pytest.mark.parametrize("storage", [np.asarray, csr_array])
def test_reduction_is_pca_scaled_to_unit_variance(shape, storage):
    points = np.random.default_rng(0).random(shape)
    expected = PCA(4).fit_transform(points)
    found = Reduction(components=4).fit(storage(points)).transform(storage(points))
    assert abs(found) == pytest.approx(abs(expected) / expected.var(axis=0).sum() ** 0.5, abs=1e-5)
