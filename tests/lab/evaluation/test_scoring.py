from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from synthetic import collection

from semalign.lab.evaluation.metrics import result_rows
from semalign.lab.evaluation.protocol import Captions, HeldOut, Protocol, TaskVectors
from semalign.lab.evaluation.scoring import Truth, rankings, score
from semalign.lab.methods.baselines.text_swap import TextSwap
from semalign.lab.methods.items import View
from semalign.lab.methods.method import Method
from semalign.lab.methods.scorer import Scorer
from semalign.lab.methods.tasks import ITEM_TASKS, Task

TRAINING, ITEMS, LABELS = collection()
ROWS = np.arange(len(ITEMS))
HELD_OUT = HeldOut(
    ROWS, ROWS, [f"item {row}" for row in ROWS], dict.fromkeys(["image", "text"], ROWS >= 0)
)


def scored(queries, gallery, labels, task, groups=None):
    rows = np.arange(len(labels))
    truth = Truth(labels, rows if groups is None else groups)
    return score({task: TaskVectors(rows, rows, queries, gallery)}, truth, Protocol())[task]


@pytest.mark.parametrize("task", ITEM_TASKS)
def test_blocks_of_queries_match_scikit_learn_query_by_query(task):
    rng = np.random.default_rng(0)
    queries, gallery = rng.normal(size=(2, 300, 4))
    labels, groups = rng.random((300, 3)) < 0.4, np.arange(300) // 2
    found = scored(queries, gallery, labels, task, groups)
    assert found.queries.tolist() == np.flatnonzero(labels.any(axis=1)).tolist()
    assert found.left_out == 300 - len(found.queries) > 0
    for row, value in zip(found.queries[::9], found.measures["map"][::9], strict=True):
        others = (groups != groups[row]) | (task != Task.IMAGE_TO_IMAGE)
        relevant = (labels[others] & labels[row]).any(axis=1)
        assert value == pytest.approx(
            average_precision_score(relevant, gallery[others] @ queries[row])
        )


def test_row_order_does_not_matter_under_ties():
    rng = np.random.default_rng(0)
    vectors, order = rng.normal(size=(3, 37))[rng.integers(3, size=80)], rng.permutation(80)
    first = scored(vectors, vectors, LABELS, Task.IMAGE_TO_TEXT)
    second = scored(vectors[order], vectors[order], LABELS[order], Task.IMAGE_TO_TEXT)
    assert second.measures["map"] == pytest.approx(first.measures["map"][order])


def test_recall_of_the_own_pair():
    gallery = np.eye(80) + 2 * np.roll(np.eye(80), 1, axis=1)
    measures = scored(np.eye(80), gallery, LABELS, Task.TEXT_TO_IMAGE).measures
    assert (measures["own_pair_at_1"].mean(), measures["own_pair_at_5"].mean()) == (0, 1)


@pytest.mark.parametrize("task", [Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE])
def test_any_row_of_the_same_picture_is_the_own_pair(task):
    pictures = np.arange(80) // 5
    vectors = np.eye(16)[pictures]
    assert scored(vectors, vectors, LABELS, task, pictures).measures["own_pair_at_1"].mean() == 1


def test_a_method_is_shown_only_what_the_task_allows():
    class Spy(Method):
        tasks = ITEM_TASKS

        def embed_queries(self, items, task):
            views = (items.image, items.text)
            return np.array([[view.smn.std() > 0 or view.features.values.any() for view in views]])

        embed_gallery = embed_queries

    seen = Protocol().embed(Spy(), ITEMS, HELD_OUT)
    assert {task: (*e.query_vectors[0], *e.gallery_vectors[0]) for task, e in seen.items()} == {
        Task.IMAGE_TO_IMAGE: (1, 0, 1, 1),
        Task.IMAGE_TO_TEXT: (1, 0, 0, 1),
        Task.TEXT_TO_IMAGE: (0, 1, 1, 0),
    }


def test_draws_of_gallery_text_are_nested():
    def with_text(fraction):
        found = Protocol(text_fraction=fraction).embed(TextSwap().train(TRAINING), ITEMS, HELD_OUT)
        return set(ROWS[(found[Task.IMAGE_TO_IMAGE].gallery_vectors == ITEMS.text.smn).all(axis=1)])

    assert set() == with_text(0) < with_text(0.3) < with_text(0.6) < with_text(1) == set(ROWS)


def test_queries_are_sampled_past_the_limit():
    queries, gallery = Protocol(max_queries=10).rows(HELD_OUT, Task.IMAGE_TO_TEXT)
    assert (len(set(queries)), len(gallery)) == (10, 80)


def test_the_caption_protocol_matches_the_usual_loop_over_five_captions_a_picture():
    class Plain(Method):
        tasks = (Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE)

        def embed_queries(self, items, task):
            return items.view(task.asks).smn

        def embed_gallery(self, items, task):
            return items.view(task.answers).smn

    owners, images = np.repeat(ROWS, 5), ITEMS.image.smn
    captions = images[owners] + np.random.default_rng(0).normal(0, 0.1, (400, 4))
    view = View(ITEMS.text.features[owners], captions)
    embeddings = Protocol().embed(
        Plain(), ITEMS, replace(HELD_OUT, captions=Captions(owners, view))
    )
    rows = result_rows({"plain": score(embeddings, Truth(LABELS, ROWS), Protocol())}, seed=0)
    found, scores = {row["task"]: row for row in rows}, images @ captions.T
    for task, ranks in {
        "image_to_caption": [list(np.argsort(-scores[n]) // 5).index(n) for n in range(80)],
        "caption_to_image": [list(np.argsort(-scores[:, n])).index(n // 5) for n in range(400)],
    }.items():
        ranks = np.array(ranks) + 1
        expected = {f"recall_at_{k}": np.mean(ranks <= k) for k in (1, 5, 10)}
        expected |= {"median_rank": np.median(ranks), "mrr": np.mean(1 / ranks)}
        assert {name: found[task][name] for name in expected} == pytest.approx(expected, abs=1e-7)


def test_without_labels_the_own_pair_is_relevant():
    gallery = np.eye(80) + 2 * np.roll(np.eye(80), 1, axis=1)
    found = scored(np.eye(80), gallery, LABELS[:, :0], Task.TEXT_TO_IMAGE)
    assert found.measures["map"].tolist() == [0.5] * 80


def test_ndcg_gains_the_number_of_shared_labels():
    labels = np.array([[1, 1], [1, 0], [0, 0]], bool)
    found = scored(np.ones((3, 1)), np.array([[1.0], [2], [3]]), labels, Task.TEXT_TO_IMAGE)
    ideal = 2 + 1 / np.log2(3)
    assert found.measures["ndcg_at_10"][0] == pytest.approx((1 / np.log2(3) + 2 / 2) / ideal)


def test_rankings_finish_with_the_scorer():
    vectors, scorer = np.random.default_rng(0).normal(size=(80, 5)), Scorer(2, 3.0, 0.7)
    embedding = TaskVectors(ROWS, ROWS, vectors, vectors, scorer)
    [(_, scores, _)] = rankings(embedding, Truth(LABELS, ROWS), Task.TEXT_TO_IMAGE)
    assert scores == pytest.approx(scorer(vectors, vectors))
