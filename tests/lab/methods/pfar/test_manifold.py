import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import kneighbors_graph

from semalign.core.errors import ConvergenceError
from semalign.lab.methods.pfar import solver
from semalign.lab.methods.pfar.extension import Extension
from semalign.lab.methods.pfar.manifold import Manifold, Penalties

PENALTIES = Penalties(mu1=0.3, mu2=0.05)


def swiss_roll(count, seed):
    """Points, and their arc length along the roll, scaled to [0, 1]."""
    rng = np.random.default_rng(seed)
    arc = rng.random(count)
    angle = np.pi * np.sqrt(1.5**2 + arc * (4.5**2 - 1.5**2))
    return np.column_stack(
        [angle * np.cos(angle), 20 * rng.random(count), angle * np.sin(angle)]
    ), arc


def minimise_edge_by_edge(points, bases, weights, targets, labelled):
    """Write out each squared term of equation 13, and solve by dense least squares."""
    count, dimension, _ = bases.shape

    def residuals(unknowns):
        f, v = unknowns[:, 0], unknowns[:, 1:]
        terms = [(f - targets)[labelled]]
        for i, j in zip(*weights.nonzero(), strict=True):
            field_i, field_j = bases[i].T @ v[i], bases[j].T @ v[j]
            gap = (points[j] - points[i]) @ field_i - f[j] + f[i]
            turn = bases[i].T @ bases[i] @ field_j - field_i
            terms.append([np.sqrt(PENALTIES.mu1 * weights[i, j]) * gap])
            terms.append(np.sqrt(PENALTIES.mu2 * weights[i, j]) * turn)
        return np.concatenate(terms)

    shape = (count, 1 + dimension)
    origin = residuals(np.zeros(shape))
    jacobian = [residuals(unit.reshape(shape)) - origin for unit in np.eye(np.prod(shape))]
    return np.linalg.lstsq(np.transpose(jacobian), -origin)[0].reshape(shape)


@pytest.mark.parametrize("dimension", [0, 2])
@pytest.mark.parametrize("edge_weights", ["binary", "heat"])
def test_the_solution_minimises_the_energy(edge_weights, dimension):
    rng = np.random.default_rng(0)
    points, targets, labelled = rng.normal(size=(25, 4)), rng.normal(size=25), np.arange(25) < 12
    lengths = kneighbors_graph(points, 4, mode="distance").toarray()
    lengths = np.maximum(lengths, lengths.T) ** 2
    heat = np.exp(-lengths / lengths[lengths > 0].mean())
    weights = (lengths > 0) * (heat if edge_weights == "heat" else 1)
    manifold = Manifold(points, 4, dimension, edge_weights)
    expected = minimise_edge_by_edge(points, manifold.tangent_bases, weights, targets, labelled)
    found = manifold.solve(targets[:, None], labelled, PENALTIES)[:, :, 0]
    assert found == pytest.approx(expected, abs=2e-3)


def test_tangent_spaces_are_local_principal_components():
    points = np.random.default_rng(0).normal(size=(30, 5))
    nearest = np.linalg.norm(points - points[0], axis=1).argsort()[:7]
    expected, found = (
        PCA(2).fit(points[nearest]).components_,
        Manifold(points, 6, 2, "binary").tangent_bases[0],
    )
    assert found.T @ found == pytest.approx(expected.T @ expected)


def test_the_field_recovers_a_linear_function_on_a_swiss_roll_from_six_labels():
    (points, arc), (new_points, new_arc) = swiss_roll(1500, seed=0), swiss_roll(200, seed=1)

    def error(dimension):
        manifold = Manifold(points, 8, dimension, "binary")
        solution = manifold.solve(arc[:, None], np.arange(1500) < 6, Penalties(0.01, 0.01))
        extension = Extension(neighbours=5).fit(points, solution, manifold.tangent_bases)
        return np.abs(extension.transform(new_points)[:, 0] - new_arc).mean()

    assert error(dimension=2) < 0.01
    assert error(dimension=0) > 4 * error(dimension=2)


def test_only_the_first_order_rule_extrapolates():
    points = np.random.default_rng(0).random((200, 2))
    manifold = Manifold(points, 8, 2, "binary")
    solution = manifold.solve(points @ [[2], [-1]], np.ones(200, bool), PENALTIES)
    outside = np.array([[2.0, 0.5]])
    assert Extension().fit(points, solution, manifold.tangent_bases).transform(
        outside
    ) == pytest.approx(3.5, abs=1e-3)
    assert Extension().fit(points, solution).transform(outside) < 2


def test_an_unlabelled_island_of_duplicates_stays_at_zero():
    points = np.vstack([np.random.default_rng(0).random((20, 3)), np.full((10, 3), 50)])
    solution = Manifold(points, 4, 2, "binary").solve(
        np.ones((30, 1)), np.arange(30) < 20, PENALTIES
    )
    assert solution[:, 0, 0] == pytest.approx([1] * 20 + [0] * 10, abs=1e-4)


def test_an_unconverged_solve_is_an_error(monkeypatch):
    monkeypatch.setattr(solver, "MAX_CG_ITERATIONS", 2)
    points, arc = swiss_roll(100, seed=0)
    with pytest.raises(ConvergenceError):
        Manifold(points, 8, 2, "binary").solve(arc[:, None], arc < 0.1, PENALTIES)
