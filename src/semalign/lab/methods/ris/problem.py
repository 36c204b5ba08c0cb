"""The quadratic programme of one class, in the form that both solvers take."""

import numpy as np

from semalign.core.arrays import Array

RANK_TOLERANCE = 1e-8


class OperatorProblem:
    """Minimise |TH - A|² + rho |H - I|² + text_pull |H - M|², with valid SMNs in the rows of TH.

    Valid means TH ≥ 0 and H1 = 1 (equation 7), or 0 ≤ TH ≤ 1 with several labels (appendix A).
    M = 1μᵀ maps every image to the mean text μ. With several labels, M is divided by the mean
    sum of a row of T, so that it still maps the mean image to μ.

    Up to a constant, the two penalties are one: w |H - C|², where w = rho + text_pull and the
    centre C is the weighted mean of I and M. With the thin SVD T = U S Vᵀ, put
    H = C + V (g / S) X, where g = S / √(S² + w). Then

        TH = TC + U g X,    and the objective is |X - target|² plus a constant.

    H - C has no part outside the row space of T. That is optimal for every w > 0, and at w = 0 it
    picks the limit of small rho, so a class with fewer than L items still solves.

    Attributes:
        start: TC, the regularised SMNs at X = 0.
        basis: U g.
    """

    def __init__(
        self,
        image_smn: Array,
        text_smn: Array,
        rho: float,
        multilabel: bool,
        text_pull: float = 0.0,
    ) -> None:
        self.multilabel = multilabel
        weight = rho + text_pull
        self._centre = np.eye(image_smn.shape[1])
        if text_pull:
            mean_text = text_smn.mean(axis=0) / image_smn.sum(axis=1).mean()
            self._centre = (rho * self._centre + text_pull * mean_text) / weight
        self.start = image_smn @ self._centre

        u, s, vt = np.linalg.svd(image_smn, full_matrices=False)
        rank = np.count_nonzero(s > RANK_TOLERANCE * s[0])
        self.gains = s[:rank] / np.sqrt(s[:rank] ** 2 + weight)
        self.basis = u[:, :rank] * self.gains
        self.target = self.basis.T @ (text_smn - self.start)
        self._to_operator = vt[:rank].T * (self.gains / s[:rank])
        self._constant = ((text_smn - self.start) ** 2).sum() - (self.target**2).sum()

    def objective(self, solution: Array) -> float:
        """|TH - A|² + w |H - C|² at the solution X."""
        return float(((solution - self.target) ** 2).sum() + self._constant)

    def operator(self, solution: Array) -> Array:
        """The operator H of the solution X."""
        if not self.multilabel:
            # Small singular values would magnify a solver's rounding error in H1 = 1.
            solution = solution - solution.mean(axis=1, keepdims=True)
        return self._centre + self._to_operator @ solution
