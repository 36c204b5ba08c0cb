import shutil
from pathlib import Path
from statistics import mean

import numpy as np
import pytest
import pytrec_eval
from projects import read_rows

from semalign.cli import main
from semalign.core.outputs import write_output
from semalign.lab.evaluation.outside import read_outside
from semalign.lab.evaluation.protocol import Protocol
from semalign.lab.evaluation.scoring import score
from semalign.lab.methods.tasks import SCORED_TASKS
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import read_held_out, read_results, read_truth
from semalign.lab.report.rows import export_rows, parse_rows
from stages import captions


def test_trec_eval_gives_our_map(semalign):
    semalign("export trec ris pfar cca")
    rows = [
        row for row in read_rows(Path("metrics/results.csv")) if row["method"] in "ris pfar cca"
    ]
    assert len(rows) == 9
    for row in rows:
        with Path(f"report/trec/{row['task']}.qrels").open() as file:
            judge = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(file), {"map"})
        with Path(f"report/trec/{row['task']}.{row['method']}.run").open() as file:
            run = pytrec_eval.parse_run(file)
        if row["method"] != "pfar":  # Its clipped coordinates tie.
            assert all(len(set(scores.values())) == len(scores) for scores in run.values())
            found = mean(query["map"] for query in judge.evaluate(run).values())
            assert found == pytest.approx(float(row["map"]), abs=1e-6)
        assert len(run) == int(row["queries"])


def test_a_run_stops_at_its_depth_and_agrees_down_to_it(semalign):
    semalign("export trec ris --depth 10 --out short")
    [row] = [row for row in read_rows(Path("metrics/results.csv")) if row["method"] == "ris"]
    qrels = pytrec_eval.parse_qrel(Path("short/image_to_image.qrels").read_text().splitlines())
    run = pytrec_eval.parse_run(Path("short/image_to_image.ris.run").read_text().splitlines())
    assert set(map(len, run.values())) == {10}
    found = pytrec_eval.RelevanceEvaluator(qrels, {"ndcg_cut_10"}).evaluate(run).values()
    assert mean(query["ndcg_cut_10"] for query in found) == pytest.approx(float(row["ndcg_at_10"]))


@pytest.mark.parametrize(
    "command", ["trec posterior --out back", "embeddings posterior --out back.npz"]
)
def test_an_export_comes_back_as_an_outside_method_with_the_same_scores(semalign, command):
    semalign(f"export {command}")
    truth, protocol = read_truth(), Protocol()
    embeddings = read_outside(Path(command.split()[-1]), read_held_out(), protocol, truth)
    found, expected = score(embeddings, truth, protocol), read_results(["posterior"])["posterior"]
    assert list(found) == list(expected) == list(SCORED_TASKS)
    for task, scores in found.items():
        assert scores.measures["map"] == pytest.approx(expected[task].measures["map"])


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("report --out own/notes.html", "notes.html"),
        ("export tables --out own", "tables.tex"),
        ("export trec --out own", "text_to_image.qrels"),
        ("export data --out own/data.npz", "data.npz"),
        ("export embeddings ris --out own/ris.npz", "ris.npz"),
        ("table --out own", "comparison.csv"),
    ],
)
def test_a_users_file_is_never_replaced(semalign, capsys, tmp_path, command, file):
    (tmp_path / file).write_text("mine")
    with pytest.raises(SystemExit):
        semalign(command.replace("own", str(tmp_path)))
    assert f"{file} exists" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_export_of_other_results_is_marked(semalign):
    write_output(Path("old/tables.md"), "0.5", run="another")
    semalign("export embeddings ris --out old/ris.npz")
    assert Path("old/STALE.txt").read_text().split("\n")[1:] == ["tables.md", ""]


def test_exported_data_has_a_row_per_item_and_a_clean_split(semalign):
    semalign("export data")
    data = np.load("report/data.npz")
    assert data["id"][7] == "item 7 é"
    assert data["image_features"].shape == (90, 32)
    assert data["text_features"].shape == (90, 6)
    assert data["image_smn"].shape == data["labels"].shape
    assert (data["text_smn"].argmax(axis=1) == data["labels"].argmax(axis=1)).mean() > 0.5
    assert (data["train"] != data["query"]).all()
    assert data["classes"][data["labels"][0]].tolist() == ["stripes"]


def test_tables_hold_the_results_and_keep_class_names_as_text(semalign):
    semalign("export tables")
    markdown, latex = (Path(f"report/tables.{kind}").read_text() for kind in ("md", "tex"))
    for row in read_rows(Path("metrics/results.csv")):
        interval = f"{float(row['map_low']):.3f} to {float(row['map_high']):.3f}"
        assert interval in markdown
        assert interval in latex
    assert r"\<script\>alert(1)\</script\> \& \$x\_1\$" in markdown
    assert r"\textgreater{} \& \$x\_1\$ 50\%" in latex


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("export trec mcu", "scored no 'mcu'"),
        ("export data --out data.csv", "should end in .npz"),
        ("report --studies simplx", "none of simplex"),
        ("report --out page.pdf", "should end in .html"),
    ],
)
def test_a_wrong_request_is_refused(semalign, capsys, command, message):
    with pytest.raises(SystemExit):
        semalign(command)
    assert message in capsys.readouterr().err


def test_exported_data_is_stale_once_its_captions_are_no_longer_scored(
    finished, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "project"))
    main(["export", "data", "--out", "mine/data.npz"])
    assert "caption_id" in np.load("mine/data.npz")
    captions.main(Params())
    main(["export", "data", "--out", "mine/newer.npz"])
    assert "data.npz" in Path("mine/STALE.txt").read_text()


def test_a_class_name_that_a_spreadsheet_would_run_comes_back_as_it_was(tmp_path):
    rows = [{"class": name, "map": 0.5} for name in ("=1+1", "-cold", "'+", "two\u2028lines")]
    export_rows(tmp_path / "classes.csv", rows)
    assert parse_rows((tmp_path / "classes.csv").read_text(encoding="utf-8")) == rows
