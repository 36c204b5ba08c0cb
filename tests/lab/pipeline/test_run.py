"""What a run leaves: named matrices, metrics, and a record of what really ran."""

import json

import numpy as np
import pytest
from projects import SMALL, draw_collection, run_in_process, summary, write_rows

from semalign import PFAR, RIS, load_run
from semalign.core.errors import InputError
from semalign.evaluation import average_precision

CLASSES = ["checks", "rings", "stripes"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A project, the rows of its manifest, and each mAP."""
    folder = tmp_path_factory.mktemp("run")
    rows = draw_collection(folder / "pictures")
    write_rows(folder / "pictures/manifest.csv", rows)
    settings = SMALL | {"source": str(folder / "pictures"), "text_encoder": "tfidf"}
    return folder / "project", rows, run_in_process(folder / "project", **settings)


def record(project, name):
    return json.loads((project / f"metrics/{name}.json").read_text())


def test_numpy_alone_makes_sense_of_the_smns(finished):
    project, rows, _ = finished
    stored = np.load(project / "data/smn/text.npz")
    guessed = dict(zip(stored["id"], stored["classes"][stored["smn"].argmax(axis=1)], strict=True))
    assert guessed == {row["image"]: row["label"] for row in rows}


def test_no_matrix_has_a_number_for_a_name(finished):
    names = {name for file in finished[0].glob("data/**/*.npz") for name in np.load(file)}
    assert {"smn", "features", "descriptors"} <= names
    assert [name for name in names if name.isdigit()] == []


def test_stored_methods_know_their_classes_by_name(finished):
    methods = finished[0] / "data/model/methods"
    assert list(RIS.load(methods / "ris.npz").classes_) == CLASSES
    assert list(PFAR.load(methods / "pfar.npz").classes_) == CLASSES


def test_load_run_gives_the_matrices_behind_a_score(finished):
    project, rows, maps = finished
    run = load_run(project)
    assert run["id"].tolist() == [row["image"] for row in rows]
    assert run["classes"].tolist() == CLASSES
    assert run["text_features"].shape == (60, 12)
    assert run["codebook"].shape[0] == run["image_features"].shape[1] == 32
    assert run["ris_operators"].shape == (3, 3, 3)

    smn = run["image_smn"][run["query"]]
    labels = run["labels"][run["query"]].astype(int)
    others = ~np.eye(len(smn), dtype=bool)
    scores = np.where(others, smn @ smn.T, -np.inf)
    precisions = average_precision(scores, (labels @ labels.T > 0) & others)
    assert precisions == pytest.approx(run["scores/qbse/image_to_image/map"])
    assert precisions.mean() == pytest.approx(maps["qbse", "image_to_image"])


def test_load_run_says_what_to_run(tmp_path):
    with pytest.raises(InputError, match="semalign init"):
        load_run(tmp_path)
    (tmp_path / "params.yaml").touch()
    with pytest.raises(InputError, match="run `dvc repro`"):
        load_run(tmp_path)


def test_every_method_is_a_metric_and_its_tuned_values_are_recorded(finished):
    project, _, maps = finished
    assert summary(project) == {f"{name}_{task}_map": value for (name, task), value in maps.items()}
    tuned = record(project, "tuned")
    assert tuned["cca"]["ridge"] in (1, 3, 10, 30)
    assert tuned["image_classifier"]["c"] > 0
    assert "qbse" not in tuned


def test_the_record_states_the_features_that_really_ran(finished, tmp_path):
    features = record(finished[0], "protocol")["features"]
    assert (features["image"]["encoder"], features["image"]["columns"]) == ("sift", 32)
    assert features["text"]["encoder"] == "tfidf"

    rng = np.random.default_rng(0)
    labels = np.arange(60) % 3
    sides = {side: np.eye(5)[labels] + rng.normal(size=(60, 5)) for side in "IT"}
    np.savez(tmp_path / "given.npz", L=labels + 1, **sides)
    source = str(tmp_path / "given.npz")
    run_in_process(tmp_path / "project", source=source, transductive=True, baselines=[])
    given = record(tmp_path / "project", "protocol")
    assert given["features"]["text"] == {"encoder": "precomputed", "columns": 5, "model": None}
    assert given["features"]["image"]["encoder"] == "precomputed"
    assert (given["dataset"], given["transductive"]) == ("given.npz", False)
