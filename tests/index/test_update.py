"""An index of a new collection under a trained model."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from search.patterns import contents, draw_pattern, train, write_collection, write_rows

from semalign import Searcher
from semalign.core.errors import InputError
from semalign.index import update
from semalign.index.folder import claimed
from semalign.index.index import read_header
from semalign.index.stored_model import StoredModel, write_model_record
from semalign.index.update import update_index
from semalign.lab.semantics.logistic import LogisticClassifier

NEW, OUT, MODEL = Path("new"), Path("index"), Path("data/model")
PIPELINE = """
stages:
  index: {cmd: a, outs: [data/index]}
  smn:
    foreach: [image, text]
    do: {cmd: b, outs: [{"data/smn_${item}": {cache: false}}]}
"""


@pytest.fixture
def rows(project, monkeypatch):
    monkeypatch.setenv("SEMALIGN_HOME", str(project / "home"))
    return write_collection(NEW, 10, seed=1)


def assert_like_a_fresh_index():
    update_index(NEW, Path("fresh"), MODEL)
    assert contents(OUT) == contents("fresh")
    header = read_header(OUT)
    named = {"index.json", header.model, *header.segments, *header.files}
    assert {path.name for path in OUT.iterdir()} - {".lock"} == named


def test_a_second_run_encodes_only_what_changed_even_without_the_store(rows):
    update_index(NEW, OUT, MODEL)
    shutil.rmtree("home")
    draw_pattern(NEW / "1.png", "rows", 50)
    draw_pattern(NEW / "added.png", "dots", 51)
    (NEW / "3.png").rename(NEW / "renamed.png")
    rows[2]["text"], rows[3]["image"] = "round spot", "renamed.png"
    write_rows(NEW / "manifest.csv", [rows[0] | {"image": "added.png"}, *rows[1:]])
    assert update_index(NEW, OUT) == {
        "added": 2,
        "updated": 2,
        "removed": 2,
        "unchanged": 6,
        "pictures": 10,
        "skipped": 0,
        "encoded": 2,
    }
    assert_like_a_fresh_index()


def test_a_watched_run_can_be_searched_meanwhile_and_resumes(project, rows, monkeypatch):
    write_collection(NEW, 40, seed=2)
    monkeypatch.setattr(update, "FIRST_SHOWN_AFTER", 0)

    def stop_halfway(phase, done, total):
        if phase == "encoding" and done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        update_index(NEW, OUT, MODEL, on_progress=stop_halfway)
    searcher = Searcher(OUT)
    assert 0 < len(searcher.index) < 40
    assert 0 < update_index(NEW, OUT)["encoded"] < 20
    assert searcher.search(like="0.png")[0].label == "columns"
    assert searcher.refresh()
    assert len(searcher.index) == 40
    assert not searcher.refresh()
    assert_like_a_fresh_index()


def test_many_small_updates_leave_few_segments_and_the_large_one_alone(rows):
    write_collection(NEW, 40, seed=1)
    (NEW / "manifest.csv").unlink()
    update_index(NEW, OUT, MODEL)
    [large] = read_header(OUT).segments
    for number in range(12):
        draw_pattern(NEW / f"1{number}-added.png", "dots", (9, number))
        update_index(NEW, OUT)
        assert large in (segments := read_header(OUT).segments)
        assert len(segments) <= 4
    for number in range(10, 40):
        (NEW / f"{number}.png").unlink()
    assert update_index(NEW, OUT)["removed"] == 30
    assert large not in read_header(OUT).segments
    assert_like_a_fresh_index()


@pytest.mark.parametrize("name", ["index.json", "addresses-*", "segment-*/items.sqlite"])
def test_a_damaged_index_is_made_again(rows, caplog, name):
    update_index(NEW, OUT, MODEL)
    next(OUT.glob(name)).write_text("damaged")
    assert update_index(NEW, OUT)["encoded"] == 0
    assert "is damaged, so the index is made again" in caplog.text
    assert_like_a_fresh_index()


@pytest.mark.parametrize(
    ("change", "encoded_again"),
    [({"words": 8}, 10), ({"classifiers": [LogisticClassifier(c=1) for _ in range(2)]}, 0)],
)
def test_a_changed_model_is_announced_and_applied(rows, caplog, change, encoded_again):
    update_index(NEW, OUT, MODEL)
    train("photos", Path(), ["posterior"], **change)
    assert update_index(NEW, OUT, MODEL)["encoded"] == encoded_again
    assert "the model has changed" in caplog.text
    assert_like_a_fresh_index()


def test_an_index_outlives_the_projects_model(rows):
    update_index(NEW, OUT, MODEL)
    shutil.rmtree("data")
    write_collection(NEW, 11, seed=1)
    assert update_index(NEW, OUT)["added"] == 1
    assert Searcher(OUT).search("spot")[0].label == "dots"


def test_a_bare_folder_is_searched_by_words_from_anywhere(rows, project, monkeypatch):
    (NEW / "manifest.csv").unlink()
    update_index(NEW, NEW / "index", MODEL)
    assert update_index(NEW, NEW / "index")["unchanged"] == 10
    monkeypatch.chdir(project.parent)
    searcher = Searcher(project / NEW / "index")
    results = searcher.search("spot", k=3)
    assert {result.id for result in results} == {"1.png", "4.png", "7.png"}
    assert all(Path(result.image).is_file() for result in results)
    with pytest.raises(InputError, match="holds no texts"):
        searcher.search("spot", target="texts")


@pytest.mark.parametrize(
    ("header", "label"),
    [
        (("File", "Notes", "Kind"), "dots"),
        (("File", "Notes"), ""),
        (("image", "text", "label"), "dots"),
    ],
)
@pytest.mark.parametrize("folder", ["pictures", "."])
def test_a_manifest_may_be_shaped_as_the_projects_or_as_standard(project, header, label, folder):
    record = StoredModel(MODEL).record
    options = {"image_column": "File", "text_columns": ["Notes"], "label_column": "Kind"}
    write_model_record(
        MODEL, record.classes, record.methods, options | {"image_folder": "pictures"}
    )
    draw_pattern(NEW / folder / "a.png", "dots", 0)
    write_rows(NEW / "list.csv", [dict(zip(header, ("a.png", "spot", "dots"), strict=False))])
    update_index(NEW, OUT, MODEL)
    assert [(r.id, r.text, r.label) for r in Searcher(OUT).search("spot")] == [
        ("a.png", "spot", label)
    ]


@pytest.mark.parametrize(
    "out", ["data/index", "data/index/mine", "data/smn_text", "new/../data/index"]
)
def test_a_place_that_the_pipeline_wipes_is_refused(rows, run, out):
    Path("dvc.yaml").write_text(PIPELINE)
    assert "would wipe" in run("index", NEW, "--out", out, status=1).err
    assert "10 added" in run("index", NEW, "--out", "data/mine").out


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("photos", "holds other files"),
        ("data/model", "holds other files"),
        ("photos/0.png", "is a file"),
    ],
)
def test_other_files_are_left_alone(rows, project, out, message):
    before = sorted(project.rglob("*"))
    with pytest.raises(InputError, match=message):
        update_index(NEW, Path(out))
    assert sorted(project.rglob("*")) == before


def test_a_strangers_file_called_index_is_not_overwritten(rows):
    OUT.mkdir()
    np.savez(OUT / "index.npz", mine=[1])
    with pytest.raises(InputError, match="not written by semalign"):
        update_index(NEW, OUT)
    assert np.load(OUT / "index.npz")["mine"] == [1]


def test_a_strangers_header_and_hidden_files_are_left_alone(rows):
    OUT.mkdir()
    (OUT / "index.json").write_text("[1]")
    with pytest.raises(InputError, match="holds other files"):
        update_index(NEW, OUT, MODEL)
    assert (OUT / "index.json").read_text() == "[1]"
    (OUT / "index.json").rename(OUT / ".notes.partial.txt")
    update_index(NEW, OUT, MODEL)
    assert (OUT / ".notes.partial.txt").read_text() == "[1]"


def test_a_projects_index_is_left_to_its_pipeline(rows):
    with pytest.raises(InputError, match="belongs to a project"):
        update_index(NEW, Path("data/index"))


def test_a_second_writer_is_refused(rows):
    with claimed(OUT), pytest.raises(InputError, match="another `semalign index`"):
        update_index(NEW, OUT)


def test_a_bad_picture_or_feature_files_are_refused(rows):
    (NEW / "2.png").write_text("not a picture")
    with pytest.raises(InputError, match=r"2\.png is not a picture"):
        update_index(NEW, OUT, MODEL)
    assert update_index(NEW, OUT, MODEL, options={"on_bad_item": "skip"})["skipped"] == 1
    np.savez("features.npz", I=np.eye(6, 4), T=np.eye(6, 3), L=np.arange(6) % 2 + 1)
    with pytest.raises(InputError, match="precomputed features"):
        update_index(Path("features.npz"), OUT)
