"""Collections with captions alone, labels alone, neither, or several captions to a picture."""

import shutil

import numpy as np
import pytest
import tiny
from PIL import Image
from projects import SMALL, read_rows, run_in_process, write_params, write_rows

from semalign import Searcher
from semalign.core.errors import InputError
from semalign.encoders.neural import NeuralImageEncoder
from semalign.lab.pipeline.runner import Runner

ACROSS = {"image_to_text", "text_to_image"}


@pytest.mark.parametrize(
    ("columns", "scored", "notice"),
    [
        (["image", "text"], {("cca", task) for task in ACROSS}, "left out: ris"),
        (
            ["image", "label"],
            {("qbse", "image_to_image"), ("posterior", "image_to_image")},
            "cca, for want of captioned pictures",
        ),
        (["image"], set(), "nothing to score"),
    ],
)
def test_a_collection_gets_the_methods_that_it_can_feed(
    tmp_path, rows, caplog, columns, scored, notice
):
    source, project = tmp_path / "pictures", tmp_path / "project"
    write_rows(source / "manifest.csv", [{name: row[name] for name in columns} for row in rows])
    write_params(project, source=str(source), **SMALL)
    Runner(project).run()
    results = read_rows(project / "metrics/results.csv")
    assert {(r["method"], r["task"]) for r in results if r["task"] != "word_to_image"} == scored
    assert caplog.text.count("left out:") == 1
    assert notice in caplog.text
    assert Searcher(project / "data/index").search(image=source / "7.png", k=1)[0].id == "7.png"


def test_captions_in_rows_score_as_they_do_in_one_cell(tmp_path, rows):
    settings = SMALL | {"source": str(tmp_path / "pictures")}
    run_in_process(tmp_path / "cell", **settings)
    halves = [
        row | {"text": " ".join(row["text"].split()[half])}
        for half in (slice(1), slice(1, None))
        for row in rows
    ]
    write_rows(tmp_path / "pictures/manifest.csv", halves)
    run_in_process(tmp_path / "rows", **settings)
    cell, apart = (
        [r for r in read_rows(tmp_path / name / "metrics/results.csv") if "word" not in r["task"]]
        for name in ("cell", "rows")
    )
    assert any(row["own_pair_at_10"] for row in cell)
    assert apart == cell


def test_a_picture_on_both_sides_of_a_given_split_gets_a_warning(tmp_path, rows, caplog):
    rows = [row | {"split": "train" if n < 42 else "test"} for n, row in enumerate(rows)]
    write_rows(tmp_path / "pictures/manifest.csv", [*rows, rows[0] | {"split": "test"}])
    write_params(tmp_path / "project", source=str(tmp_path / "pictures"))
    Runner(tmp_path / "project").run("split")
    assert "pictures on both sides" in caplog.text


def test_a_copy_of_a_picture_stays_on_its_side_of_a_drawn_split(tmp_path, rows):
    source = tmp_path / "pictures"
    copies = [row | {"image": row["image"].replace("png", "bmp")} for row in rows]
    for row, copy in zip(rows, copies, strict=True):
        Image.open(source / row["image"]).save(source / copy["image"])
    write_rows(source / "manifest.csv", rows + copies)
    write_params(tmp_path / "project", source=str(source))
    Runner(tmp_path / "project").run("split")
    trained = set(np.load(tmp_path / "project/data/split/training.npz")["id"])
    assert len(trained) == 84
    assert len({name.split(".")[0] for name in trained}) == 42


def test_the_digest_follows_a_picture_outside_the_source(tmp_path, rows):
    def digest():
        Runner(tmp_path / "project").run("digest")
        return (tmp_path / "project/data/ingest/digest.json").read_text()

    write_params(tmp_path / "project", source=str(tmp_path / "pictures/manifest.csv"))
    before = digest()
    (tmp_path / "pictures/0.png").touch()
    assert digest() == before
    shutil.copyfile(tmp_path / "pictures/1.png", tmp_path / "pictures/0.png")
    assert digest() != before


def test_a_joint_encoder_brings_zero_shot_and_class_names(tmp_path, joint):
    settings = joint | {"class_names": True, "baselines": ["zero_shot"]}
    with pytest.raises(InputError, match="class_names needs one joint model"):
        run_in_process(tmp_path / "project", **settings | {"image_encoder": "sift"})
    maps = run_in_process(tmp_path / "project", **settings)
    assert maps["zero_shot", "text_to_image"] > 0.5
    assert maps["posterior", "image_to_image"] > 0.8


def test_a_new_project_on_the_same_pictures_encodes_nothing(tmp_path, joint, monkeypatch):
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path / "home"))  # Others draw these pictures too.
    first = run_in_process(tmp_path / "first", **joint)
    copy = shutil.copytree(joint["source"], tmp_path / "copy")
    monkeypatch.setattr(NeuralImageEncoder, "embed", lambda *_: pytest.fail("it encodes"))
    assert run_in_process(tmp_path / "second", **joint | {"source": str(copy)}) == first
    tiny.draw("red", "circle", seed=99).save(copy / "000.png")
    with pytest.raises(pytest.fail.Exception, match="it encodes"):
        run_in_process(tmp_path / "second", **joint | {"source": str(copy)})
