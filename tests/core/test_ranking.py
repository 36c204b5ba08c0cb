from itertools import permutations

import numpy as np
import pytest
import pytrec_eval

from semalign.core.errors import InputError
from semalign.core.ranking import Hits, ndcg, top_k
from semalign.evaluation import average_precision


def test_measures_without_ties_match_trec_eval():
    rng = np.random.default_rng(0)
    scores = rng.permuted(np.tile(np.arange(60.0), (25, 1)), axis=1)
    relevant = rng.random(scores.shape) < 0.2
    hits, gains = Hits(scores, relevant), relevant * rng.integers(1, 4, scores.shape)
    ours = {
        "map": hits.average_precision(),
        "Rprec": hits.precision(hits.totals),
        "P_10": hits.precision(10),
        "P_100": hits.precision(100),
        "success_5": hits.success(5),
        "recip_rank": hits.reciprocal_rank(),
        "ndcg_cut_10": ndcg(scores, gains, 10),
        "ndcg": ndcg(scores, gains, 1000),
        "map_cut_20": hits.average_precision(20),
    }

    def keyed(matrix):
        return {
            str(q): dict(zip(map(str, range(60)), row, strict=True))
            for q, row in enumerate(matrix.tolist())
        }

    theirs = pytrec_eval.RelevanceEvaluator(keyed(gains), set(ours))
    theirs = theirs.evaluate(keyed(scores))
    for name, values in ours.items():
        assert values == pytest.approx([theirs[str(q)][name] for q in range(25)]), name


@pytest.mark.parametrize("seed", range(8))
def test_measures_with_ties_are_the_mean_over_all_orders(seed):
    rng = np.random.default_rng(seed)
    scores, relevant = rng.integers(3, size=6).astype(float), rng.permutation(6) < 3
    orders = [order for order in permutations(range(6)) if all(np.diff(scores[list(order)]) <= 0)]
    ranked = relevant[np.array(orders)]
    gains = ranked * ranked.cumsum(axis=1) / np.arange(1, 7)
    hits = Hits(scores[None], relevant[None])
    assert hits.average_precision() == pytest.approx(gains.sum(axis=1).mean() / 3)
    assert hits.success(2) == pytest.approx(ranked[:, :2].any(axis=1).mean())
    first, discounts = ranked.argmax(axis=1) + 1, 1 / np.log2([2, 3, 4])
    assert hits.first_rank() == pytest.approx(first.mean())
    assert hits.reciprocal_rank() == pytest.approx((1 / first).mean())
    expected = (ranked[:, :3] @ discounts).mean() / discounts.sum()
    assert ndcg(scores[None], relevant[None], 3) == pytest.approx(expected)
    assert hits.precision(4) == pytest.approx(ranked[:, :4].mean())
    assert hits.average_precision(2, "capped") == pytest.approx(gains[:, :2].sum(axis=1).mean() / 2)


def test_one_relevant_item_among_three_ties():
    assert average_precision([[1, 1, 1]], [[0, 1, 0]]) == pytest.approx(11 / 18)


@pytest.mark.parametrize(("over", "count"), [("relevant", 4), ("capped", 3), ("retrieved", 2)])
def test_denominators_of_truncated_average_precision(over, count):
    hits = Hits(-np.arange(6.0)[None], np.array([[1, 0, 1, 0, 1, 1]], bool))
    assert hits.average_precision(3, over) == pytest.approx((1 + 2 / 3) / count)


def test_interpolated_precision_takes_the_ends_of_ties():
    hits = Hits(np.array([[3.0, 2, 2, 2, 1]]), np.array([[1, 1, 0, 0, 0]], bool))
    assert hits.interpolated_precision()[0] == pytest.approx([1] * 6 + [0.5] * 5)


def test_interpolated_precision_takes_the_best_later_precision():
    hits = Hits(-np.arange(5.0)[None], np.array([[0, 1, 1, 0, 1]], bool))
    assert hits.interpolated_precision()[0] == pytest.approx([2 / 3] * 7 + [3 / 5] * 4)


def test_a_query_with_nothing_relevant_is_nan():
    found = average_precision([[2, 1], [2, 1]], [[0, 0], [0, 1]])
    np.testing.assert_array_equal(found, [np.nan, 0.5])


@pytest.mark.parametrize("scores", [[[1, np.nan]], [[1, 2, 3]], [1, 2]])
def test_bad_scores_are_refused(scores):
    with pytest.raises(InputError, match="scores"):
        average_precision(scores, [[1, 0]])


@pytest.mark.parametrize(("count", "k"), [(3, 10), (500, 10), (50_000, 3)])
def test_top_k_matches_a_stable_sort(count, k):
    scores = np.random.default_rng(0).integers(count, size=count) / 1
    assert top_k(scores, k).tolist() == sorted(range(count), key=lambda row: -scores[row])[:k]
