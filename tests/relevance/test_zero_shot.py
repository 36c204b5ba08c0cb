import numpy as np
import pytest

from semalign.core.arrays import unit_rows
from semalign.relevance.zero_shot import NameClassifier

WIDTH = 64
NAMES, DECOYS = np.eye(WIDTH)[:4], np.eye(WIDTH)[8:12]


def pictures(kinds, seed=0, noise=0.01):
    """As a joint encoder gives them: a cosine of 0.1 with their name, and much that names miss."""
    axes, kinds = np.eye(WIDTH), np.asarray(kinds)
    random = np.random.default_rng(seed).normal(0, noise, (len(kinds), WIDTH))
    return unit_rows(0.1 * axes[kinds] + 0.3 * axes[20 + kinds] + 0.95 * axes[-1] + random)


def labels(kinds):
    return np.eye(4, dtype=bool)[kinds]


def guesses(classifier, vectors):
    return classifier.probabilities(vectors).argmax(axis=1).tolist()


@pytest.mark.parametrize("kinds", [[0, 1, 2, 3] * 10, [0] * 40, [0] * 38 + [1] * 2, [2]])
def test_names_alone_suffice_however_uneven_the_classes(kinds):
    vectors = pictures(kinds)
    classifier = NameClassifier(NAMES, vectors, DECOYS)
    assert guesses(classifier, vectors) == kinds
    assert classifier.strangeness(vectors).max() < 0.5


def test_labels_of_one_class_leave_the_other_names_at_work():
    kinds = [0, 1, 2, 3] * 10
    vectors = pictures(kinds)
    classifier = NameClassifier(NAMES, vectors, DECOYS)
    assert guesses(classifier.learn(pictures([0] * 20, 1), labels([0] * 20)), vectors) == kinds


@pytest.mark.parametrize("names", [NAMES[[1, 0, 2, 3]], np.eye(WIDTH)[12:16], 0 * NAMES])
def test_labels_overrule_names_that_mislead_or_say_nothing(names):
    kinds = [0, 1, 2, 3] * 10
    vectors = pictures(kinds)
    classifier = NameClassifier(names, vectors, DECOYS).learn(pictures(kinds, 1), labels(kinds))
    assert guesses(classifier, vectors) == kinds
    assert classifier.strangeness(vectors).max() < 0.5


def test_one_wrong_label_does_not_take_a_class_from_a_good_name():
    kinds = [0, 1, 2, 3] * 10
    vectors = pictures(kinds, noise=0.02)
    classifier = NameClassifier(NAMES, vectors, DECOYS).learn(vectors[1:2], labels([0]))
    right = np.equal(guesses(classifier, vectors), kinds)
    assert right[1::4].mean() > 0.5


def test_a_pet_is_told_from_its_kind_though_only_the_pet_has_labels():
    kinds = [0, 1, 2, 3] * 10
    rex = 0.15 * np.eye(WIDTH)[1]  # To the encoder, class 0 is a fine example of class 1.
    vectors = unit_rows(pictures(kinds) + np.equal(kinds, 0)[:, None] * rex)
    classifier = NameClassifier(np.eye(WIDTH)[[12, 1, 2, 3]], vectors, DECOYS)
    assert guesses(classifier.learn(vectors[:12:4], labels([0] * 3)), vectors) == kinds


@pytest.mark.parametrize("kinds", [[0, 1, 2, 3, 5] * 10, [5] * 20, [0] * 2 + [5, 6] * 50])
def test_pictures_of_no_class_are_strange(kinds):
    vectors = pictures(kinds)
    strange = NameClassifier(NAMES, vectors, DECOYS).strangeness(vectors) > 0.5
    assert strange.tolist() == [kind > 3 for kind in kinds]


def test_pictures_that_fit_every_name_are_not_strange():
    vectors = pictures([0] * 20)
    kinds_of_apple = unit_rows(NAMES[0] + 0.2 * np.eye(WIDTH)[12:14])
    assert NameClassifier(kinds_of_apple, vectors, DECOYS).strangeness(vectors).max() < 0.5


def test_a_refusal_counts_against_a_class():
    vectors = pictures([0, 1, 2, 3] * 10)
    classifier = NameClassifier(NAMES, vectors, DECOYS)
    assert guesses(classifier, vectors[:1]) == [0]
    assert guesses(classifier.learn(vectors[4::4], ~labels([0] * 9)), vectors[:1]) != [0]


def test_a_picture_leans_to_the_class_of_those_that_it_resembles():
    vectors = pictures([0, 1, 2, 3] * 10)
    misnamed = unit_rows(pictures([0], noise=0) + 0.12 * NAMES[1])
    assert (misnamed @ NAMES.T).argmax() == 1
    assert guesses(NameClassifier(NAMES, vectors, DECOYS), misnamed) == [0]
