"""What the baselines that minimise an objective share."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from semalign.core.arrays import Array
from semalign.core.errors import ConvergenceError, InputError

Objective = Callable[[Array], tuple[float, Array]]
"""Gives a value and its gradient."""

MAX_ITERATIONS = 10_000


def minimise(name: str, objective: Objective, start: Array, tolerance: float = 1e-9) -> Array:
    """L-BFGS over an array of any shape, until a step gains less than the share `tolerance`."""
    from scipy.optimize import minimize

    def flat(point: Array) -> tuple[float, Array]:
        value, gradient = objective(point.reshape(start.shape))
        return value, gradient.ravel()

    options = {"maxiter": MAX_ITERATIONS, "maxfun": 2 * MAX_ITERATIONS, "ftol": tolerance}
    # NumPy and SciPy each bring a BLAS, and their threads fight when calls alternate.
    with threadpool_limits(1):
        result = minimize(flat, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    if result.status == 1 or not np.isfinite(result.fun):
        raise unconverged(name)
    return result.x.reshape(start.shape)


def unconverged(name: str) -> ConvergenceError:
    """The error for a baseline whose solver ran out of iterations."""
    return ConvergenceError(f"{name} did not converge; move its parameters toward their defaults")


def require_at_most(name: str, limit: int, count: int, things: str) -> None:
    """Refuse training data with more than `limit` of some `things`, before any work."""
    if count > limit:
        raise InputError(
            f"{name} takes at most {limit:,} {things}, but there are {count:,}; "
            "remove it from baselines"
        )
