"""Edits, exports and rescans over HTTP."""

import csv
import io
import re
import shutil
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager
from random import Random
from threading import Event
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient
from tiny import draw_collection

from semalign.cli import main
from semalign.encoders.neural import NeuralImageEncoder
from semalign.index import filling
from semalign.index.index import Index
from semalign.index.indexing import update_index
from semalign.sources.loading import load_dataset, read_collection
from semalign.sources.options import SourceOptions
from semalign.web import server
from semalign.web.session import Session


def edit(client, ids, kind, value, old="", tab="one", **more):
    body = {"tab": tab, "ids": ids, "kind": kind, "value": value, "old": old}
    return client.post("/api/edits", json=body, **more)


def item(client, name):
    return client.get("/api/item", params={"id": name}).json()


def first(client, text):
    return client.get("/api/search", params={"text": text}).json()["results"][0]["id"]


def settled(client):
    for _ in range(2400):
        if not (status := client.get("/api/status").json())["work"]:
            return status
        time.sleep(0.05)
    raise TimeoutError


def client_of(session):
    return TestClient(server.create_app(session), base_url="http://localhost")


def test_search_and_filters_learn_from_edits_at_once(client):
    version = client.get("/api/status").json()["version"]
    assert edit(client, ["new/050.png", "new/051.png"], "add", " keep ").json() == {"changed": 2}
    assert client.get("/api/ids?where=label=keep").json() == ["new/050.png", "new/051.png"]
    edit(client, ["new/060.png"], "caption", "Zanzibar at dusk")
    assert first(client, "zanzibar") == "new/060.png"
    assert client.get("/api/status").json()["version"] != version
    assert edit(client, ["new/050.png"], "add", "KEEP").json() == {"changed": 0}


def test_two_tabs_neither_undo_nor_overwrite_each_other(client):
    edit(client, ["old/001.png"], "caption", "mine", "a red cross")
    edit(client, ["old/001.png"], "add", "theirs", tab="two")
    edit(client, ["old/001.png"], "caption", "late", "a red cross", tab="two")
    assert item(client, "old/001.png")["texts"] == ["mine", "late"]
    undone = [client.post("/api/undo", json={"tab": "one"}).json()["undone"] for _ in range(2)]
    after = item(client, "old/001.png")
    assert (undone, after["texts"], after["labels"]) == (
        [True, False],
        ["late"],
        ["red", "theirs"],
    )


def test_edits_laid_over_each_other_equal_those_read_afresh(client, session, monkeypatch):
    monkeypatch.setattr("semalign.search.searcher.EDITS_REDONE", 3)
    random, names = Random(0), ["old/000.png", "new/copy.png", *client.get("/api/ids?k=9").json()]
    for _ in range(40):
        kind, tab = random.choice(["add", "remove", "caption", "undo"]), random.choice("ab")
        if kind == "undo":
            client.post("/api/undo", json={"tab": tab})
        else:
            edit(client, random.sample(names, 2), kind, random.choice(["red", "cat"]), tab=tab)
        served, fresh, rows = session.latest().index, Index.open(session.folder), np.arange(133)
        assert served.catalogue.items(rows) == fresh.catalogue.items(rows)
        assert np.allclose(served.texts.features(rows).values, fresh.texts.features(rows).values)
    assert len(served.layout.segments) > len(fresh.layout.segments)


@pytest.mark.parametrize(
    ("ids", "label"),
    [(["old/001.png"], "a|b"), (["old/001.png"], " "), (["old/001.png", "no"], "a")],
)
def test_a_bad_edit_changes_nothing(client, ids, label):
    assert edit(client, ids, "add", label).status_code == 400
    assert item(client, "old/001.png")["labels"] == ["red"]


def test_suggestions_are_accepted_as_such_or_never_offered_again(client):
    one, two = client.get("/api/review?k=2").json()
    edit(client, [one["id"]], "accept", one["label"])
    edit(client, [two["id"]], "reject", two["label"])
    assert (
        item(client, one["id"])["accepted"] == item(client, one["id"])["labels"] == [one["label"]]
    )
    left = {(s["id"], s["label"]) for s in client.get("/api/review?k=500").json()}
    assert left
    assert not left & {(one["id"], one["label"]), (two["id"], two["label"])}


def test_named_labels_are_suggested_too(client, collection):
    def offered(**named):
        return {one["label"] for one in client.get("/api/review", params=named | {"k": 500}).json()}

    for colour in ("blue", "green", "red", "yellow"):
        edit(client, list(collection.kinds), "remove", colour)
    edit(client, ["old/000.png"], "add", "circle")
    assert offered() == {"circle"}
    assert offered(classes="cross") == {"circle", "cross"}


def test_writes_refuse_other_origins(client):
    for origin in ("http://example.test", "http://localhost:9000", "null"):
        assert (
            edit(client, ["old/001.png"], "add", "a", headers={"origin": origin}).status_code == 403
        )
        assert client.post("/api/rescan", headers={"origin": origin}).status_code == 403
    own = {"origin": "http://localhost:8000"}
    assert edit(client, ["old/001.png"], "add", "a", headers=own).json() == {"changed": 1}


@pytest.mark.parametrize(("flag", "statuses"), [(False, [403, 403]), (True, [200, 200])])
def test_beyond_loopback_writes_need_a_flag(session, client, monkeypatch, flag, statuses):
    monkeypatch.setattr(server.uvicorn.Server, "run", lambda *_: None)
    server.serve(session, SimpleNamespace(getsockname=lambda: ("0.0.0.0", 1)), "0.0.0.0", flag)
    answers = edit(client, ["old/001.png"], "add", "a"), client.post("/api/undo", json={"tab": "a"})
    assert [answer.status_code for answer in answers] == statuses
    assert client.get("/api/index").json()["writable"] == flag


