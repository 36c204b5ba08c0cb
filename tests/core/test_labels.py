import numpy as np
import pandas as pd
import pytest

from semalign.core.labels import draw, folds, indicator

LABELS = np.eye(3, dtype=bool)[np.repeat([0, 1, 2], [40, 20, 10])]


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA, ""])
@pytest.mark.parametrize("vector", [list, pd.Series, pd.Categorical])
def test_a_vector_becomes_columns_of_sorted_classes(vector, missing):
    matrix, classes = indicator(vector(["dog", missing, "cat", missing, "dog"]))
    assert classes.tolist() == ["cat", "dog"]
    assert matrix.tolist() == [[0, 1], [0, 0], [1, 0], [0, 0], [0, 1]]


def test_draws_are_stratified_and_nested():
    small, large = (draw(LABELS, np.arange(70), share, seed=1) for share in (0.1, 0.3))
    assert LABELS[large].sum(axis=0).tolist() == [12, 6, 3]
    assert large[small].all()


@pytest.mark.parametrize("seed", range(3))
def test_folds_cover_every_row_once_and_keep_groups_whole(seed):
    groups = np.arange(70) // 2
    splits = list(folds(LABELS, groups, 5, seed))
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(70))
    for fit, held in splits:
        assert not set(groups[fit]) & set(groups[held])
        assert LABELS[held].sum(axis=0).tolist() == [8, 4, 2]
