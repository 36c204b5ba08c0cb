import numpy as np
import pytest
import quadprog
from scipy.special import expit, softmax

from semalign.core.errors import ConvergenceError
from semalign.lab.methods.ris.active_set import solve_active_set
from semalign.lab.methods.ris.admm import solve_admm
from semalign.lab.methods.ris.problem import OperatorProblem


def smns(count, classes, seed, multilabel=False):
    logits = np.random.default_rng(seed).normal(size=(2, count, classes)) * [[[1.5]], [[2.5]]]
    logits[:, :, 0] += [[1], [4]]
    return expit(logits) if multilabel else softmax(logits, axis=2)


def objective(operator, images, texts, rho):
    change = operator - np.eye(len(operator))
    return ((images @ operator - texts) ** 2).sum() + rho * (change**2).sum()


def literal_solution(images, texts, rho, multilabel=False, text_pull=0):
    """quadprog on the paper's M, b and S (equations 7 to 10), with x the columns of H."""
    count, classes = images.shape
    m = np.vstack([np.kron(np.eye(classes), t) for t in images])
    s = np.tile(images, classes)[:classes]  # More rows would be linearly dependent.
    hessian = m.T @ m + (rho + text_pull) * np.eye(classes**2)
    linear = m.T @ texts.ravel() + rho * np.eye(classes).ravel()
    to_mean_text = np.outer(np.ones(classes), texts.mean(axis=0)) * count / images.sum()
    linear += text_pull * to_mean_text.T.ravel()
    if multilabel:
        rows, bounds, equalities = [m, -m], [np.zeros(len(m)), -np.ones(len(m))], 0
    else:
        rows, bounds, equalities = [s, m], [np.ones(len(s)), np.zeros(len(m))], min(count, classes)
    x = quadprog.solve_qp(hessian, linear, np.vstack(rows).T, np.concatenate(bounds), equalities)[0]
    return x.reshape(classes, classes).T


@pytest.mark.parametrize("solve", [solve_active_set, solve_admm])
@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize(("count", "rho"), [(30, 0), (30, 0.01), (30, 10), (4, 0.01)])
def test_operators_match_the_papers_literal_programme(solve, multilabel, count, rho):
    images, texts = smns(count, 6, seed=count, multilabel=multilabel)
    found = solve(OperatorProblem(images, texts, rho, multilabel))
    assert found == pytest.approx(literal_solution(images, texts, rho, multilabel), abs=1e-5)


@pytest.mark.parametrize("solve", [solve_active_set, solve_admm])
@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("count", [4, 30])
@pytest.mark.parametrize(("rho", "text_pull"), [(0, 1), (0.01, 0.1), (3, 1)])
def test_the_pull_toward_the_mean_text_matches_the_literal_programme(
    solve, multilabel, count, rho, text_pull
):
    images, texts = smns(count, 6, seed=count, multilabel=multilabel)
    found = solve(OperatorProblem(images, texts, rho, multilabel, text_pull))
    expected = literal_solution(images, texts, rho, multilabel, text_pull)
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("solve", [solve_active_set, solve_admm])
def test_a_small_class_at_rho_zero_is_the_limit_of_small_rho(solve):
    images, texts = smns(4, 7, seed=0)
    images, texts = images[[0, 1, 2, 3, 3]], texts[[0, 1, 2, 3, 0]]
    found = solve(OperatorProblem(images, texts, 0, False))
    limit = literal_solution(images[:4], np.vstack([texts[:3], (texts[3] + texts[4]) / 2]), 1e-9)
    assert found == pytest.approx(limit, abs=1e-4)


@pytest.mark.parametrize("seed", range(60))
def test_admm_matches_quadprog_on_random_problems(seed):
    rng = np.random.default_rng(seed)
    count, classes, multilabel = rng.choice([1, 3, 12, 60]), rng.integers(2, 13), seed % 4 == 0
    rho = rng.choice([0, 1e-5, 0.01, 1, 100])
    images, texts = smns(count, classes, seed, multilabel)
    if seed % 3 == 0:  # Rank-deficient, with exact zeros.
        images[:, -1] = 0
        images = images[rng.integers(count, size=count)]
        images /= 1 if multilabel else images.sum(axis=1, keepdims=True)
    problem = OperatorProblem(images, texts, rho, multilabel)
    fast, exact = solve_admm(problem), solve_active_set(problem)
    expected = objective(exact, images, texts, rho)
    assert objective(fast, images, texts, rho) == pytest.approx(expected, rel=1e-6, abs=1e-10)
    assert (images @ fast).min() > -1e-7


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("count", [210, 2100])
def test_admm_keeps_its_accuracy_under_the_stopping_rule_of_large_classes(multilabel, count):
    images, texts = smns(count, 10, seed=0, multilabel=multilabel)
    texts = texts**4 / (1 if multilabel else (texts**4).sum(axis=1, keepdims=True))
    problem = OperatorProblem(images, texts, 0.01, multilabel)
    fast, exact = (solve(problem) for solve in (solve_admm, solve_active_set))
    expected = objective(exact, images, texts, 0.01)
    assert objective(fast, images, texts, 0.01) == pytest.approx(expected, rel=1e-6)
    assert (images @ fast).min() > -1e-6


def test_admm_never_returns_an_unconverged_answer():
    with pytest.raises(ConvergenceError, match="did not converge"):
        solve_admm(OperatorProblem(*smns(200, 10, seed=0), 0.01, False), max_iterations=25)
