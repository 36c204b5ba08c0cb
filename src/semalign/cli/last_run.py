"""Reading what the last `dvc repro` left, for the commands that present it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from semalign.core.digests import file_digest
from semalign.core.errors import InputError
from semalign.core.features import MODALITIES
from semalign.core.files import read_json
from semalign.core.outputs import mark_stale
from semalign.lab.evaluation.protocol import TaskVectors
from semalign.lab.methods.tasks import Task
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import read_embeddings
from semalign.lab.pipeline.run import require_up_to_date
from semalign.lab.report.results import why_nothing_is_scored
from semalign.lab.report.rows import read_rows

REPORT_FOLDER = Path("report")


@contextmanager
def last_run(out: Path, needs_scores: bool = True) -> Iterator[tuple[Params, str]]:
    """Give the parameters and a name for the results, to a command that writes in folder `out`.

    It refuses unless the run is up to date, or without `needs_scores` its features and SMNs.
    Afterwards it marks the exports that show other results as stale.
    """
    params = Params.read()
    stages = ["report"] if needs_scores else ["smn@image", "captions"]
    require_up_to_date(*stages)
    try:
        run = _name_of(paths.RESULTS) if needs_scores or paths.RESULTS.exists() else ""
        yield params, run
        present = [run, data_name()]
    except FileNotFoundError as error:
        raise InputError(f"there is no {error.filename}: run `dvc repro` first") from None
    for folder in dict.fromkeys([out, *sorted(REPORT_FOLDER.glob("**/"))]):
        mark_stale(folder, present)


def data_name() -> str:
    """A name for the run's data, which stay valid while only methods change."""
    return _name_of(*map(paths.features, MODALITIES), *map(paths.smn, MODALITIES))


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


def _name_of(*files: Path) -> str:
    return "".join(file_digest(file)[:12] for file in (paths.ITEMS, paths.HELD_OUT, *files))
