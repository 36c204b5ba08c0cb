"""`match` through `Searcher`, under the tiny network. The oracle is what each picture shows."""

import csv
import json
import shutil

import pytest
from search.patterns import write_rows
from tiny import draw_collection

from semalign import Searcher
from semalign.index import vectors
from semalign.index.update import update_index
from semalign.search import judge, match
from semalign.search.query import Query

GERMAN = {"circle": "Kreis", "cross": "Kreuz", "bar": "Balken"}


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return draw_collection(tmp_path_factory.mktemp("photos"), 120)


@pytest.fixture
def calibrated(monkeypatch, tiny_model):
    monkeypatch.setattr(judge, "CALIBRATED_MODELS", [str(tiny_model)])


@pytest.fixture
def showing(drawn, tiny_model, tmp_path):
    """Makes a searcher of the drawn pictures, with some cells by row."""

    def path(row, folders):
        copy = tmp_path / folders.get(row, "all") / drawn[row].path.name
        copy.parent.mkdir(exist_ok=True)
        return shutil.copy(drawn[row].path, copy)

    def searcher(rows=range(120), folders=None, **columns):
        rows = [
            {"id": f"n{row}", "image": path(row, folders or {})}
            | {name: cells.get(row, "") for name, cells in columns.items()}
            for row in rows
        ]
        write_rows(tmp_path / "list.csv", rows)
        update_index(
            tmp_path / "list.csv", tmp_path / "index", encoder=str(tiny_model), read_text=False
        )
        return Searcher(tmp_path / "index")

    return searcher


def rows_of(results):
    return [int(result.id[1:]) for result in results]


def showing_all(drawn, *said):
    return {row for row, one in enumerate(drawn) if {one.colour, one.shape} >= set(said)}


@pytest.mark.parametrize("count", [5, 120])
@pytest.mark.parametrize("query", ["circle", "bar", "red"])
def test_the_matches_are_the_pictures_that_show_the_words(drawn, showing, calibrated, query, count):
    searcher = showing(range(count))
    found = searcher.search(query, matches=True)
    assert set(rows_of(found)) == showing_all(drawn[:count], query)
    assert {result.reason for result in found} == {"picture"}
    assert all(0.5 < result.probability == result.score < 1 for result in found)
    assert searcher.search(query, k=count)[: len(found)] == found


def test_a_phrase_ranks_the_pictures_that_show_all_of_it_first(drawn, showing):
    searcher = showing()
    found = searcher.search("green circle")
    assert set(rows_of(found)) == showing_all(drawn, "green", "circle")
    assert searcher.search("green_circle") == found


def test_where_every_picture_shows_the_thing_all_match(drawn, showing):
    circles = sorted(showing_all(drawn, "circle"))
    assert len(showing(circles).search("circle", matches=True)) == len(circles)


def test_an_absent_thing_has_no_matches_but_k_still_gives_results(showing):
    searcher = showing()
    assert searcher.search("zebra", matches=True) == []
    assert [result.score > 0 for result in searcher.search("zebra", k=7)] == [True] * 7


def test_an_encoder_that_was_not_calibrated_shows_no_percentage(showing):
    assert {result.probability for result in showing().search("circle")} == {None}


def test_a_result_outlines_its_best_region(showing):
    for result in showing().search("circle"):
        left, top, right, bottom = result.box
        assert 0 <= left < right <= 1
        assert 0 <= top < bottom <= 1


@pytest.mark.parametrize("query", ["circle", "zebra", "Ottilie", "circle -red"])
def test_a_probability_depends_on_no_filter_and_no_page(showing, query):
    searcher = showing(text={7: "Ottilie"}, half={row: "ab"[row // 60] for row in range(120)})
    scores = {result.id: result.score for result in searcher.search(query, k=120)}
    page = searcher.find(Query(query, where="half=b"), 5, offset=10).results
    assert [result.score for result in page] == [scores[result.id] for result in page]
    everywhere = rows_of(searcher.search(query, matches=True))
    filtered = rows_of(searcher.search(query, matches=True, where="half=b"))
    assert filtered == [row for row in everywhere if row >= 60]


def test_a_folders_name_finds_its_pictures_but_neither_outranks_nor_teaches(drawn, showing):
    plain = {result.id: result.score for result in showing().search("circle", k=120)}
    trip = showing_all(drawn[:30], "cross")
    searcher = showing(folders=dict.fromkeys(trip, "Circle trip to Leeds"))
    found = searcher.search("circle", k=50)
    assert set(rows_of(found[:40])) == showing_all(drawn, "circle")
    assert all(result.score == pytest.approx(plain[result.id]) for result in found[:40])
    assert {(row, "name") for row in trip} == {(int(r.id[1:]), r.reason) for r in found[40:]}
    assert set(rows_of(searcher.search("Leeds", matches=True))) == trip


def test_both_is_said_only_where_the_encoder_sees_what_the_caption_says(showing):
    searcher = showing(text={0: "a circle", 1: "Ottilie"})
    assert [searcher.search(text, k=1)[0].reason for text in ("circle", "Ottilie")] == [
        "both",
        "caption",
    ]


def test_a_few_captions_leave_other_searches_as_they_were(drawn, showing):
    before = {result.id: result.score for result in showing().search("circle", k=120)}
    searcher = showing(text={0: "Ottilie", 1: "Ottilie is cross", 2: "at the seaside"})
    after = {result.id: result.score for result in searcher.search("circle", k=120)}
    assert after == pytest.approx(before, rel=1e-4)


def test_a_stray_caption_does_not_hide_the_thing(drawn, showing):
    found = showing(text={1: "on the way to the stone circle"}).search("circle", matches=True)
    assert set(rows_of(found)) >= showing_all(drawn, "circle")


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
        row: drawn[row].caption for row in set(range(120)) - showing_all(drawn, "red", "cross")
    }
    searcher = showing(text=captions | {7: "Ottilie"})
    assert rows_of(searcher.search("Ottilie", k=1)) == [7]
    assert rows_of(searcher.search("ottilie's cross", k=1)) == [7]
    assert set(rows_of(searcher.search("red cross"))) == showing_all(drawn, "red", "cross")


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
    assert set(rows_of(searcher.search("circle -blue", matches=True))) == circles - blue
    assert 0 not in rows_of(searcher.search("circle", exclude="Ottilie", matches=True))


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
    for module in (vectors, judge):
        monkeypatch.setattr(module, "EXACT_ROWS", 10)
    for module in (judge, match):
        monkeypatch.setattr(module, "CONTENDERS", 40)
    monkeypatch.setattr(match, "SHORTLIST", 40)
    searcher = Searcher(searcher.index.sources[0].folder)
    short = searcher.find(Query(query), 5)
    assert rows_of(short.results) == rows_of(exact.results)
    assert short.matches == exact.matches == len(searcher.search(query, matches=True))


def test_the_command_prints_probabilities_and_says_when_nothing_matches(
    showing, calibrated, run, tmp_path
):
    showing()
    search = "search", "--index", tmp_path / "index", "--matches"
    found = json.loads(run(*search, "circle", "--not", "blue", "--json").out)
    table = list(csv.DictReader(run(*search, "circle", "--not", "blue", "--csv").out.splitlines()))
    assert [float(row["probability"]) for row in table] == [one["probability"] for one in found]
    assert len(found) == 30
    assert "Nothing matches 'zebra'" in run(*search, "zebra").err
