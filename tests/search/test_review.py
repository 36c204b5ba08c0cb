from collections import Counter

import pytest
import tiny

from semalign.index.edits import Change, Edits
from semalign.index.index import Index
from semalign.index.indexing import update_index
from semalign.search.review import review_queue


@pytest.fixture
def drawn(tmp_path, tiny_model, monkeypatch):
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path / "home"))
    drawn = tiny.draw_collection(tmp_path / "photos", 36)
    update_index(tmp_path / "photos", tmp_path / "index", encoder=str(tiny_model))
    return drawn


@pytest.fixture
def index(drawn, tmp_path):
    return Index.open(tmp_path / "index")


def accept(index, labels):
    items = index.catalogue.items(list(labels))
    changes = [Change("accept", label) for label in labels.values()]
    Edits(index.source).record("tab", list(zip(items, changes, strict=True)))
    return Index.open(index.folder)


def test_each_picture_is_offered_once_with_its_class(drawn, index):
    assert review_queue(index, 5) == []
    queue = review_queue(index, 100, tiny.SHAPES)
    assert sorted(queue) == [one for one in sorted(queue) if one.label == drawn[one.row].shape]
    assert sorted(one.row for one in queue) == list(range(36))


def test_a_rejected_label_gives_way_to_the_next(drawn, index):
    rejected = [(0, "circle"), *((1, shape) for shape in tiny.SHAPES)]
    offered = {one.row: one.label for one in review_queue(index, 100, tiny.SHAPES, rejected)}
    assert offered[0] != "circle"
    assert 1 not in offered


def test_accepted_labels_teach_classes_that_the_encoder_cannot_name(drawn, index):
    nicknames = dict(zip(tiny.SHAPES, ["Ann", "Bob", "Cy"], strict=True))
    index = accept(index, {row: nicknames[drawn[row].shape] for row in range(12)})
    queue = review_queue(index, 100)
    assert {one.row: one.label for one in queue} == {
        row: nicknames[drawn[row].shape] for row in range(12, 36)
    }


def test_classes_with_few_labels_come_first(drawn, index):
    index = accept(index, {row: "circle" for row in range(24) if drawn[row].shape == "circle"})
    first = Counter(one.label for one in review_queue(index, 4, tiny.SHAPES))
    assert set(first) == {"cross", "bar"}
