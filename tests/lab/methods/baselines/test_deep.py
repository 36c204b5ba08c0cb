"""Each loss against its formula, item by item; and how the shared loop is stopped."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cosine
from scipy.special import log_softmax
from synthetic import collection

from semalign.core.arrays import unit_rows
from semalign.core.errors import ConvergenceError, InputError
from semalign.lab.methods.baselines import deep
from semalign.lab.methods.baselines.acmr import ACMR
from semalign.lab.methods.baselines.clip4cmr import CLIP4CMR
from semalign.lab.methods.baselines.dcca import DCCA
from semalign.lab.methods.baselines.dscmr import DSCMR
from semalign.lab.methods.baselines.mlp import MLP

torch = pytest.importorskip("torch")
trainer = pytest.importorskip("semalign.lab.methods.baselines.trainer")

CLASSES = np.arange(12) % 3
U, V = np.random.default_rng(0).normal(size=(2, 12, 4))
TRAINING, ITEMS, _ = collection()


def batch_for(method):
    generator = torch.Generator().manual_seed(0)
    layers = {name: trainer.Linear(*shape, generator) for name, shape in method.shapes(3).items()}
    images, texts = (torch.tensor(z, dtype=torch.float32, requires_grad=True) for z in (U, V))
    return trainer.Batch(images, texts, torch.eye(3)[CLASSES], layers)


def applied(batch, layer, points):
    weights, bias = batch.layers[layer].arrays()
    return points @ weights + bias


def cross_entropy(logits):
    return -log_softmax(logits, axis=1)[np.arange(12), CLASSES].mean()


def test_dcca_maximises_the_cosines_of_the_principal_angles():
    method = DCCA(dimensions=4, ridge=1e-9)
    correlations = np.cos(subspace_angles(U - U.mean(axis=0), V - V.mean(axis=0)))
    assert method.loss(batch_for(method)).item() == pytest.approx(-correlations.sum(), 1e-5)


def test_dscmr_sums_its_three_terms():
    method = DSCMR(dimensions=4, discrimination=2, invariance=3)
    batch, expected = batch_for(method), 3 * np.linalg.norm(U - V, axis=1).mean()
    for points in (U, V):
        errors = applied(batch, "classifier", points) - np.eye(3)[CLASSES]
        expected += np.linalg.norm(errors, axis=1).mean()
    for (left, right), i, j in product([(U, V), (U, U), (V, V)], range(12), range(12)):
        odds = (1 - cosine(left[i], right[j])) / 2
        expected += 2 * (np.log1p(np.exp(odds)) - (CLASSES[i] == CLASSES[j]) * odds) / 144
    assert method.loss(batch).item() == pytest.approx(expected, 1e-5)


def test_clip4cmr_is_a_softmax_over_distances_to_prototypes():
    method = CLIP4CMR(dimensions=4, scale=3)
    batch = batch_for(method)
    prototypes = unit_rows(batch.layers["prototypes"].arrays()[0].T)
    distances = (((unit_rows(z)[:, None] - prototypes) ** 2).sum(axis=2) for z in (U, V))
    expected = sum(cross_entropy(-3 * squares) for squares in distances)
    assert method.loss(batch).item() == pytest.approx(expected, 1e-5)


def test_acmr_takes_every_triplet_in_both_directions():
    method = ACMR(dimensions=4, structure=2)
    u, v, hinges = unit_rows(U), unit_rows(V), []
    for (anchors, others), (a, p, n) in product([(u, v), (v, u)], np.ndindex(12, 12, 12)):
        if CLASSES[a] == CLASSES[p] != CLASSES[n]:
            near, far = np.linalg.norm(anchors[a] - others[[p, n]], axis=1)
            hinges.append(max(0, method.margin + near - far))
    added = method.loss(batch_for(method)) - replace(method, structure=0).loss(batch_for(method))
    assert added.item() == pytest.approx(2 * 2 * np.mean(hinges), 1e-4)


def test_acmr_trains_its_adversary_and_moves_the_points_against_it():
    def after_a_step(method, moved):
        """The adversary's loss, once `moved` has followed its share of the adversarial gradient."""
        batch, plain = batch_for(method), batch_for(method)
        method.loss(batch).backward()
        replace(method, adversary=0).loss(plain).backward()
        with torch.no_grad():
            if moved == "points":
                batch.images.sub_(batch.images.grad - plain.images.grad)
            if moved == "adversary":
                batch.layers["verdict"].weights.sub_(0.1 * batch.layers["verdict"].weights.grad)
        hidden = (
            applied(batch, "adversary", unit_rows(z.detach().numpy()))
            for z in (batch.images, batch.texts)
        )
        images, texts = (applied(batch, "verdict", z.clip(0)) for z in hidden)
        return np.logaddexp(0, -images).mean() + np.logaddexp(0, texts).mean()

    method = ACMR(dimensions=4, adversary=1)
    losses = [after_a_step(method, moved) for moved in ("adversary", "nothing", "points")]
    assert losses[0] < losses[1] < losses[2]


def test_the_chosen_epochs_give_the_run_that_was_asked_for_directly():
    tuned = MLP(hidden=16, epochs=(1, 20, 3), learning_rate=0.01).train(TRAINING)
    direct = replace(tuned, epochs=20, distance="dot").train(TRAINING)
    assert tuned.chosen_["epochs"] == 20
    assert np.array_equal(tuned.project(ITEMS.text, "text"), direct.project(ITEMS.text, "text"))


@pytest.mark.parametrize("given", [None, np.arange(160) >= 148])
def test_it_is_stopped_on_items_that_the_first_run_never_saw(given, monkeypatch):
    runs, judged, prepare = [], [], MLP._prepare
    monkeypatch.setattr(
        MLP, "_prepare", lambda self, items: runs.append(items) or prepare(self, items)
    )
    monkeypatch.setattr(MLP, "_searches", lambda _, held: judged.append(held) or [])
    MLP(hidden=4, epochs=(1, 2), distance="dot").train(replace(TRAINING, validation=given))
    (everything, fitted), held = runs, set(judged[0].groups)
    assert held == set(everything.groups) - set(fitted.groups)
    assert len(held) == 32 if given is None else held == set(range(148, 160))


def test_divergence_is_an_error():
    with pytest.raises(ConvergenceError, match="learning_rate"):
        DSCMR(hidden=4, epochs=5, distance="dot", learning_rate=1e30).train(TRAINING)


def test_without_torch_the_extra_is_named(monkeypatch):
    monkeypatch.setattr(deep, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"semalign\[neural\]"):
        MLP().train(TRAINING)
