"""The project's finished DVC experiments, read from their Git commits."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from semalign.core.digests import short_digest
from semalign.core.errors import InputError
from semalign.core.registry import MAIN_METHODS
from semalign.lab.experiments.series import CODE, DATA, Experiment
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import flat, parse_yaml, value_at
from semalign.lab.pipeline.template import NOT_RUN
from semalign.lab.report.rows import parse_rows

logger = logging.getLogger(__name__)

BESIDE_THE_RESULTS = ("demo", "model", "index")
"""These stages may be out of date in an experiment whose results are not."""


def read_experiments(names: Sequence[str] = ()) -> list[Experiment]:
    """The named ones; by default HEAD and those made from it that have results, oldest first."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo() as repo:
            finished = {experiment.name: experiment for experiment in _finished(repo)}
    except DvcException as error:
        raise InputError(
            f"run this in a project with a Git commit, when DVC is idle: {error}"
        ) from None
    if not finished:
        raise InputError("the last commit has no finished experiment: see `dvc exp show`")
    for name in names:
        if name not in finished:
            raise InputError(f"{name!r} is none of the experiments {', '.join(finished)}")
    return [finished[name] for name in names or finished]


def _finished(repo: Any) -> Iterator[Experiment]:
    head = repo.scm.get_rev()
    queue = repo.experiments.celery_queue
    unfinished = {
        "queued": queue.iter_queued(),
        "failed": (done.entry for done in queue.iter_failed()),
    }
    for state, entries in unfinished.items():
        count = sum(entry.baseline_rev == head for entry in entries)
        if count:
            logger.warning(f"{state} experiments, left out: {count}; see `dvc queue status`")
    commits = dict(repo.experiments.ls()[head])
    times = {name: repo.scm.resolve_commit(commit).commit_time for name, commit in commits.items()}
    for name in ["HEAD", *sorted(commits, key=lambda name: (times[name], name))]:
        try:
            yield _read_experiment(name, commits.get(name, head), repo.scm)
        except InputError as error:
            if name != "HEAD":
                logger.warning(f"{name} is left out: {error}")


def _read_experiment(name: str, commit: str, git: Any) -> Experiment:
    files = git.get_fs(commit)

    def text(path: Path) -> str:
        place = f"/{path.resolve().relative_to(git.root_dir).as_posix()}"
        return files.cat_file(place).decode() if files.exists(place) else ""

    rows = parse_rows(text(paths.RESULTS))
    if not rows:
        raise InputError("it scored nothing")
    values = parse_yaml(text(paths.PARAMS), paths.PARAMS)
    stages = _stages_behind_results(parse_yaml(text(paths.LOCK), paths.LOCK), values)
    change = next(_changes(values, stages.values()), None)
    if change:
        raise InputError(f"its results are older than its {change}")
    return Experiment(
        name=name,
        parameters=flat(values) | _code_and_data(values, stages),
        results=rows,
        comparisons=parse_rows(text(paths.COMPARISONS)),
        protocol=json.loads(text(paths.PROTOCOL) or "{}"),
        commit=git.get_rev()[:7],  # An experiment's own commit is not pushed with the branch.
    )


def _stages_behind_results(lock: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """dvc.lock also keeps the stages of methods that have since been dropped."""
    current = {f"smn@{modality}" for modality in ("image", "text")}
    current |= {f"evaluate@{name}" for name in MAIN_METHODS}
    for stage, key in (("baseline", "baselines"), ("own", "own"), ("outside", "outside")):
        current |= {f"{stage}@{name}" for name in values.get(key) or ()}
    return {
        name: stage
        for name, stage in lock.get("stages", {}).items()
        if name in current or not ("@" in name or name in BESIDE_THE_RESULTS)
    }


def _changes(values: dict[str, Any], stages: Iterable[Any]) -> Iterator[str]:
    """The parameters that differ from what a stage read, and files on which two stages differ."""
    versions = defaultdict(set)
    for stage in stages:
        if stage.get("cmd") == NOT_RUN:
            yield "code"
        read = stage.get("params", {}).get(paths.PARAMS.name, {})
        yield from (key for key, value in read.items() if value != value_at(values, key))
        for file in (*stage.get("deps", ()), *stage.get("outs", ())):
            versions[file["path"]].add(file.get("md5"))
    yield from (path for path, seen in versions.items() if len(seen) > 1)


def _code_and_data(values: dict[str, Any], stages: dict[str, Any]) -> dict[str, str]:
    """Digests of the code and of the source that the stages read."""
    own_files = [entry["file"] for entry in (values.get("own") or {}).values()]
    places = {
        CODE: ["src", "stages", *own_files],
        DATA: [str(values.get("source")), paths.DIGEST],
    }
    read = {
        Path(dep["path"]).absolute(): dep.get("md5")
        for stage in stages.values()
        for dep in stage.get("deps", ())
    }
    digests = {}
    for name, folders in places.items():
        roots = [Path(folder).absolute() for folder in folders]
        inside = [md5 for path, md5 in read.items() if any(map(path.is_relative_to, roots))]
        digests[name] = short_digest(sorted(inside))[:7]
    return digests
