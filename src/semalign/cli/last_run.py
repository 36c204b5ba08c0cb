"""Reading what the last `dvc repro` left, for the commands that present it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from semalign.core.digests import file_digest
from semalign.core.errors import InputError
from semalign.core.features import MODALITIES
from semalign.core.files import read_json
from semalign.core.outputs import mark_stale
from semalign.lab.evaluation.protocol import CAPTION_TASKS, Embedding
from semalign.lab.evaluation.tables import class_rows
from semalign.lab.methods.tasks import Task
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.experiments import changed_since_run
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import read_classes, read_embeddings, read_results, read_truth
from semalign.lab.report.results import Findings, why_nothing_is_scored
from semalign.lab.report.rows import grouped, read_rows

FOLDER = Path("report")


@contextmanager
def last_run(out: Path, strict: bool = False) -> Iterator[tuple[Params, str]]:
    """Give the parameters and a name for the results, to a command that writes in folder `out`.

    Explains an output that is missing or out of date, and then marks the stale exports.
    """
    params = Params.read()
    if changes := changed_since_run():
        message = f"the results are older than the present {changes[0]}: run `dvc repro` first"
        if strict:
            raise InputError(message)
        logging.warning(message)
    try:
        run = _name_of(paths.RESULTS)
        yield params, run
        present = [] if changes else [run, data_name()]
    except FileNotFoundError as error:
        raise InputError(f"there is no {error.filename}: run `dvc repro` first") from None
    for folder in dict.fromkeys([out, *sorted(FOLDER.glob("**/"))]):
        mark_stale(folder, present)


def data_name() -> str:
    """A name for the run's data, which stay valid while only methods change."""
    return _name_of(paths.LABELS, *map(paths.features, MODALITIES))


def scored_methods() -> list[str]:
    """Those with vectors of their own, which search by words has not."""
    if not (rows := read_rows(paths.RESULTS)):
        raise InputError(why_nothing_is_scored(read_json(paths.PROTOCOL)))
    return list(grouped((r for r in rows if Task.named(r["task"]).relevance != "words"), "method"))


def read_findings(params: Params) -> Findings:
    # per_class.csv is not read, since it guards class names against spreadsheets.
    per_class = class_rows(read_results(scored_methods()), read_truth().labels, read_classes())
    results, captions = read_rows(paths.RESULTS), paths.CAPTIONS
    several = captions.exists() and any(own[1:] for own in read_json(captions))
    joined = several and not any(row["task"] in CAPTION_TASKS for row in results)
    facts = {"text_fraction": params.text_fraction, "joined_captions": joined}
    return Findings(
        facts | read_json(paths.PROTOCOL), results, read_rows(paths.COMPARISONS), list(per_class)
    )


def embeddings_of(names: list[str]) -> dict[str, dict[Task, Embedding]]:
    methods = scored_methods()
    if unknown := [name for name in names if name not in methods]:
        raise InputError(f"the last run scored no {unknown[0]!r}, only {', '.join(methods)}")
    return {name: read_embeddings(name) for name in names}


def _name_of(*files: Path) -> str:
    return "".join(file_digest(file)[:12] for file in (paths.ITEMS, paths.HELD_OUT, *files))
