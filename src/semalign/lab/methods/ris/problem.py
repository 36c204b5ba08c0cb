"""The quadratic programme of one class, in the form that both solvers take."""

import numpy as np

from semalign.core.arrays import Array

RANK_TOLERANCE = 1e-8


class OperatorProblem:
    """Minimise |TH - A|² + rho |H - I|², where the rows of TH must be valid SMNs.

    Valid means TH ≥ 0 and H1 = 1 (equation 7), or 0 ≤ TH ≤ 1 with several labels (appendix A).

    With the thin SVD T = U S Vᵀ, put H = I + V (g / S) X, where g = S / √(S² + rho). Then

        TH = T + U g X,    and the objective is |X - target|² plus a constant.

    H - I has no part outside the row space of T. That is optimal for every rho > 0, and at
    rho = 0 it picks the limit of small rho, so a class with fewer than L items still solves.
    """

    def __init__(self, image_smn: Array, text_smn: Array, rho: float, multilabel: bool) -> None:
        u, s, vt = np.linalg.svd(image_smn, full_matrices=False)
        rank = np.count_nonzero(s > RANK_TOLERANCE * s[0])
        self.image_smn, self.multilabel = image_smn, multilabel
        self.gains = s[:rank] / np.sqrt(s[:rank] ** 2 + rho)
        self.basis = u[:, :rank] * self.gains
        self.target = self.basis.T @ (text_smn - image_smn)
        self._to_operator = vt[:rank].T * (self.gains / s[:rank])
        self._constant = ((text_smn - image_smn) ** 2).sum() - (self.target**2).sum()

    def objective(self, solution: Array) -> float:
        return float(((solution - self.target) ** 2).sum() + self._constant)

    def operator(self, solution: Array) -> Array:
        if not self.multilabel:
            # Small singular values would magnify a solver's rounding error in H1 = 1.
            solution = solution - solution.mean(axis=1, keepdims=True)
        return np.eye(solution.shape[1]) + self._to_operator @ solution
