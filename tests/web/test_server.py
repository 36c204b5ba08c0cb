"""Searching, browsing and pictures over HTTP."""

import io
import mimetypes
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from urllib.parse import urlencode

import pytest
from PIL import Image
from web.serving import client_of, get

from semalign import Searcher
from semalign.web.session import Session

RELEASED = Path(__file__).parents[1] / "fixtures/format-1/standalone"


def ranking(response):
    return [(result["id"], result["score"]) for result in response.json()["results"]]


def counts(client, column, **more):
    answer = client.get("/api/counts", params={"column": column, **more}).json()
    return [(value["value"], value["count"]) for value in answer["values"]]


def test_the_index_is_described(client):
    index = client.get("/api/index").json()
    assert index["counts"] == {"images": 133, "texts": 48}
    assert index["credit"].startswith("Drawn for the tests")
    assert index["columns"] == ["date", "city", "label", "folder", "form"]
    assert index["methods"]["text"]["images"][0] == "match"
    assert all(index["titles"][name]["sentence"] for name in index["methods"]["text"]["images"])


@pytest.mark.parametrize(
    "query",
    [
        {"text": "red"},
        {"text": "red", "target": "texts"},
        {"like": "old/001.png", "k": 3},
        {"text": "red", "exclude": "bar", "where": ["folder=new"]},
        {"text": "cross", "like": ["old/001.png", "old/004.png"], "unlike": ["old/007.png"]},
    ],
)
def test_the_api_answers_as_python_does(client, collection, query):
    response = client.get("/api/search", params=query)
    expected = Searcher(collection.index).search(**query)
    assert ranking(response) == [(result.id, result.score) for result in expected] != []
    assert str(collection.source) not in response.text


def test_a_released_index_is_served_with_its_methods():
    client = client_of(Session.of_index(RELEASED))
    methods = client.get("/api/index").json()["methods"]
    assert methods["text"]["images"] == ["match", "posterior", "pfar"]
    answer = client.get("/api/search?text=round+spots&method=pfar").json()
    assert next(iter(answer["concepts"])) == answer["results"][0]["label"] == "dots"
    first = answer["results"][0]
    assert first["image"] == f"/api/image?{urlencode({'id': first['id']})}"


def test_rebuilding_the_model_does_not_disturb_a_running_server(project):
    client = client_of(Session.of_index(project / "data/index"))
    expected = Searcher().search("round", method="pfar")
    shutil.rmtree(project / "data/model")
    found = ranking(client.get("/api/search?text=round&method=pfar"))
    assert found == [(result.id, result.score) for result in expected]


def test_an_answer_says_where_the_matches_end_and_why_each_is_there(client, collection):
    answer = client.get("/api/search?text=red&k=133").json()
    likely = answer["results"][: answer["matches"]]
    assert {collection.kinds[result["id"]].colour for result in likely} == {"red"}
    assert {result["reason"] for result in likely} >= {"picture"}
    assert {result["reason"] for result in likely} & {"caption", "both"}


def test_pages_follow_each_other(client):
    for route in ("results?where=folder=new", "search?text=blue"):
        pages = [client.get(f"/api/{route}&k=30&offset={offset}") for offset in (0, 30, 60)]
        whole = client.get(f"/api/ids?{route.partition('?')[2]}&k=90").json()
        assert [name for page in pages for name, _ in ranking(page)] == whole
    assert client.get("/api/results?where=folder=new&offset=999").json()["total"] == 85


def test_counts_are_what_each_choice_would_give(client):
    assert counts(client, "folder") == [("new", 85), ("old", 48)]
    assert counts(client, "folder", where="folder=new") == [
        ("new", 85),
        ("new/trip", 24),
        ("old", 48),
    ]
    assert counts(client, "folder", part="TRI") == [("new/trip", 24)]
    labels = counts(client, "label", where=["form=circle", "label=red"])
    assert labels == [("blue", 4), ("green", 4), ("red", 4), ("yellow", 4), ("", 28)]


