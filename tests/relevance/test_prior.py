"""The prior's scores and its fitted networks, on made-up vectors."""

import numpy as np
import pytest

from semalign.core.arrays import unit_rows
from semalign.core.parts import Parts
from semalign.relevance.numbers import fitted
from semalign.relevance.pictures import Background, Pictures
from semalign.relevance.prior import Prior

RANDOM = np.random.default_rng(0)
VOCABULARY = unit_rows(RANDOM.normal(size=(50, 64)))
WORDS = VOCABULARY[0]


def noise(count):
    return unit_rows(RANDOM.normal(size=(count, 64))).astype(np.float32)


def pictures_of(parts, vectors=None):
    parts = Parts.joined(parts)
    vectors = noise(len(parts.counts)) if vectors is None else vectors
    rivals = (VOCABULARY - VOCABULARY.mean(axis=0)).T
    return Pictures(vectors, parts, (vectors @ rivals).max(1), (parts.vectors() @ rivals).max(1))


def prior_of(pictures):
    return Prior(WORDS, Background(pictures.vectors, VOCABULARY), pictures)


def test_the_best_part_is_the_one_that_a_loop_finds():
    counts = [3, 0, 1, 400, 0, 16]
    parts = [Parts.of(noise(n), RANDOM.random((n, 4))) if n else Parts.none() for n in counts]
    pictures = pictures_of(parts)
    prior = prior_of(pictures)
    scores = prior.scores(pictures)
    for own, fits, box in zip(parts, scores.fits, scores.boxes, strict=True):
        if own.counts[0]:
            products = own.vectors() @ prior.direction
            assert fits[2] == pytest.approx(products.max(), abs=1e-4)
            assert box.tolist() == own.boxes[products.argmax()].tolist()
        else:
            assert fits[2:].tolist() == fits[:2].tolist()
            assert np.isnan(box).all()


def test_a_video_is_found_by_its_best_moment_and_gains_nothing_by_its_length():
    shot = unit_rows(WORDS + noise(1)).astype(np.float32)
    short = Parts.of(np.vstack([noise(1), shot]), times=[0, 3])
    long = Parts.of(np.vstack([noise(70), shot, noise(29)]), times=np.arange(100))
    unrelated = Parts.of(noise(500), times=np.arange(500))
    pictures = pictures_of([short, long, unrelated, Parts.none(40)])
    prior = prior_of(pictures)
    scores = prior.scores(pictures)
    assert scores.times[:2].tolist() == [3, 70]
    assert np.isnan(scores.boxes[:3]).all()
    log_odds = prior.log_odds(scores)
    assert log_odds[0] > log_odds[1] > log_odds[2:].max()


@pytest.mark.parametrize(("name", "rising"), [("shows", 4), ("alike", 2)])
def test_a_better_score_never_lowers_the_odds(name, rising):
    network = getattr(fitted(), name)
    features = RANDOM.normal(0, 10, (1000, len(network.linear)))
    for column in range(rising):
        assert (network(features + np.eye(len(network.linear))[column]) > network(features)).all()
