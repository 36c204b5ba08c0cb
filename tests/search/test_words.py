"""`match` through `Searcher`, under the tiny network. The oracle is what each picture shows."""

import csv
import json

import numpy as np
import pytest
from search.patterns import write_rows
from tiny import draw_collection

from semalign import Searcher
from semalign.index import vectors
from semalign.index.update import update_index
from semalign.search import match
from semalign.search.query import Query

GERMAN = {"circle": "Kreis", "cross": "Kreuz", "bar": "Balken"}


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return draw_collection(tmp_path_factory.mktemp("photos"), 120)


@pytest.fixture
def showing(drawn, tiny_model, tmp_path):
    """Makes a searcher of the drawn pictures, with some cells by row."""

    def searcher(count=None, **columns):
        rows = [
            {"id": f"n{row}", "image": one.path}
            | {name: cells.get(row, "") for name, cells in columns.items()}
            for row, one in enumerate(drawn[:count])
        ]
        write_rows(tmp_path / "list.csv", rows)
        update_index(tmp_path / "list.csv", tmp_path / "index", encoder=str(tiny_model))
        return Searcher(tmp_path / "index")

    return searcher


def rows_of(results):
    return [int(result.id[1:]) for result in results]


def showing_all(drawn, *said):
    return {row for row, one in enumerate(drawn) if {one.colour, one.shape} >= set(said)}


@pytest.mark.parametrize("count", [5, 120])
@pytest.mark.parametrize("query", ["circle", "bar", "green circle"])
def test_the_matches_are_the_pictures_that_show_the_words(drawn, showing, query, count):
    searcher = showing(count)
    found = searcher.search(query, matches=True)
    right = showing_all(drawn[:count], *query.split())
    assert set(rows_of(found)) <= right
    assert len(found) > 0.8 * len(right)
    assert {result.reason for result in found} == {"picture"}
    assert all(0 < result.probability == result.score < 1 for result in found)
    assert searcher.search(query, k=count)[: len(found)] == found


def test_an_absent_thing_has_no_matches_but_k_still_gives_results(showing):
    searcher = showing()
    assert searcher.search("zebra", matches=True) == []
    assert len(searcher.search("zebra", k=7)) == 7


@pytest.mark.parametrize("column", ["text", "label"])
def test_a_word_that_the_encoder_lacks_is_learned(drawn, showing, column):
    searcher = showing(**{column: {row: GERMAN[drawn[row].shape] for row in range(36)}})
    assert set(rows_of(searcher.search("Kreuz", matches=True))) == showing_all(drawn, "cross")


def test_captions_in_other_words_do_not_hide_a_thing(drawn, showing):
    searcher = showing(text={row: GERMAN[drawn[row].shape] for row in range(100)} | {1: "cross"})
    found = set(rows_of(searcher.search("cross", k=60)))
    assert found >= showing_all(drawn, "cross")


def test_a_name_comes_first_and_half_a_caption_does_not_outrank_the_picture(drawn, showing):
    captions = {
        row: drawn[row].caption for row in set(range(120)) - showing_all(drawn, "red", "bar")
    }
    searcher = showing(text=captions | {7: "Ottilie"})
    for query in ("Ottilie", "ottilie's cross"):
        assert rows_of(searcher.search(query, k=1)) == [7]
    assert set(rows_of(searcher.search("red bar"))) == showing_all(drawn, "red", "bar")


def test_labels_that_use_the_words_for_other_things_do_not_hide_a_phrase(drawn, showing):
    names = {"a green bar": "green stick", "a green cross": "green plus", "a red circle": "circle"}
    searcher = showing(label={row: names.get(drawn[row].caption, "other") for row in range(96)})
    found = searcher.search("green circle", matches=True)
    assert set(rows_of(found[:10])) == showing_all(drawn, "green", "circle")


def test_a_year_narrows_a_search_and_a_stray_number_does_not(drawn, showing):
    searcher = showing(year={row: str(2019 + row // 60) for row in range(120)} | {1: "747"})
    circles = showing_all(drawn, "circle")
    assert set(rows_of(searcher.search("circle 2020", k=20))) == circles - set(range(60))
    assert all(r.score == r.semantic for r in searcher.search("circle 747") if r.id != "n1")


def test_a_prior_that_the_captions_belie_is_dropped(drawn, showing):
    """Here "bar" is another language's word for a circle."""
    searcher = showing(
        text={row: {"circle": "bar"}.get(drawn[row].shape, "x") for row in range(24)}
    )
    assert set(rows_of(searcher.search("bar", k=40))) == showing_all(drawn, "circle")


def test_words_to_avoid_sink_their_pictures(drawn, showing):
    searcher = showing(text={0: "Ottilie"})
    blue, circles = showing_all(drawn, "blue"), showing_all(drawn, "circle")
    assert set(rows_of(searcher.search("circle", exclude="blue", k=30))) == circles - blue
    assert not set(rows_of(searcher.search(exclude=["blue", "circle"], k=50))) & (blue | circles)
    assert rows_of(searcher.search("circle", exclude="Ottilie", k=120))[-1] == 0


def test_marks_steer_alone_and_with_words(drawn, showing):
    searcher, marks = showing(), ["n0", "n12"]
    red, circles = showing_all(drawn, "red", "circle"), showing_all(drawn, "circle")
    assert set(rows_of(searcher.search("circle", like=marks, k=8))) == red - {0, 12}
    assert set(rows_of(searcher.search(like=marks, unlike="n3", k=8))) == red - {0, 12}
    assert set(rows_of(searcher.search("circle", unlike=marks, k=30))) == circles - red
    assert not set(rows_of(searcher.search(unlike=marks, k=60))) & red


@pytest.mark.parametrize("query", ["red", "green cross", "Kreis", "Ottilie cross"])
def test_a_shortlist_gives_the_results_of_an_exact_search(drawn, showing, monkeypatch, query):
    captions = {row: GERMAN[drawn[row].shape] for row in range(60)} | {70: "Ottilie"}
    searcher = showing(text=captions)
    exact = searcher.find(Query(query), 5)
    monkeypatch.setattr(vectors, "EXACT_ROWS", 10)
    monkeypatch.setattr(words, "SHORTLIST", 10)
    short = searcher.find(Query(query), 5)
    assert rows_of(short.results) == rows_of(exact.results)
    assert short.matches == exact.matches


def test_a_sample_of_the_teachers_gives_nearly_the_same_chances(drawn, showing, monkeypatch):
    def chances():
        found = showing(text=captions).search("Kreuz", k=120)
        return np.array([r.semantic for r in sorted(found, key=lambda result: result.id)])

    captions = {row: GERMAN[one.shape] for row, one in enumerate(drawn)}
    exact = chances()
    for name, limit in {"TEACHERS": 90, "HOLDERS": 25, "NEAR_OTHERS": 20, "FAR_OTHERS": 20}.items():
        monkeypatch.setattr(guesses, name, limit)
    assert 0 < abs(chances() - exact).mean() < 0.03


def test_the_command_prints_probabilities_and_says_when_nothing_matches(showing, run, tmp_path):
    showing()
    search = "search", "--index", tmp_path / "index", "--matches"
    found = json.loads(run(*search, "circle", "--not", "blue", "--json").out)
    table = list(csv.DictReader(run(*search, "circle", "--not", "blue", "--csv").out.splitlines()))
    assert [float(row["probability"]) for row in table] == [one["probability"] for one in found]
    assert len(found) == 30
    assert "Nothing matches 'zebra'" in run(*search, "zebra").err
