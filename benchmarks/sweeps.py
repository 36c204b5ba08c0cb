"""The pipeline's rows of the speed table: a first run, a sweep, and one more experiment."""

import sys
import tarfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import ROOT, Cost, Row, middle, new_project, run, set_parameter
from semalign.lab.pipeline.template import editable_yaml, yaml_text

RHOS = [f"{rho:.2g}" for rho in np.geomspace(1e-5, 10, 20)]
NEW_RHOS = (0.2, 0.3, 0.4)
RELEASED_PROJECT = ROOT / "tests/fixtures/second-release-project.tar.xz"
EMPTY_PIPELINE = "stages:\n  empty:\n    cmd: exit 0\n    params: [rho]\n"


def rows(data: Path, work: Path) -> Iterator[Row]:
    """Every row, on Pascal Sentences."""
    source = data / "pascal-sentences"
    yield from first_tables(source, work)
    project = finish(new_project(work / "whole", source))
    yield one_more_rho(project, empty_project(work / "empty"))
    yield sweep(project, finish(released_project(work / "released", source)))


def first_tables(source: Path, work: Path) -> Iterator[Row]:
    """From raw files to scores. Like the plain script, we run no baseline and try one distance."""
    plain = run(ROOT, sys.executable, "-m", "benchmarks.plain_pipeline", source)
    print("The plain script's scores:", plain.output, sep="\n")
    commands = {
        "`dvc repro`": "dvc repro report",
        "`semalign sweep` of one value": "semalign sweep rho --values 0.01 --evaluate-on test",
    }
    for title, command in commands.items():
        project = new_project(work / command.split()[0], source)
        params = editable_yaml(project / "params.yaml")
        params["baselines"] = []
        params["pfar"]["distance"] = "dot"
        (project / "params.yaml").write_text(yaml_text(params))
        ours = run(project, *command.split(), SEMALIGN_HOME=f"{project}-home")
        yield f"Pascal, raw files to tables, {title}", "a plain script", ours, plain


def one_more_rho(project: Path, empty: Path) -> Row:
    """The medians of an experiment in our project and in one that does nothing, in turns."""
    ours = []
    theirs = []
    for rho in NEW_RHOS:
        ours.append(experiment(project, rho))
        theirs.append(experiment(empty, rho))
    work = "One more `rho` on Pascal, `dvc exp run`"
    return work, "a project with one empty stage", middle(ours), middle(theirs)


def sweep(project: Path, released: Path) -> Row:
    """Our sweep, beside as many experiments of the previous release, of which three are timed."""
    ours = run(project, "semalign", "sweep", "rho", "--values", ",".join(RHOS))
    one = middle([experiment(released, rho) for rho in NEW_RHOS])
    theirs = replace(one, seconds=len(RHOS) * one.seconds)
    work = f"{len(RHOS)} values of `rho` on Pascal, `semalign sweep`"
    return work, f"{len(RHOS)} × one `dvc exp run` of version 0.2.0", ours, theirs


def experiment(project: Path, rho: float) -> Cost:
    """The cost of one DVC experiment."""
    return run(project, "dvc", "exp", "run", "-S", f"rho={rho}")


def finish(project: Path) -> Path:
    """Run the pipeline on the validation split, which is what a sweep scores, and commit."""
    set_parameter(project, "evaluate_on", "validation")
    run(project, "dvc", "repro")
    commit(project)
    return project


def released_project(folder: Path, source: Path) -> Path:
    """A project as the previous release made it, with that release's code."""
    with tarfile.open(RELEASED_PROJECT) as archive:
        archive.extractall(folder, filter="data")
    set_parameter(folder, "source", str(source.resolve()))
    start_git(folder)
    return folder


def empty_project(folder: Path) -> Path:
    """A DVC project whose one stage does nothing."""
    folder.mkdir()
    (folder / "dvc.yaml").write_text(EMPTY_PIPELINE)
    (folder / "params.yaml").write_text("rho: 0.01\n")
    start_git(folder)
    for command in ("init", "config core.analytics false", "config core.check_update false"):
        run(folder, "dvc", *command.split(), DVC_NO_ANALYTICS="1")
    return finish(folder)


def start_git(folder: Path) -> None:
    """Make a folder a repository with an author."""
    for command in ("init", "config user.name semalign", "config user.email semalign@localhost"):
        run(folder, "git", *command.split())


def commit(project: Path) -> None:
    """Commit all that has changed."""
    run(project, "git", "add", "--all")
    run(project, "git", "commit", "--message", "Record a run")
