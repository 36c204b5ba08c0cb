"""The last run of a project: whether it is up to date, and its matrices by name."""

from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from semalign.core.errors import InputError
from semalign.core.estimator import Estimator
from semalign.core.features import MODALITIES
from semalign.lab.migrations import require_named_matrices
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import (
    is_fitted,
    read_features,
    read_smn,
    read_training_rows,
    read_training_smn,
)
from semalign.lab.pipeline.matrices import read_matrices
from semalign.lab.pipeline.params import Params

FITTED_MATRICES = {
    "codebook": (paths.CODEBOOK, "centres_"),
    "word_topics": (paths.TOPICS, "word_topics_"),
    "ris_operators": (paths.method("ris"), "operators_"),
}
"""The papers' matrices that are part of an estimator: its file, and the attribute."""


def load_run(project: str | Path = ".") -> dict[str, Any]:
    """The matrices of a project's last run, by name. docs/projects.md lists the names.

    Matrices of items have a row for each entry of `id`. Labels and SMNs have a column for each
    entry of `classes`.

    Raises:
        InputError: The run is unfinished or out of date. The message says what to run.
    """
    with chdir(project):
        require_named_matrices(Path())
        with finished_run("report") as params:
            return read_data() | _fitted_matrices() | _method_matrices(params.methods)


@contextmanager
def finished_run(*stages: str) -> Iterator[Params]:
    """Give the parameters to a block that reads these stages' files, if those are up to date."""
    params = Params.read()
    reason = next(_stale_reasons(stages, params.source), None)
    if reason:
        raise InputError(f"the results are out of date ({reason}): run `dvc repro` first")
    try:
        yield params
    except FileNotFoundError as error:
        raise InputError(f"there is no {error.filename}: run `dvc repro` first") from None


def read_data() -> dict[str, Any]:
    """The ids, labels, split, features and SMNs, with a row for each item."""
    matrices = read_matrices(paths.ITEMS, "id", "classes", "labels", "group")
    rows = np.arange(len(matrices["id"]))
    held_out = read_matrices(paths.HELD_OUT)
    matrices["train"] = np.isin(rows, read_training_rows())
    matrices["query"] = np.isin(rows, held_out["query_rows"])
    matrices["gallery"] = np.isin(rows, held_out["gallery_rows"])
    for modality in MODALITIES:
        features = read_features(modality)
        matrices[f"has_{modality}"] = features.present
        matrices[f"{modality}_features"] = features.values
        matrices[f"{modality}_smn"] = read_smn(modality)
    return matrices


def _stale_reasons(stages: Sequence[str], source: Path) -> Iterator[str]:
    """What `dvc status` reports of these stages and of those that they read from, in words.

    This also catches the files that an experiment leaves in data/ after a `git checkout`. A
    missing source is no reason, since a clone may well lack it.
    """
    if not Path(".dvc").is_dir():  # The stages ran in process, so there is only one run.
        return
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo() as repo:
            status = repo.status(targets=list(stages), with_deps=True)
    except DvcException as error:
        raise InputError(f"DVC cannot tell whether the results are up to date: {error}") from None
    for stage, findings in status.items():
        if "changed command" in findings:
            yield f"the stage {stage} has not run"
        for finding in findings:
            if not isinstance(finding, dict):
                continue
            for path, state in finding.get("changed deps", {}).items():
                if isinstance(state, dict):
                    yield f"the parameter {next(iter(state))} has changed"
                elif source.exists() or Path(path).absolute() != source.absolute():
                    yield f"{path} is not what the stage {stage} read"
            for path in finding.get("changed outs", {}):
                yield f"{path} is not from the run that dvc.lock records"


def _fitted_matrices() -> dict[str, Any]:
    matrices = read_matrices(paths.DESCRIPTORS)
    for modality in MODALITIES:
        matrices[f"{modality}_training_smn"] = read_training_smn(modality)
    for name, (file, attribute) in FITTED_MATRICES.items():
        state = vars(Estimator.load(file)) if is_fitted(file) else {}
        if attribute in state:
            matrices[name] = state[attribute]
    return matrices


def _method_matrices(methods: list[str]) -> dict[str, Any]:
    matrices = {}
    for method in methods:
        # A query with nothing relevant has a vector and no score, so each file has its own ids.
        for kind, file in (("vectors", paths.embeddings(method)), ("scores", paths.scores(method))):
            for name, values in read_matrices(file).items():
                if "/" in name:  # The others belong to no task, and are no matrices.
                    matrices[f"{kind}/{method}/{name}"] = values
    return matrices
