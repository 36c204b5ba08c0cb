"""Review's queue, under the tiny network."""

import shutil
from collections import Counter

import pytest
import tiny

from semalign.index.index import Index
from semalign.index.update import update_index
from semalign.search import editing, review
from semalign.search.review import Review


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path / "home"))
    return tiny.draw_collection(tmp_path / "photos", 36)


@pytest.fixture
def scanned(drawn, tmp_path, tiny_model):
    def scanned():
        folder = tmp_path / "index"
        update_index(tmp_path / "photos", folder, encoder=str(tiny_model), read_text=False)
        return Index.open(folder)

    return scanned


def answered(index, kind, label, rows):
    editing.edit(index, "tab", [item.id for item in index.catalogue.items(rows)], kind, label)
    return index.with_latest_edits()


def asked(queue):
    return {question.row: question.label for question in queue.questions}


def test_it_asks_about_likely_pictures_and_no_others(drawn, scanned):
    index = scanned()
    assert Review().queue(index, 5) == ([], True)
    assert asked(Review().queue(index, 100, ["circle", "cross", "zebra"])) == {
        row: one.shape for row, one in enumerate(drawn) if one.shape != "bar"
    }


def test_labels_take_turns(scanned):
    first = Review().queue(scanned(), 6, tiny.SHAPES).questions
    assert Counter(question.label for question in first) == dict.fromkeys(tiny.SHAPES, 2)


def test_an_answered_picture_comes_back_only_for_another_label(scanned):
    index = scanned()
    queue = Review()
    for _ in range(2):
        label = asked(queue.queue(index, 100, ["red", "circle"]))[0]
        index = answered(index, "accept", label, [0])
    assert 0 not in asked(queue.queue(index, 100))


def test_it_says_when_none_is_left(drawn, scanned):
    queue = Review()
    index = answered(scanned(), "accept", "circle", [0, 3, 6])
    rest = list(asked(queue.queue(index, 100)))
    assert sorted(rest) == list(range(9, 36, 3))
    index = answered(answered(index, "accept", "circle", rest[1:]), "reject", "circle", rest[:1])
    assert queue.queue(index, 100) == ([], True)


def test_labels_teach_names_that_the_encoder_does_not_know(drawn, scanned):
    index = scanned()
    nicknames = dict(zip(tiny.SHAPES, ["Ann", "Bob", "Cy"], strict=True))
    for first, name in enumerate(nicknames.values()):
        index = answered(index, "accept", name, range(first, 12, 3))
    assert asked(Review().queue(index, 100)) == {
        row: nicknames[drawn[row].shape] for row in range(12, 36)
    }


def test_a_label_can_be_kept_out(scanned):
    index = answered(scanned(), "accept", "circle", [0])
    editing.set_in_review(index, "tab", "circle", in_review=False)
    assert Review().queue(index.with_latest_edits(), 100) == ([], True)


def test_copies_are_one_question_and_a_rescan_is_followed(drawn, scanned):
    queue = Review()
    assert len(queue.queue(scanned(), 100, ["circle"]).questions) == 12
    shutil.copy(drawn[3].path, drawn[3].path.with_name("!first.png"))
    questions = queue.queue(scanned(), 100, ["circle"]).questions
    groups = sorted(sorted([question.row, *question.copies]) for question in questions)
    assert groups == [[0, 4], [1], *([row] for row in range(7, 37, 3))]


def test_a_request_learns_a_bounded_number_of_labels(scanned, monkeypatch):
    monkeypatch.setattr(review, "LABELS_AT_ONCE", 2)
    index = scanned()
    queue = Review()
    first, second = (queue.queue(index, 100, tiny.SHAPES) for _ in range(2))
    assert (len(set(asked(first).values())), first.is_complete) == (2, False)
    assert (len(set(asked(second).values())), second.is_complete) == (3, True)
