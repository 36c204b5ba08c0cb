import numpy as np
from quadprog import solve_qp
from synthetic import collection

from semalign.lab.methods.baselines.domains import Domains
from semalign.lab.methods.baselines.dt_asymm import AsymmetricTransform
from semalign.lab.methods.tasks import Task


def test_it_solves_the_quadratic_program_with_slack_variables():
    training, items, _ = collection()
    method, task = AsymmetricTransform(strength=100, pairs=30).train(training), Task.IMAGE_TO_IMAGE

    pairs = Domains(training, "dt_asymm").pairs(30, seed=0)
    outer = np.array([np.kron(x, y) for x, y in zip(pairs.source, pairs.target, strict=True)])
    identity, signs = np.eye(4).ravel(), 2.0 * pairs.alike - 1
    bounds = np.where(pairs.alike, *np.percentile(outer @ identity, [98, 2]))
    solution = solve_qp(
        np.diag([1] * 16 + [2 * 100 / 60] * 60),
        np.append(identity, np.zeros(60)),
        np.vstack([outer.T * signs, np.eye(60)]),
        signs * bounds,
    )[0]
    transform = solution[:16].reshape(4, 4)

    assert np.abs(transform - transform.T).max() > 0.05
    scores = method.embed_gallery(items, task) @ method.embed_queries(items, task).T
    np.testing.assert_allclose(scores, items.image.smn @ transform @ items.image.smn.T, atol=1e-3)
