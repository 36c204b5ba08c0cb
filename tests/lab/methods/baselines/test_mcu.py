import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.stats import spearmanr

from semalign.core.features import Features
from semalign.lab.methods.baselines.mcu import LaplacianBasis, unfold


def manifold(points, neighbours, eigenvectors):
    return LaplacianBasis(Features.of(points, kind="signed"), neighbours, eigenvectors)


def test_a_full_basis_and_stiff_edges_give_the_exact_problems_covariance():
    rng = np.random.default_rng(0)
    sides = [manifold(points, 2, 6) for points in rng.normal(size=(2, 7, 3))]
    images, texts = unfold(*sides, eigenvectors=6, stiffness=300, components=6)

    def centred(flat):
        points = flat.reshape(2, 7, 6)
        return points - points.mean(axis=1, keepdims=True)

    def room(flat):
        pairs = zip(sides, centred(flat), strict=True)
        return np.concatenate([s.lengths - ((s.incidence @ y) ** 2).sum(axis=1) for s, y in pairs])

    exact = minimize(
        lambda flat: -np.vdot(*centred(flat)),
        0.1 * rng.normal(size=84),
        constraints={"type": "ineq", "fun": room},
        options={"maxiter": 1000},
    )
    assert exact.success
    assert np.vdot(images, texts) == pytest.approx(-exact.fun, rel=0.02)
    assert room(np.stack([images, texts])).min() > -0.02


def test_two_curled_curves_unfold_along_what_they_share():
    turn = np.linspace(4, 14, 200)
    spiral = np.column_stack([turn * np.cos(turn), turn * np.sin(turn)])
    arc = np.column_stack([np.cos(turn / 2), np.sin(turn / 2)])
    images, texts = unfold(manifold(spiral, 4, 10), manifold(arc, 4, 10), 10, 1000, components=1)
    assert abs(spearmanr(images[:, 0], turn).statistic) > 0.999
    assert spearmanr(images[:, 0], texts[:, 0]).statistic > 0.999


def test_separate_clusters_are_bridged_at_their_closest_points():
    line = np.array([0, 1, 10, 11, 40, 41, 52, 53.0])[:, None]
    incidence = manifold(line, 1, 3).incidence
    assert connected_components(incidence.T @ incidence)[0] == 1
    assert sorted(np.abs(incidence @ line).ravel()) == [1, 1, 1, 1, 9, 11, 29]
