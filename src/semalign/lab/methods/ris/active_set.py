"""The exact solver, as in the paper: an active-set method, from quadprog."""

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import ConvergenceError
from semalign.lab.methods.ris.problem import OperatorProblem

SLACK = 1e-12
"""Without it, an SMN with exact zeros makes quadprog call the constraints inconsistent."""


def solve_active_set(problem: OperatorProblem) -> Array:
    """The operator H. Time grows with about the sixth power of the number of classes."""
    import quadprog

    rank, classes = problem.target.shape
    change = np.kron(problem.basis, np.eye(classes))  # X, flattened -> TH - TC, flattened
    smn = problem.start.ravel()
    if problem.multilabel:
        rows = [change, -change]
        bounds = [-smn - SLACK, smn - 1 - SLACK]
        equalities = 0
    else:
        row_sums = np.kron(np.eye(rank), np.ones(classes))
        rows = [row_sums, change]
        bounds = [np.zeros(rank), -smn - SLACK]
        equalities = rank
    try:
        solution = quadprog.solve_qp(
            np.eye(rank * classes),
            problem.target.ravel(),
            np.vstack(rows).T,
            np.concatenate(bounds),
            equalities,
            factorized=True,
        )[0]
    except ValueError as error:
        raise ConvergenceError(f"quadprog failed ({error}): set ris.solver to admm") from None
    return problem.operator(solution.reshape(rank, classes))
