"""Who may ask, how much they may send, and which files never leave the server."""

import errno
import re
import shutil
import socket
from types import SimpleNamespace

import pytest
from controls import archive
from fastapi.testclient import TestClient
from web.serving import TOKEN, client_of, edit, get, rescan

from semalign.web import server


@pytest.fixture
def stranger(session):
    return TestClient(server.create_app(session, TOKEN), "http://localhost:8000")


def test_without_the_token_every_route_is_refused(stranger):
    routes = [
        (verb, re.sub(r"\{\w+\}", "csv", path))
        for path, verbs in stranger.app.openapi()["paths"].items()
        for verb in verbs
    ]
    assert len(routes) > 25
    for headers in ({}, {"Authorization": "Bearer guess"}, {"Cookie": "semalign-8000="}):
        for verb, path in routes:
            response = stranger.request(verb, f"{path}?id=old/000.png", headers=headers)
            assert (response.status_code, path) == (401, path)
    assert "set-cookie" not in stranger.get("/?token=guess").headers


def test_the_printed_address_gives_a_cookie_that_scripts_and_other_sites_cannot_use(stranger):
    cookie = stranger.get(f"/?token={TOKEN}").headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert stranger.get("/api/index").status_code == 200


def test_the_token_is_random_unless_it_is_set(session, monkeypatch, capsys):
    monkeypatch.setattr(server.uvicorn.Server, "run", lambda *_: None)
    listener = SimpleNamespace(getsockname=lambda: ("127.0.0.1", 8000))
    for given in ("", "", "my token"):
        monkeypatch.setenv("SEMALIGN_TOKEN", given)
        server.serve(session, listener, "127.0.0.1", allow_edits=False)
    one, two, own = re.findall(r"http://127.0.0.1:8000/\?token=(\S+)", capsys.readouterr().out)
    assert one != two
    assert len(one) >= 32
    assert own == "my+token"


def test_another_sites_name_is_refused(client):
    statuses = {"example.test": 400, "[": 400, "127.0.0.1:8000": 200, "[::1]:8000": 200}
    for host, status in statuses.items():
        assert client.get("/api/index", headers={"host": host}).status_code == status


def test_writes_refuse_other_origins(client):
    for origin in ("http://example.test", "http://localhost:9000", "null"):
        headers = {"origin": origin}
        assert edit(client, ["old/001.png"], "add", "a", headers=headers).status_code == 403
        assert client.post("/api/rescan", headers=headers).status_code == 403
    own = {"origin": "http://localhost:8000"}
    assert edit(client, ["old/001.png"], "add", "a", headers=own).json() == {"changed": 1}


@pytest.mark.parametrize(("flag", "status"), [(False, 403), (True, 200)])
def test_beyond_loopback_writes_need_a_flag(session, client, monkeypatch, flag, status):
    monkeypatch.setattr(server.uvicorn.Server, "run", lambda *_: None)
    server.serve(session, SimpleNamespace(getsockname=lambda: ("0.0.0.0", 1)), "0.0.0.0", flag)
    assert edit(client, ["old/001.png"], "add", "a").status_code == status
    for route, body in {"undo": {}, "redo": {}, "labels/delete": {"label": "red"}}.items():
        assert client.post(f"/api/{route}", json={"tab": "a", **body}).status_code == status
    assert get(client, "index")["writable"] == flag


@pytest.mark.parametrize(("route", "megabytes"), [("search", 64), ("uploads", 64), ("edits", 16)])
def test_a_body_past_its_limit_is_refused_by_its_length_or_as_it_comes(client, route, megabytes):
    def send(content, **headers):
        return client.post(f"/api/{route}", content=content, headers=headers)

    declared = send(b"{}", **{"content-length": "200000000"})
    assert declared.status_code == 413
    assert declared.json()["detail"] == f"the request is larger than {megabytes} MB"
    assert send(iter([bytes(2**20)] * (megabytes + 1))).status_code == 413
    assert send(bytes(megabytes * 2**20)).status_code == 400


def test_one_id_a_hundred_thousand_times_is_one_picture(client):
    ids = ["old/001.png"] * 100_000
    selection = client.post("/api/selections", json={"ids": ids}).json()
    assert archive(client.get("/api/export/zip", params=selection).content).namelist() == [
        "001.png"
    ]
    assert edit(client, ids, "add", "once").json() == {"changed": 1}
    assert client.post("/api/selections", json={"ids": [*ids, "one more"]}).status_code == 400


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ({"text": "red " * 2500}, 200),
        ({"text": "red " * 2501}, 400),
        ({"text": "red", "exclude": [f"word{number}" for number in range(200)]}, 400),
        ({"where": "label" + " " * 3000 + "red"}, 400),
        ({"where": "label=" + " " * 3000 + "red"}, 200),
        ({"where": ["label=red"] * 1001}, 400),
    ],
)
def test_a_long_query_is_answered_or_refused(client, query, status):
    for route in ("results", "timeline"):
        response = client.get(f"/api/{route}", params=query | {"sort": "newest"})
        assert response.status_code == status


def test_a_caption_past_its_limit_and_too_many_classes_are_refused(client):
    assert "characters" in edit(client, ["old/001.png"], "caption", "a " * 50_000).json()["detail"]
    classes = [f"c{number}" for number in range(3000)]
    assert client.get("/api/review", params={"classes": classes}).status_code == 400


def test_a_full_disk_is_said_plainly_and_the_old_index_still_answers(album, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    shutil.copy(album.source / "000.png", album.source / "new.png")
    monkeypatch.setattr("os.fsync", full)
    monkeypatch.setattr("semalign.web.routes.uploads.TemporaryFile", full)
    assert "disk is full" in rescan(album.client)["error"]
    assert "disk is full" in album.client.post("/api/uploads", content=b"x").json()["detail"]
    assert get(album.client, "results", text="red")["total"] == 12


def test_a_link_or_another_picture_in_a_files_place_is_never_served(album, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("a password")
    (album.source / "000.png").unlink()
    (album.source / "000.png").symlink_to(secret)
    before = album.client.get("/api/image?id=001.png").content
    shutil.copy(album.source / "002.png", album.source / "001.png")

    zipped = archive(album.client.get("/api/export/zip?k=3").content)
    assert zipped.namelist() == ["002.png", "MISSING.txt"]
    assert re.findall(r"\d+\.png", zipped.read("MISSING.txt").decode()) == ["000.png", "001.png"]
    for name in ("000.png", "001.png", "../secret.txt", secret):
        for route in ("original?", "image?large=true&", "playback?"):
            assert album.client.get(f"/api/{route}id={name}").status_code == 404
    assert album.client.get("/api/image?id=001.png").content == before


def test_a_picture_is_never_served_as_active_content(collection, tmp_path, scanned):
    source = tmp_path / "photos"
    source.mkdir()
    picture = shutil.copy(collection.source / "old/000.png", source / "page.html")
    (source / "manifest.csv").write_text("image\npage.html\n")
    client = client_of(scanned(source))
    [result] = get(client, "results")["results"]
    original = client.get(result["original"])
    assert original.content == picture.read_bytes()
    assert original.headers["content-type"] == "image/png"
    assert "sandbox" in original.headers["content-security-policy"]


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
