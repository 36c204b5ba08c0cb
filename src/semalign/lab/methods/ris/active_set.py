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
    change = np.kron(problem.basis, np.eye(classes))  # X, flattened -> TH - T, flattened
    smn = problem.image_smn.ravel()
    if problem.multilabel:
        rows, bounds, equalities = [change, -change], [-smn - SLACK, smn - 1 - SLACK], 0
    else:
        row_sums = np.kron(np.eye(rank), np.ones(classes))
        rows, bounds, equalities = [row_sums, change], [np.zeros(rank), -smn - SLACK], rank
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