def test_a_count_under_words_is_the_number_of_matches_that_its_filter_gives(client):
    for column in ("folder", "label", "date"):
        values = get(client, "counts", column=column, text="red")["values"]
        assert (
            sum(value["count"] for value in values) == get(client, "results", text="red")["matches"]
        )
        for value in values:
            assert (
                get(client, "results", text="red", where=value["filter"])["matches"]
                == value["count"]
            )


def test_the_timeline_counts_the_results_in_their_order(client):
    for query in ({"sort": "auto"}, {"text": "blue", "sort": "oldest"}):
        months = get(client, "timeline", **query)
        expected = [entry["month"] for entry in months for _ in range(entry["count"])]
        results = get(client, "results", **query, k=len(expected))["results"]
        assert [result["columns"].get("date", "")[:7] for result in results] == expected != []
    assert get(client, "timeline", text="blue", sort="auto") == []


def test_a_thumbnail_is_small_and_only_a_lasting_address_is_cached(client):
    [lasting] = get(client, "results", k=1)["results"]
    response = client.get(lasting["image"])
    assert Image.open(io.BytesIO(response.content)).size == (64, 64)
    assert "immutable" in response.headers["cache-control"]
    assert client.get("/api/image?id=old/000.png").headers["cache-control"] == "no-cache"


def test_an_item_is_given_in_full_with_its_duplicates(client, collection):
    item = client.get("/api/item?id=old/005.png").json()
    assert item["texts"] == ["a green bar", collection.story]
    assert (item["path"], item["width"]) == (str(collection.source / "old/005.png"), 64)
    assert (item["columns"]["form"], item["duplicates"]) == (collection.markup, [])
    assert client.get("/api/item?id=new/copy.png").json()["duplicates"][0]["id"] == "old/000.png"
    (group,) = client.get("/api/duplicates").json()["groups"]
    assert {item["id"] for item in group["items"]} == {"old/000.png", "new/copy.png"}


def test_an_upload_is_searched_by_at_once_or_by_its_token(client, collection):
    picture = (collection.source / "old/002.png").read_bytes()
    expected = [(r.id, r.score) for r in Searcher(collection.index).search(image=picture)]
    assert ranking(client.post("/api/search", content=picture)) == expected
    token = client.post("/api/uploads", content=picture).json()
    assert ranking(client.get("/api/search", params=token)) == expected
    assert "drop it again" in client.get("/api/search?upload=old").json()["detail"]


def test_uploads_are_decoded_one_at_a_time_and_block_no_search(client, collection, monkeypatch):
    begun, may_end, inside, example = Event(), Event(), [], Searcher.example

    def slow(searcher, picture):
        inside.append(picture)
        begun.set()
        assert may_end.wait(60)
        return example(searcher, picture)

    monkeypatch.setattr(Searcher, "example", slow)
    picture = (collection.source / "old/002.png").read_bytes()
    with ThreadPoolExecutor(3) as pool:
        sent = [pool.submit(client.post, "/api/search", content=picture) for _ in range(3)]
        assert begun.wait(60)
        try:
            meanwhile = len(ranking(client.get("/api/search?text=red"))), len(inside)
        finally:
            may_end.set()
    assert meanwhile == (10, 1)
    assert [request.result().status_code for request in sent] == [200] * 3


@pytest.mark.parametrize(
    ("verb", "route", "message"),
    [
        ("GET", "search", "one of text"),
        ("GET", "search?text=red&k=501", "k: "),
        ("GET", "search?text=red&method=none", "no method"),
        ("GET", "search?image=photos/0.png", "image: "),
        ("POST", "search", "empty"),
        ("GET", "results?where=size=3", "no column 'size'"),
        ("GET", "item?id=none", "no item"),
    ],
)
def test_a_bad_request_gets_one_line(client, verb, route, message):
    response = client.request(verb, f"/api/{route}")
    assert response.status_code == 400
    assert message in response.json()["detail"]


def test_scripts_have_their_type_whatever_the_system_says(session):
    mimetypes.add_type("text/plain", ".js")
    client = client_of(session)
    assert client.get("/scripts/main.js").headers["content-type"].startswith("text/javascript")
