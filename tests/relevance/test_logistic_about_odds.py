"""The oracle is SciPy's minimum of the loss, written out."""

import numpy as np
import pytest
from scipy.optimize import minimize

from semalign.relevance.logistic import most_probable


@pytest.mark.parametrize(("rows", "width", "scale"), [(200, 8, 1), (12, 40, 1), (150, 20, 3)])
@pytest.mark.parametrize("level", [0, -4, -12])
def test_each_column_reaches_the_minimum(rows, width, scale, level):
    random = np.random.default_rng(0)
    design = (scale * random.normal(size=(rows, width))).astype(np.float32)
    targets = (design[:, :3] + 2 * random.normal(size=(rows, 3)) > 1) * [1, 1, 0.5]
    offsets, weights = level + random.normal(size=(rows, 3)), random.integers(0, 4, (rows, 3))

    def loss(w, column):
        odds = offsets[:, column] + design @ w
        return weights[:, column] @ (np.logaddexp(0, odds) - targets[:, column] * odds) + w @ w / 2

    for column, found in enumerate(most_probable(design, targets, offsets, weights).T):
        best = minimize(loss, np.zeros(width), column)
        assert loss(found, column) == pytest.approx(best.fun, rel=2e-3)


def test_rows_that_do_not_count_teach_nothing():
    ones = np.ones((5, 1), np.float32)
    assert not most_probable(ones, ones, -ones, 0 * ones).any()
