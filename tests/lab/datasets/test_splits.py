import numpy as np
import pytest

from semalign.core.errors import InputError
from semalign.lab.datasets.splits import Splitter

LABELS = np.eye(2, dtype=bool)[np.arange(100) % 2]
UNSPLIT, DISTINCT = np.full(100, ""), np.arange(100)
GIVEN = np.repeat(["train", "test", "database"], [60, 20, 20])


def test_unlabelled_items_train_unless_they_duplicate_a_test_item():
    labels, groups = LABELS & (DISTINCT < 40)[:, None], np.r_[:40, :40, 40:60]
    split = Splitter().split(labels, groups, UNSPLIT)
    assert labels[split.queries].sum(axis=0).tolist() == [6, 6]
    assert not set(groups[split.train]) & set(groups[split.queries])
    assert len(split.train) == 100 - 2 * 12


@pytest.mark.parametrize("given", [UNSPLIT, GIVEN])
def test_validation_comes_out_of_the_training_items(given):
    usual = Splitter().split(LABELS, DISTINCT, given)
    split = Splitter(evaluate_on="validation").split(LABELS, DISTINCT, given)
    assert sorted([*split.train, *split.queries]) == usual.train.tolist()


@pytest.mark.parametrize(
    ("gallery", "rows"),
    [("test", range(60, 80)), ("train", range(60)), ("database", range(80, 100))],
)
def test_the_source_split_is_followed(gallery, rows):
    split = Splitter(gallery=gallery).split(LABELS, DISTINCT, GIVEN)
    assert split.queries.tolist() == list(range(60, 80))
    assert split.gallery.tolist() == list(rows)


def test_without_evaluation_everything_trains():
    split = Splitter(evaluate_on="none").split(LABELS, DISTINCT, GIVEN)
    assert (len(split.train), len(split.queries)) == (100, 0)


def test_a_missing_database_is_named():
    with pytest.raises(InputError, match="database split has no labelled item"):
        Splitter(gallery="database").split(LABELS, DISTINCT, UNSPLIT)


def test_a_given_split_is_drawn_again_at_its_size():
    splits = [Splitter(redraw=True, seed=n).split(LABELS, DISTINCT, GIVEN) for n in (0, 1)]
    assert splits[0].queries.tolist() != splits[1].queries.tolist()
    for split in splits:
        assert len(split.queries) == 20
        assert sorted([*split.train, *split.queries]) == list(range(80))


def test_the_validation_items_of_a_source_train_unless_they_are_scored():
    given = np.repeat(["train", "validation", "test"], [60, 20, 20])
    assert Splitter().split(LABELS, DISTINCT, given).train.tolist() == list(range(80))
    splitter = Splitter(evaluate_on="validation", validation="given")
    split = splitter.split(LABELS, DISTINCT, given)
    assert (split.train.tolist(), split.queries.tolist()) == ([*range(60)], [*range(60, 80)])
    with pytest.raises(InputError, match="names no validation items"):
        splitter.split(LABELS, DISTINCT, GIVEN)


@pytest.mark.parametrize("unseen", [2, ("b", "d")])
def test_unseen_classes_are_scored_and_never_train(unseen):
    labels, splitter = np.eye(5, dtype=bool)[DISTINCT % 5], Splitter(unseen_classes=unseen)
    split = splitter.split(labels, DISTINCT, UNSPLIT, list("abcde"))
    held = np.isin(list("abcde"), splitter.unseen(list("abcde")))
    assert labels[split.queries].sum(axis=0).tolist() == (6 * held).tolist()
    assert labels[split.train].sum(axis=0).tolist() == (14 * ~held).tolist()


@pytest.mark.parametrize(("unseen", "message"), [(("a", "x"), "'x' is none of"), (4, "leave two")])
def test_unseen_classes_are_checked(unseen, message):
    with pytest.raises(InputError, match=message):
        Splitter(unseen_classes=unseen).unseen(list("abcde"))


@pytest.mark.parametrize(("captioned", "held_out"), [(40, 12), (0, 0)])
def test_without_labels_captioned_pictures_are_held_out(captioned, held_out):
    split = Splitter().split(LABELS[:, :0], DISTINCT, UNSPLIT, paired=np.arange(100) < captioned)
    assert (len(split.queries), len(split.train)) == (held_out, 100 - held_out)
    assert (split.queries < captioned).all()
