"""The pipeline as docs/projects.md runs it, through real DVC. Each test copies one project."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import vl_convert
from dvc.repo import Repo
from projects import (
    SMALL,
    documented,
    draw_collection,
    draw_picture,
    environment,
    read_rows,
    run,
    stages_run,
    summary,
    write_params,
    write_rows,
)

from semalign import Searcher, load_run
from semalign.core.errors import InputError
from semalign.lab.experiments.sweep import run_sweep
from semalign.lab.pipeline.runner import Runner
from semalign.lab.report.exports import export_embeddings, export_trec

# DVC itself calls what its trie library has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

RIS_MAP = "ris_image_to_image_map"
WITHOUT_GIT_IDENTITY = 'export HOME="$PWD" XDG_CONFIG_HOME="$PWD"'


def kill_midway(project):
    repro = subprocess.Popen(
        ["dvc", "repro"],
        cwd=project,
        env=environment(),
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    with repro:
        next(line for line in repro.stdout if b"stages smn" in line)
        os.killpg(repro.pid, signal.SIGKILL)


def changed_stages(project):
    """What `dvc status` names, beside the stage that always runs."""
    with chdir(project), Repo() as repo:
        status = repo.status()
    assert status.pop("digest") == ["always changed"]
    return set(status)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A project on a manifest, whose first run was killed; and what the second run printed."""
    folder = tmp_path_factory.mktemp("dvc")
    write_rows(folder / "photos/manifest.csv", draw_collection(folder / "photos"))
    init, _, _, report = documented("A first run")[0].splitlines()
    run(folder, f"{WITHOUT_GIT_IDENTITY}\n{init}")
    project = folder / "my-search"
    source = str(folder / "photos/manifest.csv")
    write_params(project, source=source, text_encoder="tfidf", **SMALL | {"baselines": ["qbse"]})
    kill_midway(project)
    output = run(project, "dvc exp run")
    run(project, f"git add -A && git commit -m 'First run' && {report}")
    return project, output


@pytest.fixture
def project(built, tmp_path, monkeypatch):
    """A copy of that project, as the working directory."""
    monkeypatch.chdir(shutil.copytree(built[0], tmp_path / "my-search"))
    return Path.cwd()


def test_a_killed_run_is_finished_and_then_nothing_is_left_to_do(built):
    project, output = built
    assert "report" in stages_run(output)
    assert "codebook" not in stages_run(output)
    warnings = [line for line in output.splitlines() if "WARNING" in line]
    assert [line for line in warnings if "killed" not in line] == []
    assert list(project.glob("src/semalign/lab/methods/__pycache__/*.pyc"))
    assert changed_stages(project) == set()
    assert (project / "report/report.html").exists()


def test_the_dag_is_the_papers_chain_and_an_edit_to_ris_shows_in_it(project):
    with Repo() as repo:
        edges = {(before.name, after.name) for after, before in repo.index.graph.edges}
    assert edges >= {
        ("codebook", "image_features"),
        ("topics", "text_features"),
        ("smn@image", "ris"),
        ("smn@text", "ris"),
        ("image_features", "pfar"),
        ("text_features", "pfar"),
    }
    with (project / "src/semalign/lab/methods/ris/regulariser.py").open("a") as file:
        file.write("EDITED = True\n")
    changed = changed_stages(project)
    assert "ris" in changed
    assert not changed & {"ingest", "codebook", "image_features", "smn@image"}


def test_rho_reruns_only_what_follows_ris_and_a_checkout_mixes_nothing(project):
    before = summary(project)
    vectors = np.load(project / "data/embeddings/ris.npz")["image_to_image/gallery_vectors"]
    experiment, show = documented("Experiments and sweeps")[0].splitlines()
    output = run(project, experiment)
    assert stages_run(output) == {"digest", "ris", "evaluate@ris", "report", "model"}
    assert {name for name, value in summary(project).items() if value != before[name]} == {RIS_MAP}
    header = run(project, f"{show} --csv").splitlines()[0]
    assert header == f"Experiment,{RIS_MAP},qbse_image_to_image_map,rho"

    plots = json.loads(run(project, "dvc plots diff --json 2>/dev/null"))["data"]
    for name in ("plots/pr.csv", "plots/map.csv"):
        picture = vl_convert.vegalite_to_svg(plots[name][0]["content"])
        assert all(f">{word}<" in picture for word in ("workspace", "HEAD", "ris", "pfar"))

    run(project, "git reset --hard")  # The experiment's files stay in data/.
    with pytest.raises(InputError, match="run `dvc repro`"):
        list(export_trec(Path("report/trec"), [], depth=None))
    with pytest.raises(InputError, match=r"out of date \(data/.*run `dvc repro`"):
        load_run(project)
    assert stages_run(run(project, "dvc repro")) == {"digest"}
    restored = load_run(project)["vectors/ris/image_to_image/gallery_vectors"]
    assert np.array_equal(restored, vectors)


