"""The stopping rule, against brute force over every list and every outcome."""

from itertools import product

import numpy as np
import pytest

from semalign.relevance.stopping import match_threshold

SUBSETS = np.array(list(product([0, 1], repeat=9)))


def drawn(seed):
    return np.random.default_rng(seed).beta(0.6, 0.8, SUBSETS.shape[1])


@pytest.mark.parametrize("seed", range(20))
def test_no_other_set_of_items_has_a_better_f1(seed):
    probabilities = drawn(seed)
    f1 = 2 * (SUBSETS @ probabilities) / (SUBSETS.sum(axis=1) + probabilities.sum())
    assert (probabilities > match_threshold(probabilities)).tolist() == SUBSETS[
        f1.argmax()
    ].tolist()


@pytest.mark.parametrize("seed", range(20))
def test_the_exact_expected_f1_is_nearly_the_best(seed):
    probabilities = drawn(seed)
    chances = np.where(SUBSETS, probabilities, 1 - probabilities).prod(axis=1)
    sizes = SUBSETS.sum(axis=1)
    expected = 2 * (SUBSETS @ SUBSETS.T) / np.maximum(sizes[:, None] + sizes, 1) @ chances
    is_chosen = ((probabilities > match_threshold(probabilities)) == SUBSETS).all(axis=1)
    assert expected[is_chosen][0] > expected.max() - 0.01


def test_a_count_stands_for_so_many_items():
    probabilities = drawn(0)
    counts = np.arange(1, 10)
    repeated = match_threshold(probabilities.repeat(counts))
    assert match_threshold(probabilities, counts) == pytest.approx(repeated)


def test_with_no_items_the_threshold_is_zero():
    assert match_threshold(np.zeros(0)) == 0
