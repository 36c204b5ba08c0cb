"""What the classes' names say about an item, under a joint encoder."""

from typing import Self

import numpy as np

from semalign.core.arrays import Array, sigmoid, softmax
from semalign.core.estimator import Estimator

BLEND_PENALTY = 0.5
"""Pulls toward the classifier alone, and keeps the weights finite when the classes separate."""


class NamePrior(Estimator):
    """Blends a classifier's logits with the standardised cosines between item and names.

    The two weights and an offset maximise the likelihood of out-of-fold logits, so names that
    mean nothing get no weight.
    """

    def fit(
        self, points: Array, names: Array, logits: Array, labels: Array, multilabel: bool
    ) -> Self:
        """Fit the blend by L-BFGS, from the items' embeddings and out-of-fold logits."""
        from scipy.optimize import minimize

        cosines = points @ names.T
        spread = float(cosines.std(axis=0).mean()) or 1.0
        self.names_ = names.T / spread
        self.means_ = cosines.mean(axis=0) / spread
        terms = self._terms(points, logits)
        alone = np.array([1.0, 0, 0])  # The classifier's logits, and nothing else.

        def loss(weights: Array) -> tuple[float, Array]:
            blended = terms @ weights
            change = weights - alone
            totals = np.logaddexp(0, blended) if multilabel else np.logaddexp.reduce(blended, 1)
            errors = (sigmoid if multilabel else softmax)(blended) - labels
            value = totals.sum() - blended[labels].sum() + BLEND_PENALTY * change @ change
            return value, np.tensordot(errors, terms) + 2 * BLEND_PENALTY * change

        self.weights_ = minimize(loss, alone, jac=True, method="L-BFGS-B").x
        return self

    def transform(self, points: Array, logits: Array) -> Array:
        """The blended logits."""
        return self._terms(points, logits) @ self.weights_

    def _terms(self, points: Array, logits: Array) -> Array:
        return np.stack([logits, points @ self.names_ - self.means_, np.ones(logits.shape)], -1)
