from itertools import product

import numpy as np
import pytest

from semalign.relevance.stopping import likely_count


@pytest.mark.parametrize("seed", range(10))
def test_no_subset_has_a_better_ratio_of_expectations(seed):
    chances = np.random.default_rng(seed).random(9) ** 2
    subsets = np.array(list(product([0, 1], repeat=9)))
    best = subsets[np.argmax(2 * subsets @ chances / (subsets.sum(axis=1) + chances.sum()))]
    assert set(np.argsort(-chances)[: likely_count(chances)]) == set(np.flatnonzero(best))


@pytest.mark.parametrize("seed", range(10))
def test_it_is_near_the_best_expected_f1_over_all_worlds(seed):
    chances = np.sort(np.random.default_rng(seed).random(12) ** 2)[::-1]
    worlds = np.array(list(product([0, 1], repeat=12)))
    likelihoods = np.where(worlds, chances, 1 - chances).prod(axis=1)
    f1 = 2 * worlds.cumsum(axis=1) / (np.arange(1, 13) + worlds.sum(axis=1, keepdims=True))
    expected = likelihoods @ f1
    assert expected[likely_count(chances) - 1] > expected.max() - 0.01


def test_a_count_is_as_good_as_repeating():
    chances, counts = np.array([0.02, 0.9, 0.3, 0.5]), np.array([400, 2, 10, 3])
    assert likely_count(chances, counts) == likely_count(chances.repeat(counts)) == 15


@pytest.mark.parametrize("chances", [[], [0.0], [0.03] * 500])
def test_nothing_likely_is_no_match(chances):
    assert likely_count(np.array(chances)) == 0


@pytest.mark.parametrize(("absence", "expected"), [(0, 3), (0.3, 3), (0.6, 0)])
def test_nothing_is_the_best_answer_if_the_thing_is_probably_absent(absence, expected):
    assert likely_count((1 - absence) * np.array([0.6, 0.5, 0.5]), absence=absence) == expected
