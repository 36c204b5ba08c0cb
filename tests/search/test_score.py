"""`semalign score`, and the task `word_to_image` behind it."""

import json
import re

import numpy as np
import pytest
from search.patterns import write_rows
from sklearn.metrics import average_precision_score, f1_score
from tiny import draw_collection

from semalign import Searcher
from semalign.index.index import Index
from semalign.index.update import update_index
from semalign.search.scoring import caption_queries, hold_out

GERMAN = {"circle": "Kreis", "cross": "Kreuz", "bar": "Balken"}


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return draw_collection(tmp_path_factory.mktemp("photos"), 72)


@pytest.fixture
def index_of(drawn, tiny_model, tmp_path):
    def index(cells, column="text"):
        rows = [{"image": one.path, column: cell} for one, cell in zip(drawn, cells, strict=False)]
        write_rows(tmp_path / "list.csv", rows)
        update_index(
            tmp_path / "list.csv", tmp_path / "index", encoder=str(tiny_model), read_text=False
        )
        return tmp_path / "index"

    return index


def test_queries_are_the_common_words_and_their_neighbours():
    captions = [["two red buses", "a street"]] * 3 + [["red", "street of buses"], ["ox"], ["tram"]]
    queries = caption_queries(captions, np.array([2, 3, 5]))
    assert list(queries) == ["buses", "red", "street", "red buses"]
    assert [held.tolist() for held in queries.values()] == [[True, True, False]] * 4


def test_the_figures_are_those_of_a_searcher_without_the_held_out_captions(drawn, index_of):
    captions = [f"{one.colour} {GERMAN[one.shape]}" for one in drawn]
    captions[20::7] = ["red Kreis"] * len(captions[20::7])
    index, gallery = Index.open(index_of(captions)), np.arange(40, 72)
    rows = np.arange(72)
    pictures = index.images.features(rows)
    parts = index.images.parts(rows)
    outcome = hold_out(index.catalogue.items(rows), pictures, index.encoders, gallery, parts=parts)
    precisions, f1 = outcome.hits("match").average_precision(), outcome.f1()
    searcher = Searcher(index_of(captions[:40] + [""] * 32))
    assert len(outcome.queries) > 10
    for number, query in enumerate(outcome.queries):
        found = searcher.search(query, where="text=", k=32)
        held = [captions[int(result.image[-7:-4])].lower().split() for result in found]
        relevant = [set(query.split()) <= set(each) for each in held]
        scores = [result.score for result in found]
        matches = len(searcher.search(query, where="text=", matches=True))
        assert precisions[number] == pytest.approx(average_precision_score(relevant, scores))
        assert f1[number] == pytest.approx(f1_score(relevant, np.arange(32) < matches))


def test_hidden_captions_do_not_leak(index_of, run):
    random = np.random.default_rng(0)
    index = index_of(random.choice(["alpha", "beta", "gamma", "delta"], 72))
    hidden, shown = (
        json.loads(run("score", "--index", index, "--shown", share, "--json").out)
        for share in (0, 1)
    )
    assert hidden["map"]["match"] < 0.55
    assert shown["map"]["match"] == 1


@pytest.mark.parametrize(("column", "name"), [("text", "captions"), ("label", "labels")])
def test_a_sentence_gives_the_gain(drawn, index_of, run, column, name):
    index = index_of([GERMAN[one.shape] for one in drawn], column)
    figures = json.loads(run("score", "--index", index, "--json").out)
    ours, plain = figures["map"]["match"], figures["map"]["zero_shot"]
    assert (figures["queries"], ours) == (3, 1)
    assert plain < 0.7
    sentence = rf"With your {name}, searches gain (\S+) over the plain model: mAP 1.000 against"
    gain = re.match(sentence, run("score", "--index", index).out)[1]
    assert float(gain) == pytest.approx(ours - plain, abs=1e-3)


def test_without_a_joint_encoder_the_rival_is_chance(project, run):
    figures = json.loads(run("score", "--json").out)["map"]
    assert figures["match"] > figures["random"] + 0.15


@pytest.mark.parametrize("cells", [[""] * 5, ["one", "other", ""]])
def test_too_few_captions_are_explained(index_of, run, cells):
    assert "too few to score" in run("score", "--index", index_of(cells), status=1).err


def test_a_share_is_checked(project, run):
    assert "between 0 and 1" in run("score", "--shown", 50, status=1).err
