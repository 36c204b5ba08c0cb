"""Models and indexes that an earlier version saved must give the scores that they gave then."""

import json
import shutil
from pathlib import Path

import pytest

from semalign import Searcher
from semalign.index.edits import Edits
from semalign.index.update import update_index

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
    assert scores == pytest.approx(search["scores"], rel=1e-3, abs=1e-4)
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


def test_saved_edits_open_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path))
    saved = SAVED[1]
    edits = Edits(saved / "photos")
    shutil.copy(saved / "edits.sqlite", edits.path)
    items = Searcher(saved / "standalone").index.catalogue.items(range(4))
    assert [item.labels for item in items] == [("mine",), ("dots",), ("rows", "dots"), ("columns",)]
    assert items[1].captions == ("Łódź",)
    assert items[2].columns["accepted_suggestions"] == "dots"
    assert edits.rejected() == {("0.png", "columns"), ("2.png", "columns")}
