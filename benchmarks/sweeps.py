"""The pipeline's rows of the speed table: a first run, a sweep, and one more experiment."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import ROOT, Cost, Row, middle, new_project, run, set_parameter
from semalign.lab.pipeline.template import editable_yaml, yaml_text

RHOS = ",".join(f"{rho:.2g}" for rho in np.geomspace(1e-5, 10, 20))
EMPTY_PIPELINE = "stages:\n  empty:\n    cmd: exit 0\n    params: [rho]\n"
EMPTY = "a project with one empty stage"


def rows(data: Path, work: Path) -> Iterator[Row]:
    source = data / "pascal-sentences"
    yield from first_tables(source, work)
    project = new_project(work / "whole", source)
    set_parameter(project, "evaluate_on", "validation")
    run(project, "dvc", "repro")
    commit(project)
    ours, queued_seconds = sweeps(project)
    one_more, idle, empty = experiments(project, empty_project(work / "empty"))
    # DVC's worker is no child of the command. It needs the memory of any other experiment.
    queued = replace(one_more, seconds=queued_seconds)
    yield "20 values of `rho` on Pascal, `semalign sweep`", "20 queued experiments", ours, queued
    yield "One more `rho` on Pascal, `dvc exp run`", EMPTY, one_more, empty
    yield "`dvc exp run` when no stage has to run", EMPTY, idle, empty


def first_tables(source: Path, work: Path) -> Iterator[Row]:
    """From an empty vector store. Like the script, we run no baseline and try one distance."""
    plain = run(ROOT, sys.executable, "-m", "benchmarks.plain_pipeline", source)
    print("The plain script's scores:", plain.output, sep="\n")
    for title, command in {
        "`dvc repro`": "dvc repro report",
        "`semalign sweep` of one value": "semalign sweep rho --values 0.01 --evaluate-on test",
    }.items():
        project = new_project(work / command.split()[0], source)
        params = editable_yaml(project / "params.yaml")
        params["baselines"], params["pfar"]["distance"] = [], "dot"
        (project / "params.yaml").write_text(yaml_text(params))
        ours = run(project, *command.split(), SEMALIGN_HOME=f"{project}-home")
        yield f"Pascal, raw files to tables, {title}", "a plain script", ours, plain


def sweeps(project: Path) -> tuple[Cost, float]:
    """Our cost, and the queue's seconds. Both start from a finished run, and end with tables."""
    ours = run(project, "semalign", "sweep", "rho", "--values", RHOS)
    queued = [
        run(project, "dvc", "exp", "run", "--queue", "-S", f"rho={RHOS}", "report"),
        run(project, "dvc", "exp", "run", "--run-all"),
        run(project, "semalign", "sweep", "rho"),
    ]
    with_head = run(project, "semalign", "sweep", "rho", "--values", f"{RHOS},0.01").output
    if not with_head.startswith(queued[-1].output.removesuffix("report/sweep-rho.png\n")):
        raise SystemExit(f"the two sweeps disagree:\n{with_head}\n{queued[-1].output}")
    return ours, sum(cost.seconds for cost in queued)


def experiments(project: Path, empty: Path) -> list[Cost]:
    """The medians of a new `rho`, of the same again, and of a new one in the empty project."""
    rounds = [
        [run(at, "dvc", "exp", "run", "-S", f"rho={rho}") for at in (project, project, empty)]
        for rho in (0.2, 0.3, 0.4)
    ]
    return list(map(middle, zip(*rounds, strict=True)))


def empty_project(folder: Path) -> Path:
    folder.mkdir()
    (folder / "dvc.yaml").write_text(EMPTY_PIPELINE)
    (folder / "params.yaml").write_text("rho: 0.01\n")
    for command in (
        "git init",
        "git config user.name semalign",
        "git config user.email semalign@localhost",
        "dvc init",
        "dvc config core.analytics false",
        "dvc config core.check_update false",
        "dvc repro",
    ):
        run(folder, *command.split(), DVC_NO_ANALYTICS="1")
    commit(folder)
    return folder


def commit(project: Path) -> None:
    run(project, "git", "add", "--all")
    run(project, "git", "commit", "--message", "Record a run")
