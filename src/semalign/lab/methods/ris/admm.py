"""The fast solver: ADMM on the split Z = TH, with Anderson acceleration."""

import numpy as np

from semalign.core.arrays import Array
from semalign.core.errors import ConvergenceError
from semalign.lab.methods.ris.problem import OperatorProblem

ADMM_TOLERANCE = 1e-8
LARGE = 2_000
LARGE_TOLERANCE = 1e-6
"""Past `LARGE` constraints, the last digits take thousands of iterations and change no ranking.
It is then enough that the primal residual and the relative duality gap are this small."""
MAX_ADMM_ITERATIONS = 200_000
ROUND = 25
"""Iterations between checks of the residuals, after which the penalty is adjusted."""
ANDERSON_DEPTH = 10
"""The past moves that Anderson acceleration mixes."""
RELAXATION = 1.6


def solve_admm(problem: OperatorProblem, max_iterations: int = MAX_ADMM_ITERATIONS) -> Array:
    """The operator H, or a ConvergenceError if a residual stays above the tolerance."""
    state = problem.start + problem.basis @ problem.target
    penalty = 2 / float(np.mean(problem.gains**2))
    for _ in range(0, max_iterations, ROUND):
        step = _Step(problem, penalty)
        state = _accelerate(step, state)
        solution, gap = step(state)
        feasible = step.clip(state)
        dual_residuals = penalty * problem.basis.T @ gap
        primal = np.abs(gap).max()
        dual = np.abs(dual_residuals).max()
        if max(primal, dual) <= ADMM_TOLERANCE:
            return problem.operator(solution)
        if state.size > LARGE and primal <= LARGE_TOLERANCE:
            slack = 2 * penalty * np.abs((state - feasible) * gap).sum()
            if (dual_residuals**2).sum() + slack <= LARGE_TOLERANCE * problem.objective(solution):
                return problem.operator(solution)
        # Residual balancing: scale the penalty, and the scaled multiplier with it.
        factor = np.clip((30 * primal / max(dual, 1e-30)) ** 0.25, 1 / 3, 3)
        state = feasible + (state - feasible) / factor
        penalty *= factor
    raise ConvergenceError(
        f"ADMM did not converge in {max_iterations} iterations: "
        "change rho, or set ris.solver to quadprog"
    )


class _Step:
    """One iteration at a fixed penalty, on the state V = Z + U, with U the scaled multiplier.

    The equality H1 = 1 goes into the X step, where it only centres rows. That leaves the Z step
    a clip, in place of a projection on the simplex.
    """

    def __init__(self, problem: OperatorProblem, penalty: float) -> None:
        self.problem = problem
        self.penalty = penalty
        damping = 1 / (1 + penalty * problem.gains**2)[:, None]
        self.pull = penalty * damping * problem.basis.T
        self.offset = damping * problem.target - self.pull @ problem.start

    def __call__(self, state: Array) -> tuple[Array, Array]:
        """The next X, and the gap TH - Z, by which plain ADMM would move the state."""
        feasible = self.clip(state)
        solution = self.pull @ (2 * feasible - state) + self.offset
        if not self.problem.multilabel:
            solution -= solution.sum(axis=1, keepdims=True) / solution.shape[1]
        return solution, self.problem.start + self.problem.basis @ solution - feasible

    def clip(self, state: Array) -> Array:
        return state.clip(0, 1) if self.problem.multilabel else np.maximum(state, 0)


def _accelerate(step: _Step, state: Array) -> Array:
    """Run a round, correcting each move by the mix of past moves that best cancels the gap."""
    moves, changes = np.zeros((2, ANDERSON_DEPTH, state.size))
    gram = np.zeros((ANDERSON_DEPTH, ANDERSON_DEPTH))
    identity = np.eye(ANDERSON_DEPTH)
    _, gap = step(state)
    for iteration in range(ROUND):
        size = np.vdot(gap, gap)
        if np.sqrt(size) * max(step.penalty, 1) < ADMM_TOLERANCE:
            break
        ridge = 1e-10 * gram.trace() + 1e-300
        mix = np.linalg.solve(gram + ridge * identity, changes @ gap.ravel())
        move = RELAXATION * gap - (mix @ moves).reshape(gap.shape)
        _, next_gap = step(state + move)
        if np.vdot(next_gap, next_gap) > size:  # The plain move never widens the gap.
            move = RELAXATION * gap
            _, next_gap = step(state + move)
        slot = iteration % ANDERSON_DEPTH
        changes[slot] = (next_gap - gap).ravel()
        moves[slot] = move.ravel() + RELAXATION * changes[slot]
        gram[slot] = gram[:, slot] = changes @ changes[slot]
        state = state + move
        gap = next_gap
    return state
