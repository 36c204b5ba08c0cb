import numpy as np
import pytest
from scipy import stats

from semalign.core.ranking import Hits, average_precision
from semalign.lab.evaluation.jackknife import removal_effects
from semalign.lab.evaluation.metrics import comparison_rows, result_rows
from semalign.lab.evaluation.protocol import Protocol, TaskVectors
from semalign.lab.evaluation.scoring import Truth, score
from semalign.lab.evaluation.statistics import (
    corrected_t_test,
    holm,
    interval,
    randomisation_tests,
    resampled_means,
)
from semalign.lab.methods.tasks import Task

TASK = Task.TEXT_TO_IMAGE


def scored(queries, gallery, labels, groups=None):
    rows = np.arange(len(labels))
    truth = Truth(labels, rows if groups is None else groups)
    return score({TASK: TaskVectors(rows, rows, queries, gallery)}, truth, Protocol())


def test_intervals_match_scipy():
    values = np.random.default_rng(0).beta(1, 3, size=200)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=1).confidence_interval
    assert interval(resampled_means(values, seed=0)) == pytest.approx(list(expected), abs=0.004)


def test_p_values_match_the_exact_permutation_test():
    values = np.random.default_rng(0).normal([0, 0.8, 0.1], size=(12, 3))
    for (a, b), found in randomisation_tests(values, seed=0).items():
        exact = stats.permutation_test(
            [values[:, a] - values[:, b]], np.mean, permutation_type="samples"
        )
        assert found == pytest.approx(exact.pvalue, abs=0.015)


def test_identical_methods_do_not_differ():
    assert randomisation_tests(np.ones((5, 2)), seed=0) == {(0, 1): 1}


@pytest.mark.parametrize("levels", [1, 4, 10**6])
def test_leaving_an_item_out_in_closed_form_equals_ranking_again(levels):
    rng = np.random.default_rng(0)
    scores, relevant = rng.integers(levels, size=(9, 14)) / 1, rng.random((9, 14)) < 0.3
    relevant[0], relevant[1], exempt = False, np.arange(14) == 3, np.eye(9, 14, dtype=bool)
    whole = average_precision(scores, relevant)
    changes = [
        average_precision(np.delete(scores, item, 1), np.delete(relevant, item, 1)) - whole
        for item in range(14)
    ]
    expected = np.nansum(np.where(exempt.T, 0, changes), axis=1)
    found = removal_effects(Hits(scores, relevant), scores, relevant, exempt)
    assert found == pytest.approx(expected)


def test_five_copies_of_each_picture_add_no_evidence():
    rng, rows = np.random.default_rng(0), np.arange(60)
    labels = np.eye(3, dtype=bool)[rows % 3]
    queries, gallery = labels + rng.normal(size=(2, 60, 3))
    errors = [
        stats.sem(scored(queries[r], gallery[r], labels[r], r)[TASK].pseudo_values)
        for r in (rows, np.tile(rows, 5))
    ]
    assert errors[1] == pytest.approx(errors[0], rel=0.15)


def test_lots_and_a_sample_of_a_large_gallery_give_the_error_of_the_whole(monkeypatch):
    rng, rows = np.random.default_rng(0), np.arange(3000)
    labels = np.eye(3, dtype=bool)[rows % 3]
    images = labels + rng.normal(size=labels.shape)
    embeddings = {TASK: TaskVectors(rows[:30], rows[30:], labels[:30] / 1, images[30:])}
    errors = []
    for units, searched in ((3000, 3000), (500, 1000)):
        monkeypatch.setattr("semalign.lab.evaluation.jackknife.MAX_BLOCKS", units)
        monkeypatch.setattr("semalign.lab.evaluation.jackknife.MAX_GALLERY_SAMPLE", searched)
        found = score(embeddings, Truth(labels, rows), Protocol())[TASK].pseudo_values
        assert len(found) == units
        errors.append(stats.sem(found))
    assert errors[1] == pytest.approx(errors[0], rel=0.15)


def test_equal_methods_seldom_differ_and_intervals_cover_the_truth():
    """Texts are clean and images noisy, so most of the variation comes from the gallery."""
    rng, results, pairs = np.random.default_rng(0), [], []
    for trial in range(200):
        labels = np.eye(4, dtype=bool)[rng.integers(4, size=100)]
        texts, images = (labels + rng.normal(0, noise, (2, 100, 4)) for noise in (0.1, 0.8))
        methods = {name: scored(texts[n], images[n], labels) for n, name in enumerate("ab")}
        results += result_rows(methods, trial)
        pairs += comparison_rows(methods, trial)
    truth = np.mean([row["map"] for row in results])
    assert np.mean([row["p_value"] < 0.05 for row in pairs]) <= 0.1
    assert 0.9 <= np.mean([row["map_low"] <= truth <= row["map_high"] for row in results]) < 0.99
    assert np.mean([row["difference_low"] <= 0 <= row["difference_high"] for row in pairs]) >= 0.9


def test_the_test_over_splits_is_a_t_test_made_more_cautious():
    differences = np.array([0.01, 0.03, 0.02, -0.005, 0.015])
    plain = stats.ttest_1samp(differences, 0)
    assert corrected_t_test(differences, 0) == pytest.approx(plain.pvalue)
    assert corrected_t_test(differences, 0.6) == pytest.approx(
        2 * stats.t.sf(plain.statistic / 2, 4)
    )


def test_holm():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9])) == pytest.approx(
        [0.04, 0.09, 0.09, 0.025, 0.9]
    )
