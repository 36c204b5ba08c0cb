"""Edits, exports and rescans over HTTP."""

import csv
import io
import os
import re
import shutil
import struct
import subprocess
import sys
import zipfile
import zlib
from contextlib import contextmanager
from random import Random
from threading import Event

import httpx
import numpy as np
import pytest
from controls import table
from tiny import draw_collection
from web.serving import client_of, edit, get, rescan, settled

from semalign.cli import main
from semalign.encoders.encoder import ImageEncoder
from semalign.index.folder import index_folder
from semalign.index.index import Index
from semalign.index.update import update_index
from semalign.sources.loading import load_dataset
from semalign.web.session import Session


def item(client, name):
    return client.get("/api/item", params={"id": name}).json()


def first(client, text):
    return client.get("/api/search", params={"text": text}).json()["results"][0]["id"]


def test_search_and_filters_learn_from_edits_at_once(client):
    version = client.get("/api/status").json()["version"]
    assert edit(client, ["new/050.png", "new/051.png"], "add", " keep ").json() == {"changed": 2}
    assert client.get("/api/ids?where=label=keep").json() == ["new/050.png", "new/051.png"]
    edit(client, ["new/060.png"], "caption", "Zanzibar at dusk")
    assert first(client, "zanzibar") == "new/060.png"
    assert client.get("/api/status").json()["version"] != version
    assert edit(client, ["new/050.png"], "add", "keep").json() == {"changed": 0}
    edit(client, ["new/052.png"], "add", "KEEP")
    assert item(client, "new/052.png")["labels"] == ["keep"]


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
    monkeypatch.setattr("semalign.index.index.EDITS_REDONE", 3)
    random, names = Random(0), ["old/000.png", "new/copy.png", *client.get("/api/ids?k=9").json()]
    for _ in range(40):
        kind, tab = random.choice(["add", "remove", "caption", "undo"]), random.choice("ab")
        if kind == "undo":
            client.post("/api/undo", json={"tab": tab})
        else:
            edit(client, random.sample(names, 2), kind, random.choice(["red", "cat"]), tab=tab)
        served, fresh, rows = session.latest().index, Index.open(*session.folders), np.arange(133)
        assert served.catalogue.items(rows) == fresh.catalogue.items(rows)
        assert np.allclose(served.texts.features(rows).values, fresh.texts.features(rows).values)
    assert len(served.catalogue.layout.tables) > len(fresh.catalogue.layout.tables)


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


def test_a_selections_table_has_the_scores_of_its_query_or_none(client):
    results = get(client, "results", text="red", k=30)["results"][::7]
    selection = client.post("/api/selections", json={"ids": [one["ref"] for one in results]}).json()
    scored = table(
        client.get("/api/export/csv", params=selection | {"text": "red", "k": 30}).content
    )
    assert [float(row["probability"]) for row in scored] == [one["probability"] for one in results]
    assert [float(row["score"]) for row in scored] == [one["score"] for one in results]
    assert {
        row["score"] for row in table(client.get("/api/export/csv", params=selection).content)
    } == {""}


def test_a_zip_can_be_read_as_a_stream(client, collection):
    """A reader that cannot seek finds an entry's end only by its deflate stream."""
    rest = client.get("/api/export/zip?k=3").content
    for name in ("000.png", "001.png", "002.png"):
        method, name_length, extra_length = struct.unpack("<8xH16xHH", rest[:30])
        assert (method, rest[30 : 30 + name_length]) == (zipfile.ZIP_DEFLATED, name.encode())
        stream = zlib.decompressobj(-zlib.MAX_WBITS)
        content = stream.decompress(rest[30 + name_length + extra_length :])
        assert content == (collection.source / "old" / name).read_bytes()
        rest = stream.unused_data[16:]  # After the data descriptor.


def test_the_manifest_reads_back_as_the_edited_collection(
    client, session, collection, scanned, tmp_path
):
    edit(client, ["new/048.png"], "accept", "red")
    edit(client, ["new/049.png"], "caption", '-5 °C, "cold"\nand dark')
    out = tmp_path / "edited.csv"
    command = ["export", "manifest", "--index", str(collection.index), "--out"]
    main([*command, str(out)])
    assert out.read_bytes() == client.get("/api/manifest").content
    read = scanned(out).latest().index.catalogue.items(range(133))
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


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf_8_is_shown_served_and_exported(album):
    client = album.client
    path = (album.source / "000.png").rename(album.source / os.fsdecode(b"caf\xe9.png"))
    rescan(client)
    found = get(client, "results", k=12)["results"][-1]
    assert item(client, found["id"])["name"] == "café.png"
    assert client.get(found["original"]).content == path.read_bytes()
    assert client.get(found["original"], headers={"Range": "bytes=1-3"}).content == b"PNG"
    for form in ("csv", "paths", "zip"):
        assert b"caf" in client.get(f"/api/export/{form}?k=12").content
    edit(client, [found["ref"]], "add", "keep")
    path.unlink()
    rescan(client)
    assert get(client, "labels")["waiting"][0]["path"].endswith("café.png")


