"""Kernel ridge regression on class indicators, calibrated into probabilities."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from semalign.core.arrays import (
    Array,
    Matrix,
    blocks,
    sample_rows,
    squared_distances,
    squared_norms,
)
from semalign.core.estimator import Count, Share
from semalign.core.features import Features
from semalign.core.progress import progress
from semalign.lab.semantics.classifier import Classifier

RELATIVE_GAMMAS = (0.25, 0.5, 1.0, 2.0, 4.0)
"""Candidates for gamma, times the mean distance."""
RIDGES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)


class _Fit(NamedTuple):
    gamma: float
    ridge: float
    dual: Array
    scores: Array
    """Each row's, with its group left out."""


class KernelClassifier(Classifier):
    """Kernel ridge regression with the kernel exp(-gamma × distance).

    The distance is χ² between histograms, and squared Euclidean otherwise. Leave-one-out scores
    have a closed form. Their log loss chooses gamma, the ridge and the softmax temperature, and
    they are the out-of-fold SMNs. Duplicates are left out together.

    Past `exact_limit` rows, a Nyström approximation of rank `landmarks` keeps time and memory
    linear. It measures histograms by Hellinger distance, which BLAS can compute.
    """

    exact_limit: Count = 3000
    landmarks: Count = 1500
    soft_targets: Share = 0.0

    def tuned_values(self) -> dict[str, Any]:
        """The kernel's gamma and the ridge."""
        return {"gamma": float(f"{self.gamma_:.4g}"), "ridge": self.ridge_}

    def _fit(self, features: Features, labels: Array, groups: Array, hints: Array) -> Array:
        exact = len(labels) <= self.exact_limit
        self.chi_squared_ = exact and features.kind == "histogram"
        points = self._points(features)
        targets = (1 - self.soft_targets) * labels + self.soft_targets * hints - self.prior_
        if exact:
            self.support_ = points
            fits = _fits_over_gammas(self._distances(points), targets, groups)
        else:
            self.support_ = points[sample_rows(len(labels), self.landmarks, self.seed)]
            fits = self._low_rank_fits(points, labels, targets, groups)
        self.gamma_, self.ridge_, self.dual_, scores = self._best(fits, labels)
        self.slope_, self.offset_ = self._calibrate(scores, labels)
        return scores * self.slope_ + self.offset_

    def _logits(self, features: Features) -> Array:
        kernel = np.exp(-self.gamma_ * self._distances(self._points(features)))
        return kernel @ self.dual_ * self.slope_ + self.offset_

    def _points(self, features: Features) -> Matrix:
        points = features.euclidean()
        return points.astype(float) ** 2 if self.chi_squared_ else points

    def _distances(self, points: Matrix) -> Array:
        if self.chi_squared_:
            from sklearn.metrics.pairwise import additive_chi2_kernel

            return -additive_chi2_kernel(points, self.support_)
        return squared_distances(points.astype(float), self.support_.astype(float))

    def _low_rank_fits(
        self, points: Matrix, labels: Array, targets: Array, groups: Array
    ) -> Iterator[_Fit]:
        """Choose gamma by exact fits on a sample, then try every ridge on all rows."""
        rows = sample_rows(len(labels), self.landmarks, self.seed)
        distances = self._distances(self.support_)
        pilots = _fits_over_gammas(distances, targets[rows], groups[rows])
        gamma = self._best(pilots, labels[rows]).gamma
        _, whitening = _whitening(np.exp(-gamma * distances))
        mapped = np.empty((len(labels), whitening.shape[1]))
        for block in progress(list(blocks(len(labels), 2048)), "kernel map"):
            mapped[block] = np.exp(-gamma * self._distances(points[block])) @ whitening
        _, rotation = np.linalg.eigh(mapped.T @ mapped)
        for block in blocks(len(labels), 2048):  # In place, since it can take gigabytes.
            mapped[block] = mapped[block] @ rotation
        return _fits_over_ridges(gamma, mapped, whitening @ rotation, targets, groups)

    def _best(self, fits: Iterator[_Fit], labels: Array) -> _Fit:
        rows = sample_rows(len(labels), 5000, self.seed)

        def loss(fit: _Fit) -> float:
            slope, offset = self._calibrate(fit.scores[rows], labels[rows])
            return self._log_loss(fit.scores[rows] * slope + offset, labels[rows])

        return min(fits, key=loss)

    def _calibrate(self, scores: Array, labels: Array) -> tuple[float, Array]:
        """One temperature and an offset per class, by maximum likelihood."""
        from scipy.optimize import minimize

        def loss(parameters: Array) -> tuple[float, Array]:
            logits = scores * parameters[0] + parameters[1:]
            errors = (self._probabilities(logits) - labels) / len(labels)
            gradient = np.append((errors * scores).sum(), errors.sum(axis=0))
            return self._log_loss(logits, labels), gradient

        odds = self.prior_ / (1 - self.prior_) if self.multilabel_ else self.prior_
        start = np.append(5.0, np.log(np.maximum(odds, 1e-6)))
        bounds = [(0, 100)] + [(offset - 5, offset + 5) for offset in start[1:]]
        parameters = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return float(parameters[0]), parameters[1:]


def _fits_over_gammas(distances: Array, targets: Array, groups: Array) -> Iterator[_Fit]:
    for relative_gamma in progress(RELATIVE_GAMMAS, "kernels"):
        gamma = relative_gamma / (float(distances.mean()) or 1.0)
        eigenvalues, whitening = _whitening(np.exp(-gamma * distances))
        yield from _fits_over_ridges(gamma, whitening * eigenvalues, whitening, targets, groups)


def _whitening(kernel: Array) -> tuple[Array, Array]:
    """Eigenvalues, and the map from kernel rows to points whose inner product is the kernel."""
    eigenvalues, vectors = np.linalg.eigh(kernel)
    kept = eigenvalues > 1e-8 * eigenvalues[-1]
    return eigenvalues[kept], vectors[:, kept] / np.sqrt(eigenvalues[kept])


def _fits_over_ridges(
    gamma: float, points: Array, whitening: Array, targets: Array, groups: Array
) -> Iterator[_Fit]:
    """Ridge regression on `points`, the kernel's rows times `whitening`, in orthogonal columns.

    With the hat matrix H, the left-out residual of rows g is (I - H[g, g])⁻¹ (Y - HY)[g].
    """
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    projected = points.T @ targets
    scatter = squared_norms(points.T)
    for ridge in RIDGES:
        inverse = 1 / (scatter + ridge)
        weights = inverse[:, None] * projected
        errors = targets - points @ weights
        residuals = errors / (1 - np.einsum("ij,ij,j->i", points, points, inverse))[:, None]
        for rows in (rows for rows in members if len(rows) > 1):
            hat = points[rows] * inverse @ points[rows].T
            residuals[rows] = np.linalg.solve(np.eye(len(rows)) - hat, errors[rows])
        yield _Fit(gamma, ridge, whitening @ weights, targets - residuals)
