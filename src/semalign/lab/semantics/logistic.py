"""Logistic regression, the classifier of both papers."""

import warnings
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from semalign.core.arrays import Array, Matrix, is_sparse, sample_rows, squared_norms
from semalign.core.estimator import Positive
from semalign.core.features import Features
from semalign.core.labels import folds
from semalign.core.progress import progress
from semalign.lab.semantics.classifier import Classifier

MAX_ROWS_FOR_C = 3000
C_GRID = [(10**0.5) ** step for step in range(-1, 8)]
"""From 0.3 to 3,000."""
UNSEEN_LOGIT = -12.0


class LogisticClassifier(Classifier):
    """Multinomial logistic regression, or one-vs-rest where items have several labels.

    `c` is the inverse L2 penalty, on features of unit total variance; None cross-validates it.
    """

    c: Positive | None = None
    folds: Annotated[int, Field(ge=2)] = 5

    def tuned_values(self) -> dict[str, Any]:
        """The inverse penalty, unless it was given."""
        return {"c": float(f"{self.c_:.4g}")} if self.c is None else {}

    def _fit(self, features: Features, labels: Array, groups: Array, hints: Array) -> Array:
        points = features.euclidean()
        centre = np.zeros(points.shape[1])
        if not is_sparse(points):  # Centring would make sparse rows dense.
            centre = points.mean(axis=0)
            points = points - centre
        scale = float(np.sqrt(squared_norms(points).mean())) or 1.0
        points = points / scale
        # On small problems, waking BLAS's threads costs more than they save.
        with threadpool_limits(1 if len(labels) <= MAX_ROWS_FOR_C else None):
            self.c_, logits = self._cross_validate(points, labels, groups)
            weights, intercept = _Regression(points, labels, self.multilabel_).solve(self.c_)
        self.weights_ = weights / scale
        self.intercept_ = intercept - centre @ self.weights_
        return logits

    def _logits(self, features: Features) -> Array:
        return features.euclidean() @ self.weights_ + self.intercept_

    def _cross_validate(self, points: Matrix, labels: Array, groups: Array) -> tuple[float, Array]:
        c = self.c
        if c is None:
            rows = sample_rows(len(labels), MAX_ROWS_FOR_C, self.seed)
            c, logits = self._choose_c(points[rows], labels[rows], groups[rows])
            if len(rows) == len(labels):
                return c, logits
        logits = np.empty(labels.shape)
        splits = folds(labels, groups, self.folds, self.seed)
        for fit, held in progress(splits, "folds", self.folds):
            model = _Regression(points[fit], labels[fit], self.multilabel_)
            logits[held] = model.predict(points[held], c)
        return c, logits

    def _choose_c(self, points: Matrix, labels: Array, groups: Array) -> tuple[float, Array]:
        """C and its out-of-fold logits. C rises, from warm starts, until the loss stops falling."""
        models = [
            (_Regression(points[fit], labels[fit], self.multilabel_), held)
            for fit, held in folds(labels, groups, self.folds, self.seed)
        ]
        best_loss = np.inf
        best = 1.0, np.zeros(labels.shape)
        for c in C_GRID:
            logits = np.empty(labels.shape)
            for model, held in models:
                logits[held] = model.predict(points[held], c)
            loss = self._log_loss(logits, labels)
            if loss > best_loss - 1e-3:
                break
            best_loss = loss
            best = c, logits
        return best


class _Regression:
    """scikit-learn's solver on one training set, with a column for every class, seen or not."""

    def __init__(self, points: Matrix, labels: Array, multilabel: bool) -> None:
        self.points = points
        self.labels = labels
        self.multilabel = multilabel
        self.models: dict[int, Any] = {}

    def predict(self, points: Matrix, c: float) -> Array:
        weights, intercept = self.solve(c)
        return points @ weights + intercept

    def solve(self, c: float) -> tuple[Array, Array]:
        seen = self.labels.any(axis=0)
        weights = np.zeros((self.points.shape[1], self.labels.shape[1]))
        intercept = np.where(seen, -UNSEEN_LOGIT, UNSEEN_LOGIT)
        varied = np.flatnonzero(seen & ~self.labels.all(axis=0))
        if self.multilabel:
            for label in varied.tolist():
                model = self._fitted(label, self.labels[:, label], c)
                weights[:, label], intercept[label] = model.coef_[0], model.intercept_[0]
        elif len(varied) > 1:
            model = self._fitted(0, self.labels.argmax(axis=1), c)
            # With two classes scikit-learn returns one row: the second class against the first.
            columns = varied[-len(model.coef_) :]
            intercept[varied] = 0
            weights[:, columns], intercept[columns] = model.coef_.T, model.intercept_
        return weights, intercept

    def _fitted(self, key: int, targets: Array, c: float) -> Any:
        from sklearn.linear_model import LogisticRegression

        if key not in self.models:
            self.models[key] = LogisticRegression(solver="newton-cg", warm_start=True)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            return self.models[key].set_params(C=c).fit(self.points, targets)