def test_results_and_selections_are_exported(client, collection):
    rows = list(csv.DictReader(io.StringIO(client.get("/api/export/csv?text=red&k=3").text)))
    assert [row["\ufeffid"] for row in rows] == client.get("/api/ids?text=red&k=3").json()
    assert float(rows[0]["probability"]) > 0.5
    names = ["old/005.png", "new/trip/110.png"]
    token = client.post("/api/selections", json={"ids": names}).json()
    paths = client.get("/api/export/paths", params=token).text.splitlines()
    assert paths == [str(collection.source / name) for name in names]
    archive = zipfile.ZipFile(io.BytesIO(client.get("/api/export/zip", params=token).content))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        name: (collection.source / name).read_bytes() for name in names
    }


def test_the_manifest_reads_back_as_the_edited_collection(client, session, collection, tmp_path):
    edit(client, ["new/048.png"], "accept", "red")
    edit(client, ["new/049.png"], "caption", '-5 °C, "cold"\nand dark')
    out = tmp_path / "edited.csv"
    command = ["export", "manifest", "--index", str(collection.index), "--out"]
    main([*command, str(out)])
    assert out.read_bytes() == client.get("/api/manifest").content
    read = read_collection(out, SourceOptions()).items
    served = session.latest().index.catalogue.items(range(133))
    assert [(i.id, i.digest, i.captions, i.labels, i.columns) for i in read] == [
        (i.id, i.digest, i.captions, i.labels, i.columns) for i in served
    ]
    assert read[48].columns["accepted_suggestions"] == "red"
    load_dataset(out).require_trainable()
    out.write_text("mine")
    for path in (out, collection.source / "edited.csv"):
        with pytest.raises(SystemExit):
            main([*command, str(path)])
    assert (out.read_text(), (collection.source / "edited.csv").exists()) == ("mine", False)


def test_a_newer_index_is_noticed_and_a_rescan_makes_one(tmp_path, tiny_model):
    source, folder = tmp_path / "photos", tmp_path / "index"
    draw_collection(source, 2)
    update_index(source, folder, encoder=str(tiny_model))
    client = client_of(Session.of_index(folder))
    draw_collection(source, 3)
    update_index(source, folder)
    assert client.get("/api/results").json()["total"] == 3
    draw_collection(source, 4)
    assert client.post("/api/rescan").status_code == 202
    assert (settled(client)["error"], client.get("/api/results").json()["total"]) == ("", 4)
    (source / "000.png").unlink()
    archive = zipfile.ZipFile(io.BytesIO(client.get("/api/export/zip?k=2").content))
    assert archive.namelist() == ["001.png", "MISSING.txt"]
    shutil.rmtree(source)
    client.post("/api/rescan")
    assert "does not exist" in settled(client)["error"]
    assert client.get("/api/results").json()["total"] == 4


def test_what_is_encoded_so_far_is_searched(tmp_path, tiny_model, monkeypatch):
    draw_collection(source := tmp_path / "photos", 6)
    may_begin, is_halfway, may_end, stream = Event(), Event(), Event(), NeuralImageEncoder.stream

    def in_two_halves(encoder, paths, digests):
        may_begin.wait(60)
        yield from stream(encoder, paths[:3], digests[:3])
        is_halfway.set()
        may_end.wait(60)
        for batch in stream(encoder, paths[3:], digests[3:]):
            yield batch._replace(rows=[row + 3 for row in batch.rows])

    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(NeuralImageEncoder, "stream", in_two_halves)
    monkeypatch.setattr(filling, "FIRST_SHOWN_AFTER", 0)
    client = client_of(Session.of_source(source, str(tiny_model), {}))
    assert client.get("/api/search?text=red").status_code == 503
    may_begin.set()
    assert is_halfway.wait(60)
    work, answer = client.get("/api/status").json()["work"], client.get("/api/search?text=red")
    may_end.set()
    assert (work["done"], work["total"], len(answer.json()["results"])) == (3, 6, 3)
    assert (settled(client)["error"], client.get("/api/results").json()["total"]) == ("", 6)


@contextmanager
def killed_afterwards(*arguments):
    command = [sys.executable, "-c", "from semalign.cli import main; main()", "serve", "--port=0"]
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline()).group()
            with httpx.Client(base_url=address, timeout=120) as client:
                yield client
        finally:
            process.kill()


def test_edits_survive_a_kill_a_move_and_the_loss_of_index_and_store(
    tmp_path, monkeypatch, tiny_model
):
    source, home = tmp_path / "photos", tmp_path / "home"
    monkeypatch.setenv("SEMALIGN_HOME", str(home))
    draw_collection(source, 4)
    main(["index", str(source), "--encoder", str(tiny_model)])
    before = {path: path.read_bytes() for path in source.iterdir()}
    with killed_afterwards(str(source)) as client:
        settled(client)
        assert edit(client, ["002.png"], "add", "keep").json() == {"changed": 1}
    assert {path: path.read_bytes() for path in source.iterdir()} == before
    shutil.rmtree(home / "cache")
    shutil.rmtree(home / "data/indexes")
    (source / "002.png").rename(source / "renamed.png")
    client = client_of(Session.of_source(source.rename(tmp_path / "moved"), str(tiny_model), {}))
    settled(client)
    assert client.get("/api/ids?where=label=keep").json() == ["renamed.png"]
