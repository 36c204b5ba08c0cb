import json
from pathlib import Path

import numpy as np
import pytest
from projects import run_in_process
from scipy.io import savemat
from synthetic import labelled_features

from semalign.cli import main
from semalign.core.files import write_json
from semalign.lab.pipeline.params import Params, read_yaml
from semalign.lab.pipeline.paths import PROTOCOLS
from semalign.lab.report.published import PAPERS, WIKIPEDIA_CLASS_SIZES, recognise_dataset


@pytest.fixture
def features_file(tmp_path):
    image, text, labels = labelled_features(count=90, classes=3)
    matrices = {"I": image.values, "T": text.values, "L": labels.astype(int)}
    parts = {"tr": slice(60), "te": slice(60, None)}
    arrays = {f"{k}_{part}": v[rows] for k, v in matrices.items() for part, rows in parts.items()}
    savemat(tmp_path / "drawn.mat", arrays)
    return tmp_path / "drawn.mat"


@pytest.mark.parametrize("name", PAPERS)
def test_a_protocol_is_a_parameter_file_with_its_papers_methods(name):
    params = Params.of(read_yaml(PROTOCOLS / f"{name}.yaml"))
    params.check_sections()
    assert {name, *params.baselines} == set(PAPERS[name].methods)


@pytest.mark.parametrize(("name", "count"), [("pfar", 12), ("ris", 8)])
def test_reproduce_prints_its_rows_and_writes_nothing(
    features_file, tmp_path, monkeypatch, capsys, name, count
):
    monkeypatch.chdir(tmp_path)
    main(["reproduce", name, "--source", "drawn.mat", "--json"])
    printed = capsys.readouterr()
    rows = json.loads(printed.out)
    assert [list(row) for row in rows] == [["task", "method", "map", "published"]] * count
    assert {row["published"] for row in rows} == {None}
    assert rows[0]["method"] == name
    assert rows[0]["map"] > next(row["map"] for row in rows if row["method"] == "random")
    assert "no figures for this source" in printed.err
    assert list(tmp_path.iterdir()) == [features_file]


def test_ris_on_wikipedia_nears_its_paper_under_kl(benchmark_data, tmp_path, monkeypatch, capsys):
    # The other methods would take four fifths of the time. The test above runs them.
    others = {"baselines": [], "pfar": {"distance": "dot"}}
    write_json(tmp_path / "ris.yaml", read_yaml(PROTOCOLS / "ris.yaml") | others)
    monkeypatch.setattr("semalign.lab.pipeline.paths.PROTOCOLS", tmp_path)
    main(["reproduce", "ris", "--source", str(benchmark_data("wikipedia"))])
    printed = capsys.readouterr().out
    [(ours, published)] = [line.split()[1:] for line in printed.splitlines() if line[:4] == "ris "]
    assert float(ours) >= 0.28
    assert published == "0.356"
    words = " ".join(printed.split())
    assert "similarity kl for ris" in words
    assert "pfar" not in words
    assert "own features of 128 columns; the paper has dense SIFT histograms of 1,024" in words


def test_only_the_papers_own_data_get_published_figures():
    names = list("abcdefghij")
    wikipedia = np.repeat(np.eye(10, dtype=bool), WIKIPEDIA_CLASS_SIZES, axis=0)
    assert recognise_dataset(wikipedia, names) == "Wikipedia"
    assert recognise_dataset(wikipedia[1:], names) is None
    assert recognise_dataset(np.repeat(np.eye(20, dtype=bool), 50, axis=0), 2 * names) is None


def test_on_a_sources_own_features_no_encoder_is_said_to_have_run(features_file, monkeypatch):
    project = features_file.with_name("project")
    settings = {"text_encoder": "tfidf", "transductive": True, "baselines": ["qbse"]}
    run_in_process(project, source=str(features_file), **settings)
    monkeypatch.chdir(project)
    main(["report", "--no-studies"])
    main(["export", "tables"])
    latex = Path("report/tables.tex").read_text(encoding="utf-8")
    for caption in (line for line in latex.splitlines() if line.startswith(r"\caption")):
        facts = "drawn.mat, its own test split", "of 24 columns", "similarity dot", "semalign 0."
        assert all(fact in caption for fact in facts)
    page = Path("report/report.html").read_text(encoding="utf-8")
    for word in ("sift", "codebook", "tfidf", "tf-idf", "transductive"):
        assert word not in latex.lower()
        assert not [
            line for line in page.lower().splitlines() if word in line and "base64" not in line
        ]
