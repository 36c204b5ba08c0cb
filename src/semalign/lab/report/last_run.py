"""Reading what the last `dvc repro` left, for the commands that present it."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from semalign.core.digests import file_digest
from semalign.core.errors import InputError
from semalign.core.features import MODALITIES
from semalign.core.files import read_json
from semalign.core.outputs import mark_stale
from semalign.lab.evaluation.protocol import TaskVectors
from semalign.lab.methods.tasks import CAPTION_TASKS, Task
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import read_catalogue
from semalign.lab.pipeline.params import Params, flat, read_yaml
from semalign.lab.pipeline.results import read_classes, read_embeddings, read_truth
from semalign.lab.pipeline.run import finished_run
from semalign.lab.report.provenance import describe_run, describe_similarities
from semalign.lab.report.published import recognise_dataset
from semalign.lab.report.rows import column, read_rows
from semalign.lab.report.run_results import RunResults, why_nothing_is_scored

REPORT_FOLDER = Path("report")


@contextmanager
def last_run(out: Path, needs_scores: bool = True) -> Iterator[tuple[Params, str]]:
    """Give the parameters and a digest of the results, to a command that writes in folder `out`.

    It refuses unless the run is up to date, or without `needs_scores` its features and SMNs.
    Afterwards it marks the exports that show other results as stale.
    """
    stages = ["report"] if needs_scores else ["smn@image", "captions"]
    with finished_run(*stages) as params:
        run = _digest(paths.RESULTS) if needs_scores or paths.RESULTS.exists() else ""
        yield params, run
        present = [run, data_digest()]
    for folder in dict.fromkeys([out, *sorted(REPORT_FOLDER.glob("**/"))]):
        mark_stale(folder, present)


def data_digest() -> str:
    """A digest of what `export data` writes, which a change to a method leaves as it is."""
    files = [*map(paths.features, MODALITIES), *map(paths.smn, MODALITIES)]
    return _digest(*files, paths.CAPTION_SMNS)


def read_run_results(params: Params, described: Sequence[str] = ()) -> RunResults:
    """The run's tables and protocol. Captions speak of the `described` methods, or else of all."""
    results = read_rows(paths.RESULTS)
    has_several_captions = any(len(item.captions) > 1 for item in read_catalogue())
    scored_captions = any(row["task"] in CAPTION_TASKS for row in results)
    protocol = read_json(paths.PROTOCOL) | {
        "text_fraction": params.text_fraction,
        "joined_captions": has_several_captions and not scored_captions,
    }
    tuned = read_json(paths.TUNED)
    parameters = flat(read_yaml(paths.PARAMS))
    similarities = describe_similarities(described or column(results, "method"), parameters, tuned)
    return RunResults(
        protocol,
        results,
        read_rows(paths.COMPARISONS),
        read_rows(paths.PER_CLASS),
        tuned,
        recognise_dataset(read_truth().labels, read_classes()),
        describe_run(protocol, similarities, _workspace_commit()),
    )


def scored_methods() -> list[str]:
    """The methods that have vectors of their own, which search by words has not."""
    rows = read_rows(paths.RESULTS)
    if not rows:
        raise InputError(why_nothing_is_scored(read_json(paths.PROTOCOL)))
    methods = (row["method"] for row in rows if row["task"] != Task.WORD_TO_IMAGE)
    return list(dict.fromkeys(methods))


def embeddings_of(names: list[str]) -> dict[str, dict[Task, TaskVectors]]:
    """The vectors of some methods, each of which the last run must have scored."""
    methods = scored_methods()
    for name in names:
        if name not in methods:
            raise InputError(f"the last run scored no {name!r}, only {', '.join(methods)}")
    return {name: read_embeddings(name) for name in names}


def _digest(*files: Path) -> str:
    return "".join(file_digest(file)[:12] for file in (paths.ITEMS, paths.HELD_OUT, *files))


def _workspace_commit() -> str:
    """The checked-out commit, marked if tracked files differ from it; "" outside Git."""
    command = ["git", "describe", "--always", "--exclude=*", "--dirty= with uncommitted changes"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return ""
