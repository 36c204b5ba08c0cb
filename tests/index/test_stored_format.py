"""Models and indexes that an earlier version saved must give the scores that they gave then."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from semalign import Searcher
from semalign.core.home import data_folder
from semalign.index.encoders import Encoders
from semalign.index.update import update_index
from semalign.search.editing import rejected_labels

SAVED = sorted((Path(__file__).parents[1] / "fixtures").glob("format-*"))
SEARCHES = [
    pytest.param(saved, search, id=f"{saved.name}-{search['query']['method']}")
    for saved in SAVED
    for search in json.loads((saved / "expected.json").read_bytes())
]


@pytest.mark.parametrize(("saved", "search"), SEARCHES)
def test_a_saved_index_scores_as_it_did(saved, search, monkeypatch):
    monkeypatch.chdir(saved)
    results = Searcher(search["index"]).search(**search["query"], k=100)
    scores = {result.id: result.score for result in results if result.id in search["scores"]}
    # Since format 3, a word's rarity is counted among all items, and not the captioned alone.
    tolerance = 0.01 if "text" in search["query"] and saved.name != "format-3" else 1e-4
    assert scores == pytest.approx(search["scores"], rel=1e-3, abs=tolerance)
    assert Path(results[0].image).is_file()


@pytest.mark.parametrize("saved", SAVED, ids=lambda saved: saved.name)
def test_a_saved_index_is_updated_without_encoding(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(saved, tmp_path / "copy"))
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path / "home"))
    before = Searcher("standalone").search("round spots", k=30)
    counts = update_index(Path("photos"), Path("standalone"))
    assert (counts["unchanged"], counts["encoded"]) == (30, 0)
    assert not Path("standalone/index.npz").exists()
    after = Searcher("standalone").search("round spots", k=30)
    assert {result.id for result in after[:10]} == {result.id for result in before[:10]}


@pytest.mark.parametrize("saved", SAVED[1:], ids=lambda saved: saved.name)
def test_saved_edits_open_whole(saved, tmp_path, monkeypatch):
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path))
    shutil.copy(saved / "edits.sqlite", data_folder())
    index = Searcher(saved / "standalone").index
    items = index.catalogue.items(range(4))
    assert [item.labels for item in items] == [("mine",), ("dots",), ("rows", "dots"), ("columns",)]
    assert items[1].captions == ("Łódź",)
    assert items[2].columns["accepted_suggestions"] == "dots"
    assert set(rejected_labels(index)) == {(0, "columns"), (2, "columns")}


def test_an_old_index_tells_the_way_to_the_new_encoder(run, caplog):
    run("search", "--index", SAVED[1] / "standalone", "--like", "0.png")
    [line] = caplog.messages
    assert "--encoder google/siglip2" in line


def test_a_folders_own_index_of_format_2_keeps_its_encoder_and_vectors(tmp_path, monkeypatch):
    def scores():
        return {one.id: one.score for one in Searcher("index").search(like="0.png", k=15)}

    monkeypatch.chdir(shutil.copytree(SAVED[0].with_name("folder-index-2"), tmp_path / "copy"))
    expected = pytest.approx(json.loads(Path("expected.json").read_bytes()), abs=1e-4)
    assert scores() == expected
    assert Searcher("index").methods("image", "images") == ["match", "zero_shot"]

    # The real network is not at hand. Only the vocabulary may ask for it, and no picture.
    monkeypatch.setattr(Encoders, "rival_directions", np.eye(2, 768, dtype=np.float32))
    counts = update_index(Path("photos"), Path("index"), read_text=False)
    assert (counts["unchanged"], counts["encoded"]) == (15, 0)
    assert scores() == expected
    assert Searcher("index").index.encoders.image.model == "google/siglip-base-patch16-224"
    assert not list(Path("index").glob("model-*"))


def test_saved_regions_open_whole():
    parts = Searcher(SAVED[2] / "pretrained").index.images.parts(np.arange(4))
    assert parts.counts.tolist() == [16] * 4
    assert np.linalg.norm(parts.vectors(), axis=1) == pytest.approx(1, abs=0.01)
    assert (parts.boxes[:, :2] < parts.boxes[:, 2:]).all()
