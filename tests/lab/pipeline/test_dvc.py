"""The pipeline as users run it, through real DVC. The tests share one project."""

import json
import os
import shutil
import signal
import subprocess

import pytest
import vl_convert
from projects import (
    SMALL,
    draw_collection,
    environment,
    read_rows,
    run,
    stages_run,
    summary,
    write_params,
    write_rows,
)

RIS_MAP = "ris_image_to_image_map"
BASELINE = """
from semalign.lab.methods.baselines.qbse import QBSE


class Mine(QBSE):
    power: float = 1.0
    rho: float = 0.01
"""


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


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A project whose first run was killed, and what the second run printed."""
    folder = tmp_path_factory.mktemp("dvc")
    write_rows(folder / "pictures/manifest.csv", draw_collection(folder / "pictures"))
    run(folder, "semalign init project --source pictures")
    project = folder / "project"
    write_params(project, source=str(folder / "pictures"), **SMALL)
    kill_midway(project)
    output = run(project, "dvc exp run")
    run(project, "git add -A && git commit -m 'First run'")
    return project, output


@pytest.fixture
def project(built):
    yield built[0]
    run(built[0], "git reset --hard && git clean -fd && dvc checkout --force")


def test_a_killed_run_is_finished_and_then_nothing_is_left_to_do(built):
    project, output = built
    assert "report" in stages_run(output)
    assert "codebook" not in stages_run(output)
    assert [
        line for line in output.splitlines() if "WARNING" in line and "killed" not in line
    ] == []
    assert 0 < len(summary(project)) <= 8
    assert list(project.glob("src/semalign/lab/methods/__pycache__/*.pyc"))
    assert stages_run(run(project, "dvc repro")) == set()


def test_rho_reruns_only_ris_and_what_follows(project):
    before = summary(project)
    output = run(project, "dvc exp run -S rho=1")
    assert stages_run(output) == {"plan", "ris", "evaluate@ris", "report", "model"}
    assert {name for name, value in summary(project).items() if value != before[name]} == {RIS_MAP}
    assert RIS_MAP in run(project, "dvc metrics diff")

    plots = json.loads(run(project, "dvc plots diff --json 2>/dev/null"))["data"]
    for name in ("plots/pr.csv", "plots/map.csv"):
        picture = vl_convert.vegalite_to_svg(plots[name][0]["content"])
        assert all(f">{word}<" in picture for word in ("workspace", "HEAD", "ris", "pfar"))


def test_queued_experiments_have_their_own_code_and_the_workspaces_outside_file(project):
    run(project, "semalign export embeddings cca --out report/mine.npz")
    run(project, "dvc exp run --queue -n mine -S +outside.mine=report/mine.npz -S 'rho=1e-5,100'")
    (project / "src/semalign/lab/methods/ris/problem.py").write_text("raise SystemExit(1)")
    run(project, "dvc exp run --run-all && git checkout src")
    queued = run(project, "semalign sweep rho 2>/dev/null")
    assert "1e-05" in queued
    assert (project / "report/sweep-rho.png").stat().st_size > 0

    run(project, "dvc exp apply mine-2")
    rows = read_rows(project / "metrics/results.csv")
    ours, outside = ([row for row in rows if row["method"] == name] for name in ("cca", "mine"))
    assert len(ours) == 2
    assert [row | {"method": "cca"} for row in outside] == ours
    assert any(row["other"] == "mine" for row in read_rows(project / "metrics/comparisons.csv"))

    direct = run(project, "semalign sweep rho --values 1e-5,100 --evaluate-on test 2>/dev/null")
    assert direct[direct.index("Image to image") : direct.index("To choose")] in queued
    assert stages_run(run(project, "dvc repro")) == {"outside@mine"}


def test_a_baseline_is_a_file_a_line_and_a_section_and_reruns_for_each_parameter(project):
    (project / "src/semalign/lab/methods/baselines/mine.py").write_text(BASELINE)
    registry = project / "src/semalign/core/registry.py"
    line = 'BASELINES = {\n    "mine": Entry("Mine", "lab.methods.baselines.mine:Mine"),'
    registry.write_text(registry.read_text().replace("BASELINES = {", line))

    def rerun(**changes):
        settings = SMALL | {"baselines": ["qbse", "mine"], "mine": {"power": 1.0}} | changes
        write_params(project, source=str(project.parent / "pictures"), **settings)
        return stages_run(run(project, "dvc repro baseline@mine baseline@qbse embed"))

    assert rerun() == {"prepare", "plan", "baseline@mine"}
    assert rerun(mine={"power": 2.0}) == rerun(rho=5) == {"plan", "baseline@mine"}


def test_an_experiment_can_be_run_again_after_a_checkout_in_a_clone(built, tmp_path):
    other = shutil.copytree(built[0].parent / "pictures", tmp_path / "other")
    write_rows(other / "manifest.csv", read_rows(other / "manifest.csv")[3:])
    run(tmp_path, f"git clone {built[0]} clone")
    run(clone := tmp_path / "clone", "git config user.name a && git config user.email a@b.c")
    experiment = f"dvc exp run -S source={other} -S text_encoder=tfidf text_features"
    assert "topics" in stages_run(run(clone, experiment))
    run(clone, "git checkout -- .")
    assert "Stage 'ingest' is cached" in run(clone, experiment)


def test_a_corrected_caption_touches_no_image(project):
    manifest = project.parent / "pictures/manifest.csv"
    original = manifest.read_text()
    manifest.write_text(original.replace("zebra", "okapi", 1))
    try:
        ran = stages_run(run(project, "dvc repro image_features text_features"))
    finally:
        manifest.write_text(original)
    assert ran == {"ingest", "topics", "embed@text", "text_features"}


def test_a_bad_parameter_gets_one_line(project):
    output = run(project, "dvc exp run -S 'baselines=[svd]'", succeeds=False)
    assert "'svd' is none of random, qbse" in output
    assert "Traceback" not in output
