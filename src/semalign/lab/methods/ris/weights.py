"""Functions from an SMN to the weights of the class operators (section 4.7)."""

import warnings
from typing import Literal, Self

import numpy as np

from semalign.core.arrays import Array, blocks, sample_rows, sigmoid, squared_distances
from semalign.core.estimator import Estimator, Seed
from semalign.core.features import Features
from semalign.lab.semantics.logistic import LogisticClassifier

WeightsName = Literal["smn", "logistic", "svm", "gp"]


class Weights(Estimator):
    """Scores each class's relevance to an SMN. The caller normalises the scores."""

    seed: Seed = 0

    def fit(self, smn: Array, labels: Array) -> Self:
        """Learn from (n, L) SMNs and their (n, L) label indicators."""
        return self

    def transform(self, smn: Array) -> Array:
        """(n, L): each class's score."""
        raise NotImplementedError


class SmnWeights(Weights):
    """The identity function: a class's weight is its probability in the SMN."""

    def transform(self, smn: Array) -> Array:
        """The SMNs themselves."""
        return smn


class LogisticWeights(Weights):
    """Multinomial logistic regression on the SMN (equation 14), the paper's best choice."""

    def fit(self, smn: Array, labels: Array) -> Self:
        """Fit the regression, with its penalty chosen by cross-validation."""
        features = Features.of(smn, kind="signed")
        self.classifier_ = LogisticClassifier(seed=self.seed).fit(features, labels)
        return self

    def transform(self, smn: Array) -> Array:
        """The classes' posterior probabilities."""
        return self.classifier_.transform(Features.of(smn, kind="signed"))


class SvmWeights(Weights):
    """A linear SVM per class (equation 15), whose margins go through Platt's sigmoid."""

    def fit(self, smn: Array, labels: Array) -> Self:
        """Fit on at most 5,000 rows, and fold each sigmoid into its SVM's hyperplane."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.svm import SVC

        rows = sample_rows(len(smn), 5000, self.seed)
        smn, labels = smn[rows], labels[rows]
        self.slopes_ = np.zeros((smn.shape[1], labels.shape[1]))
        self.offsets_ = np.where(labels.any(axis=0), 12.0, -12.0)
        for label in np.flatnonzero(labels.any(axis=0) & ~labels.all(axis=0)):
            svm = SVC(kernel="linear", class_weight="balanced").fit(smn, labels[:, label])
            platt = LogisticRegression().fit(svm.decision_function(smn)[:, None], labels[:, label])
            self.slopes_[:, label] = platt.coef_.item() * svm.coef_[0]
            self.offsets_[label] = (platt.coef_ * svm.intercept_ + platt.intercept_).item()
        return self

    def transform(self, smn: Array) -> Array:
        """Each class's calibrated probability against the rest."""
        return sigmoid(smn @ self.slopes_ + self.offsets_)


class GaussianProcessWeights(Weights):
    """Regression on class indicators: affine mean, squared-exponential covariance (equation 16).

    The marginal likelihood of 300 rows sets the covariance; inference is exact on up to 3,000.
    """

    def fit(self, smn: Array, labels: Array) -> Self:
        """Fit the affine mean, then a Gaussian process on its residuals."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.gaussian_process import GaussianProcessRegressor
        from sklearn.gaussian_process.kernels import RBF, WhiteKernel
        from sklearn.linear_model import Ridge

        mean = Ridge(alpha=1e-3).fit(smn, labels.astype(float))
        self.slopes_ = mean.coef_.T
        self.offsets_ = mean.intercept_
        residuals = labels - mean.predict(smn)
        pilot = sample_rows(len(smn), 300, self.seed)
        rows = sample_rows(len(smn), 3000, self.seed)
        process = GaussianProcessRegressor(0.01 * RBF(0.5, (0.05, 10)) + WhiteKernel(0.05))
        with warnings.catch_warnings():
            # A variance at its lower bound only says that the affine mean explains everything.
            warnings.simplefilter("ignore", ConvergenceWarning)
            kernel = process.fit(smn[pilot], residuals[pilot]).kernel_
        process = GaussianProcessRegressor(kernel, optimizer=None).fit(smn[rows], residuals[rows])
        self.support_ = smn[rows]
        self.length_ = float(kernel.k1.k2.length_scale)
        self.dual_ = kernel.k1.k1.constant_value * process.alpha_
        return self

    def transform(self, smn: Array) -> Array:
        """The posterior mean of each class's indicator."""
        scores = smn @ self.slopes_ + self.offsets_
        for block in blocks(len(smn), 2048):
            distances = squared_distances(smn[block], self.support_)
            scores[block] += np.exp(-distances / (2 * self.length_**2)) @ self.dual_
        return scores


WEIGHT_FUNCTIONS: dict[WeightsName, type[Weights]] = {
    "smn": SmnWeights,
    "logistic": LogisticWeights,
    "svm": SvmWeights,
    "gp": GaussianProcessWeights,
}
