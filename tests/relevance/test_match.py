"""Words that are drawn from a known logistic model, whose chances are the oracle."""

import numpy as np
import pytest

from semalign.core.arrays import sigmoid
from semalign.relevance.lines import Cloud
from semalign.relevance.match import Lesson, Match, all_of, share_of

RANDOM = np.random.default_rng(0)
VECTORS = (RANDOM.normal(size=(4000, 16)) + 1).astype(np.float32)
CLOUD = Cloud(VECTORS)


def lesson_of(rows, holds, excess=1):
    holders, others = (CLOUD.normalised(VECTORS[rows][side]) for side in (holds, ~holds))
    return Lesson(holders, np.ones(len(holders)), others, np.ones(len(others)), excess)


@pytest.mark.parametrize(("sharpness", "expected"), [(0.2, False), (10, True)])
def test_words_that_follow_from_the_pictures_earn_more_trust(sharpness, expected):
    chances = sigmoid(sharpness * (VECTORS[:300, :8] - 2.3) - 2)
    holds = (np.random.default_rng(1).random(chances.shape) < chances).astype(np.float32)
    assert Match().fit(VECTORS[:300], holds).finds_captions_complete() == expected
    assert not Match().fit(VECTORS[:20], holds[:20]).finds_captions_complete()


def test_captions_that_say_nothing_of_the_pictures_earn_less_trust_than_at_first():
    holds = (np.random.default_rng(1).random((1000, 32)) < sigmoid(Match.intercept)).astype("f")
    many, few = (Match().fit(VECTORS[:count], holds[:count]) for count in (1000, 20))
    assert many.variance_ < few.variance_


def test_without_a_joint_encoder_the_captions_keep_the_whole_variance():
    weights = np.random.default_rng(2).normal(0, 8**0.5, (16, 200))
    chances = sigmoid(CLOUD.normalised(VECTORS[:1000]) @ weights + Match.intercept)
    holds = (np.random.default_rng(1).random(chances.shape) < chances).astype(np.float32)
    joint = Match().read_common_words(lambda texts: VECTORS[: len(texts)])
    assert [match.fit(VECTORS[:1000], holds).variance_ for match in (Match(), joint)] == [8, 4]


def test_more_captions_bring_the_chances_nearer_the_truth():
    match = Match().fit(VECTORS[:0], np.zeros(0))
    prior = match.prior(np.eye(16)[0], CLOUD)
    truth = sigmoid(VECTORS[:, 0] + VECTORS[:, 1] - 4)
    holds, errors = np.random.default_rng(1).random(len(truth)) < truth, []
    for rows in (slice(20), slice(200), slice(4000)):
        line = match.corrected(prior, 1, lesson_of(rows, holds[rows]), CLOUD)
        errors.append(abs(sigmoid(line.at(VECTORS))[:, 0] - truth).mean())
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.025


@pytest.mark.parametrize(("column", "expected"), [(0, 1), (1, 0)])
def test_a_prior_is_believed_if_it_favours_the_holders(column, expected):
    match, rows = Match(), slice(200)
    lesson = lesson_of(rows, VECTORS[rows, column] > 2.2)
    credence = match.credence(match.prior(np.eye(16)[0], CLOUD), [lesson], CLOUD)
    assert credence == pytest.approx(expected, abs=0.01)


def test_words_together_lie_between_their_product_and_the_least():
    odds = 4 * np.random.default_rng(1).normal(size=(100, 3))
    chances, together = sigmoid(odds), sigmoid(all_of(odds))
    assert (chances.prod(axis=1) < together).all()
    assert (together < chances.min(axis=1)).all()
    assert all_of(odds[:, :1]) == pytest.approx(odds[:, 0])
    assert sigmoid(share_of(odds, 0.25)) == pytest.approx(chances / 4)


@pytest.mark.parametrize(("fitting", "side"), [(40, -1), (2000, 1)])
def test_an_average_picture_is_less_likely_where_a_few_stand_far_out(fitting, side):
    vectors = VECTORS.copy()
    vectors[:fitting, 0] += 10
    cloud = Cloud(vectors)
    odds = Match().prior(np.eye(16)[0], cloud).at(cloud.centre).item()
    assert side * (odds - Match.intercept) > 1
