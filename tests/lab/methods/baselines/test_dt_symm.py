import numpy as np
import pytest
from synthetic import collection

from semalign.lab.methods.baselines.domains import Domains
from semalign.lab.methods.baselines.dt_symm import SymmetricTransform


def bregman_projections(differences, alike, gamma):
    """ITML as it is usually solved: project on one constraint after another, with slack."""
    metric, duals = np.eye(differences.shape[1]), np.zeros(len(alike))
    slacks = np.where(alike, *np.percentile((differences**2).sum(axis=1), [5, 95]))
    for _ in range(300):
        for pair, (difference, sign) in enumerate(zip(differences, 2 * alike - 1, strict=True)):
            pushed = metric @ difference
            distance = difference @ pushed
            step = sign * gamma / (gamma + 1) * (1 / distance - 1 / slacks[pair])
            step = min(duals[pair], step)
            duals[pair] -= step
            slacks[pair] = 1 / (1 / slacks[pair] + sign * step / gamma)
            metric += sign * step / (1 - sign * step * distance) * np.outer(pushed, pushed)
    return metric


@pytest.mark.parametrize("strength", [0.5, 20])
def test_it_finds_the_metric_of_bregman_projections(strength):
    training, _, _ = collection()
    method = SymmetricTransform(strength=strength, pairs=30).train(training)
    pairs = Domains(training, "dt_symm").pairs(30, seed=0)
    expected = bregman_projections(pairs.source - pairs.target, pairs.alike, strength / 60)
    assert np.abs(expected - np.eye(4)).max() > 0.1
    np.testing.assert_allclose(method.factor_ @ method.factor_.T, expected, atol=1e-3)