def test_an_own_method_is_swept_and_compared_over_queued_seeds(project):
    (project / "ridge.py").write_text(documented("Your own method", "python")[0])
    add, sweep, commit, seeds, table = documented("Your own method")[0].splitlines()
    queue, run_queue = seeds.replace("1,2,3,4", "1").split(" && ")
    export_embeddings("pfar", Path("report/mine.npz"))  # Git ignores it.
    output = run(project, f"{add} -S +outside.mine=report/mine.npz")
    assert stages_run(output) == {"digest", "own@ridge", "outside@mine", "report"}
    rows = read_rows(project / "metrics/results.csv")
    ours, outside = ([row for row in rows if row["method"] == name] for name in ("pfar", "mine"))
    assert len(ours) == 2
    assert [row | {"method": "pfar"} for row in outside] == ours
    assert "Best by the mean mAP of ridge" in run(project, sweep)

    run(project, f"{commit}\n{queue} -n second")
    # A queued experiment must not see this.
    (project / "src/semalign/lab/methods/ris/problem.py").write_text("raise SystemExit(1)")
    run(project, f"{run_queue} && git checkout src && {table}")
    comparison = (project / "report/comparison.md").read_text()
    assert re.search(r"(?m)^\| ridge .*±", comparison)

    swept = run_sweep("seed", [1], "test").rows
    run(project, "dvc exp apply second")
    queued = read_rows(project / "metrics/results.csv")
    assert [row["map"] for row in swept] == [float(row["map"]) for row in queued]
    assert "mine, as its file does not fit" in (project / "metrics/protocol.json").read_text()

    with (project / "ridge.py").open("a") as file:
        file.write("EDITED = True\n")
    assert changed_stages(project) == {"own@ridge"}


def test_a_pulled_clone_is_up_to_date_after_a_baseline_is_dropped(project):
    params = project / "params.yaml"
    params.write_text(params.read_text().replace("baselines:\n- qbse", "baselines: []"))
    assert stages_run(run(project, "dvc repro")) == {"digest", "report", "model"}
    run(project, "set -e\n" + documented("Sharing results")[0])
    clone = project.parent / "clone"
    assert changed_stages(clone) == set()
    assert load_run(clone)["id"][0] == "0.png"


def test_a_changed_picture_or_caption_reruns_what_reads_it(built, project, tmp_path):
    photos = built[0].parent / "photos"
    shutil.copytree(photos, tmp_path / "photos")
    try:
        manifest = photos / "manifest.csv"
        manifest.write_text(manifest.read_text().replace("zebra", "okapi", 1))
        ran = stages_run(run(project, "dvc repro image_features text_features"))
        assert ran == {"digest", "ingest", "topics", "text_features"}
        draw_picture("rings", photos / "0.png", np.random.default_rng(1))
        ran = stages_run(run(project, "dvc repro image_features text_features"))
        assert ran == {"digest", "ingest", "codebook", "image_features"}
    finally:
        shutil.copytree(tmp_path / "photos", photos, dirs_exist_ok=True)


def test_a_model_that_learned_from_every_label_searches_other_pictures(project):
    for number in range(3):
        path = project.parent / f"new-photos/{number}.png"
        draw_picture("rings", path, np.random.default_rng(number))
    # The stages are quicker in this process. DVC then checks their outputs, and records the run.
    params = project / "params.yaml"
    params.write_text(params.read_text().replace("evaluate_on: test", "evaluate_on: none"))
    Runner(project).run()
    with Repo() as repo:
        repo.commit(None, force=True)
    output = run(project, "set -e\n" + documented("A first run")[1])
    assert stages_run(output) == {"digest"}
    assert summary(project) == {}

    found = Searcher("data/index").search(text="zebra", k=3)
    assert ["zebra" in result.text for result in found] == [True] * 3
    assert len(Searcher("../new-index").search(text="ripple")) == 3


def test_a_bad_parameter_gets_one_line(project):
    write_params(project, similarity="cos")
    [line] = run(project, "python -m stages digest", succeeds=False).splitlines()
    assert "similarity: should be 'dot', 'kl' or 'correlation'" in line
