"""`sweep --values`. test_dvc.py compares its figures with those of DVC's experiments."""

import shlex
import shutil
from pathlib import Path

import pytest
from projects import SMALL, read_rows, run_in_process, write_params, write_rows

from semalign.cli import main
from semalign.lab.experiments.series import Experiment, Series
from semalign.lab.experiments.sweep import parse_values, verdict
from semalign.lab.pipeline import runner


@pytest.fixture
def project(tmp_path, rows, monkeypatch):
    for row in rows[::4]:
        row["text"] = "onion"  # Misleading captions make rho matter.
    write_rows(tmp_path / "pictures/manifest.csv", rows)
    write_params(tmp_path / "project", source="../pictures", **SMALL)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def test_it_scores_on_validation_and_reruns_only_what_the_key_affects(project, capsys, monkeypatch):
    settings = SMALL | {"source": "../pictures", "evaluate_on": "validation"}
    maps = {
        rho: run_in_process(project.parent / "apart", rho=rho, **settings)["ris", "image_to_image"]
        for rho in (1e-5, 100)
    }
    assert len(set(maps.values())) == 2
    ran, call, params = [], runner._call, Path("params.yaml").read_bytes()
    monkeypatch.setattr(runner, "_call", lambda s, params: (ran.append(s.name), call(s, params)))

    main(["sweep", "rho", "--values", "100,1e-5"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "Scored on the validation split"
    assert ["ris", *(f"{value:.4f}" for value in maps.values())] in map(str.split, lines)
    assert shlex.split(lines[-3]) == ["dvc", "exp", "run", "-S", f"rho={max(maps, key=maps.get)}"]
    assert {name for name in ran if ran.count(name) > 1} == {"ris", "evaluate@ris"}
    saved = [row for row in read_rows(Path("report/sweep-rho.csv")) if row["method"] == "ris"]
    assert {float(row["value"]): float(row["map"]) for row in saved} == maps
    assert all(float(row["map_low"]) < float(row["map"]) <= float(row["map_high"]) for row in saved)
    assert sorted(path.name for path in project.iterdir()) == ["params.yaml", "report"]
    assert Path("params.yaml").read_bytes() == params


def test_a_model_is_found_by_a_relative_path(tmp_path, joint, tiny_model, monkeypatch, capsys):
    models = {name: {"model": "models/mine/tiny"} for name in ("neural_image", "neural_text")}
    write_params(tmp_path / "project", **joint | models)
    shutil.copytree(tiny_model, tmp_path / "project/models/mine/tiny")
    monkeypatch.chdir(tmp_path / "project")
    main(["sweep", "rho", "--values", "1"])
    assert "Image to image" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("key", "values", "maps", "ending"),
    [
        ("cca.ridge", [(1, 3), 10], [0.5, 0.4], "-S 'cca.ridge=[1,3]'"),
        ("neural_text.model", ["a", "é,b"], [0.4, 0.5], shlex.quote("neural_text.model='é,b'")),
        ("rho", [1, 2], [0.5, 0.5], "dvc exp run -S rho=1"),
        ("min_class_size", [2, 9], [0.4, 0.5], "and not the methods."),
        ("split.gallery", ["test", "train"], [0.4, 0.5], "and not the methods."),
    ],
)
def test_the_verdict_names_a_winner_only_where_there_is_one(key, values, maps, ending):
    experiments = [
        Experiment("", {key: value}, [{"method": "pfar", "task": "image_to_text", "map": found}])
        for value, found in zip(values, maps, strict=True)
    ]
    assert verdict(Series(key, experiments, {})).endswith(ending)


def test_values_are_typed_as_in_params_yaml():
    assert parse_values("1e-5, 2,kl,[1,3],null,true") == [1e-5, 2, "kl", [1, 3], None, True]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("roh --values 1,2", "did you mean rho"),
        ("rho --values 1,-2", "rho: should be greater"),
        ("pfar.neighbours --values 4,many", "pfar.neighbours: should be a valid integer"),
        ("rho --values 1,,2", "--values: "),
        ("rho --values ''", "give at least one"),
        ("rho --values 1,2 --out mine.png", "mine.png exists"),
        ("rho --values 1,2 --out figure.txt", "should end in"),
    ],
)
def test_a_mistake_is_named_before_any_work(project, capsys, monkeypatch, arguments, message):
    monkeypatch.delattr(runner.Runner, "run")
    Path("mine.png").write_text("mine")
    with pytest.raises(SystemExit):
        main(["sweep", *shlex.split(arguments)])
    assert message in capsys.readouterr().err
    assert Path("mine.png").read_text() == "mine"
