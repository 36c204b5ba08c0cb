"""The project's finished DVC experiments, and whether a run's results are up to date."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError
from semalign.core.registry import MAIN_METHODS
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import parse_yaml, read_yaml
from semalign.lab.pipeline.template import NOT_RUN
from semalign.lab.report.experiments import CODE, DATA, Experiment
from semalign.lab.report.rows import parse_rows

logger = logging.getLogger(__name__)

FOR_SEARCH = ("model", "index")
"""No result reads these stages' outputs, so they may be out of date."""


def read_experiments() -> list[Experiment]:
    """The last commit and the experiments made from it, oldest first, if they have results."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo() as repo:
            experiments = list(_finished(repo))
    except DvcException as error:
        raise InputError(
            f"run this in a project with a Git commit, when DVC is idle: {error}"
        ) from None
    if not experiments:
        raise InputError("the last commit has no finished experiment: see `dvc exp show`")
    return experiments


def changed_since_run() -> list[str]:
    """What makes the workspace's results out of date, as far as dvc.lock tells."""
    if not paths.RESULTS.exists():
        return []
    return _changes(read_yaml(paths.PARAMS), read_yaml(paths.LOCK).get("stages", {}))


def flat(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Parameters by dotted name, with tuples for lists."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", tuple(value) if isinstance(value, list) else value


def _finished(repo: Any) -> Iterator[Experiment]:
    head, queue = repo.scm.get_rev(), repo.experiments.celery_queue
    failed = (done.entry for done in queue.iter_failed())
    for state, entries in {"queued": queue.iter_queued(), "failed": failed}.items():
        if count := sum(entry.baseline_rev == head for entry in entries):
            logger.warning(f"{state} experiments, left out: {count}; see `dvc queue status`")
    listed = repo.experiments.ls()[head]
    listed.sort(key=lambda found: (repo.scm.resolve_commit(found[1]).commit_time, found[0]))
    for name, commit in [("HEAD", head), *listed]:
        try:
            yield _read_experiment(name, repo.scm.get_fs(commit), repo.scm.root_dir)
        except InputError as error:
            if name != "HEAD":
                logger.warning(f"{name} is left out: {error}")


def _read_experiment(name: str, files: Any, root: str) -> Experiment:
    def text(path: Path) -> str:
        place = f"/{path.resolve().relative_to(root).as_posix()}"
        return files.cat_file(place).decode() if files.exists(place) else ""

    if not (rows := parse_rows(text(paths.RESULTS))):
        raise InputError("it scored nothing")
    values, lock = (parse_yaml(text(path), path) for path in (paths.PARAMS, paths.LOCK))
    stages = lock.get("stages", {})
    if changes := _changes(values, stages):
        raise InputError(f"its results are older than its {changes[0]}")
    source = Path(str(values.get("source"))).resolve()
    inputs = stages.get("ingest", {}).get("deps", [])
    digests = {
        CODE: "".join(out["md5"][:7] for out in stages.get("prepare", {}).get("outs", [])),
        DATA: "".join(dep["md5"][:7] for dep in inputs if Path(dep["path"]).resolve() == source),
    }
    comparisons, protocol = parse_rows(text(paths.COMPARISONS)), text(paths.PROTOCOL) or "{}"
    return Experiment(name, dict(flat(values)) | digests, rows, comparisons, json.loads(protocol))


def _changes(values: dict[str, Any], locked: dict[str, Any]) -> list[str]:
    """The parameters that differ from what some stage read, and the files on which two differ."""
    # The lock file keeps the stages of methods that have since been removed.
    methods = *MAIN_METHODS, *(values.get("baselines") or ()), *(values.get("outside") or ())
    changes, versions = [], defaultdict(set)
    for name, stage in locked.items():
        if name.partition("@")[2] in ("", "image", "text", *methods) and name not in FOR_SEARCH:
            changes += ["code"] * (stage.get("cmd") == NOT_RUN)
            read = stage.get("params", {}).get(paths.PARAMS.name, {})
            changes += [key for key, value in read.items() if value != values.get(key)]
            for file in (*stage.get("deps", ()), *stage.get("outs", ())):
                versions[file["path"]].add(file.get("md5"))
    return [*dict.fromkeys(changes), *(path for path, seen in versions.items() if len(seen) > 1)]
