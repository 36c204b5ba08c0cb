"""Searching, browsing and pictures over HTTP, and who may ask."""

import io
import mimetypes
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from urllib.parse import urlencode

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from semalign import Searcher
from semalign.index.indexing import update_index
from semalign.web import server
from semalign.web.routes import uploads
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
    assert (index["credit"], index["columns"]) == (
        "Drawn for the tests",
        ["folder", "label", "form"],
    )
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
    client = TestClient(server.create_app(Session.of_index(RELEASED)), base_url="http://localhost")
    methods = client.get("/api/index").json()["methods"]
    assert methods["text"]["images"] == ["match", "posterior", "pfar"]
    answer = client.get("/api/search?text=round+spots&method=pfar").json()
    assert next(iter(answer["concepts"])) == answer["results"][0]["label"] == "dots"
    first = answer["results"][0]
    assert first["image"] == f"/api/image?{urlencode({'id': first['id']})}"


def test_rebuilding_the_model_does_not_disturb_a_running_server(client, collection, tmp_path):
    folder = shutil.copytree(collection.index, collection.index.with_name(tmp_path.name))
    other = TestClient(server.create_app(Session.of_index(folder)), base_url="http://localhost")
    shutil.rmtree(next(folder.glob("model-*")))
    route = "/api/search?text=red&method=pfar"
    assert ranking(other.get(route)) == ranking(client.get(route))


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
        meanwhile = len(ranking(client.get("/api/search?text=red"))), len(inside)
        may_end.set()
    assert meanwhile == (10, 1)
    assert [request.result().status_code for request in sent] == [200] * 3


def test_an_upload_past_the_limit_is_refused_with_or_without_its_length(client, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 1000)
    for body in (bytes(1001), iter([bytes(600)] * 2)):
        assert client.post("/api/search", content=body).status_code == 413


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


def test_only_indexed_pictures_are_served_and_never_as_active_content(
    collection, tmp_path, tiny_model
):
    source = tmp_path / "photos"
    source.mkdir()
    picture = shutil.copy(collection.source / "old/000.png", source / "page.html")
    (source / "manifest.csv").write_text("image\npage.html\n")
    update_index(source, tmp_path / "index", encoder=str(tiny_model))
    app = server.create_app(Session.of_index(tmp_path / "index"))
    client = TestClient(app, base_url="http://localhost")
    (result,) = client.get("/api/results").json()["results"]
    small, original = client.get(result["image"]), client.get(result["original"])
    assert Image.open(io.BytesIO(small.content)).size == (64, 64)
    assert "immutable" in small.headers["cache-control"]
    assert (original.content, original.headers["content-type"]) == (
        picture.read_bytes(),
        "image/png",
    )
    assert "sandbox" in original.headers["content-security-policy"]
    picture.rename(source / "unlisted.png")
    for name in ("page.html", "unlisted.png", "../photos/unlisted.png", source / "unlisted.png"):
        for route in ("image", "original"):
            assert client.get(f"/api/{route}", params={"id": str(name)}).status_code == 404


def test_another_sites_name_is_refused(client):
    statuses = {"example.test": 400, "[": 400, "127.0.0.1:8000": 200, "[::1]:8000": 200}
    for host, status in statuses.items():
        assert client.get("/api/index", headers={"host": host}).status_code == status


def test_scripts_have_their_type_whatever_the_system_says(session):
    mimetypes.add_type("text/plain", ".js")
    client = TestClient(server.create_app(session), base_url="http://localhost")
    assert client.get("/scripts/main.js").headers["content-type"].startswith("text/javascript")


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_connections_send_without_delay(host):
    if ":" in host and not socket.has_dualstack_ipv6():
        pytest.skip("needs IPv6")
    with (
        server.listen(host, 0) as listener,
        socket.create_connection(listener.getsockname()[:2]),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