def test_a_newer_index_is_noticed_and_a_rescan_makes_one(album):
    draw_collection(album.source, 13)
    update_index(album.source, index_folder(album.source), read_text=False)
    assert get(album.client, "results")["total"] == 13
    draw_collection(album.source, 14)
    status = rescan(album.client)
    assert (status["error"], status["changes"]["added"]) == ("", 1)
    assert get(album.client, "results")["total"] == 14


def test_a_reference_follows_its_picture_and_never_leads_to_another(album):
    client = album.client
    shutil.copy(album.source / "002.png", album.source / "twin.png")
    rescan(client)
    moved, replaced, deleted_twin = get(client, "refs", k=3)
    (album.source / "000.png").rename(album.source / "renamed.png")
    (album.source / "003.png").replace(album.source / "001.png")
    (album.source / "002.png").unlink()
    rescan(client)
    assert edit(client, [moved], "add", "keep").json() == {"changed": 1}
    assert edit(client, [replaced], "add", "keep").status_code == 400
    assert edit(client, [deleted_twin], "add", "keep").status_code == 400
    assert get(client, "ids", where="label=keep") == ["renamed.png"]


def test_what_is_encoded_so_far_is_searched(tmp_path, tiny_model, monkeypatch):
    source = tmp_path / "photos"
    draw_collection(source, 6, start=200)
    may_begin = Event()
    is_halfway = Event()
    may_end = Event()
    read = ImageEncoder.read

    def in_two_halves(encoder, paths, *more, **named):
        monkeypatch.setattr(ImageEncoder, "read", read)
        may_begin.wait(60)
        yield from read(encoder, paths[:3], *more, **named)
        is_halfway.set()
        may_end.wait(60)
        yield from read(encoder, paths[3:], *more, **named)

    monkeypatch.setattr(ImageEncoder, "read", in_two_halves)
    monkeypatch.setattr("semalign.index.update.FIRST_SHOWN_AFTER", 0)
    client = client_of(Session.of_sources([source], encoder=str(tiny_model), read_text=False))
    assert client.get("/api/search?text=red").status_code == 503
    may_begin.set()
    assert is_halfway.wait(60)
    work = get(client, "status")["work"]
    answer = client.get("/api/search?text=red").json()
    may_end.set()
    assert (work["done"], work["total"], answer["total"]) == (3, 6, 3)
    assert (settled(client)["error"], get(client, "results")["total"]) == ("", 6)


@contextmanager
def killed_afterwards(*arguments):
    command = [sys.executable, "-c", "from semalign.cli import main; main()", "serve", "--port=0"]
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = process.stdout.readline()
            address, token = re.search(r"(http://127\.0\.0\.1:\d+)/\?token=(\w+)", printed).groups()
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=address, headers=headers, timeout=120) as client:
                yield client
        finally:
            process.kill()


def test_edits_survive_a_kill_a_move_and_the_loss_of_index_and_store(
    tmp_path, monkeypatch, tiny_model, scanned
):
    source, home = tmp_path / "photos", tmp_path / "home"
    monkeypatch.undo()  # The server's process and this one share the edits in that home.
    monkeypatch.setenv("SEMALIGN_HOME", str(home))
    draw_collection(source, 4)
    main(["index", str(source), "--encoder", str(tiny_model), "--no-ocr"])
    before = {path: path.read_bytes() for path in source.iterdir()}
    with killed_afterwards(str(source), "--no-ocr") as client:
        settled(client)
        assert edit(client, ["002.png"], "add", "keep").json() == {"changed": 1}
    assert {path: path.read_bytes() for path in source.iterdir()} == before
    shutil.rmtree(home / "cache")
    shutil.rmtree(home / "data/indexes")
    (source / "002.png").rename(source / "renamed.png")
    client = client_of(scanned(source.rename(tmp_path / "moved")))
    assert client.get("/api/ids?where=label=keep").json() == ["renamed.png"]
