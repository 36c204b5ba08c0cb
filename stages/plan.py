"""Write down all that decides each method's fit and its evaluation: code, settings and data.

Those stages then depend on one small file each. So no list in dvc.yaml can miss a parameter, and
dvc.lock, which DVC rewrites after every stage, stays short.
"""

import json
import shutil
from pathlib import Path

from semalign.core.digests import file_digest
from semalign.core.estimator import Settings
from semalign.core.features import MODALITIES
from semalign.core.files import write_text
from semalign.lab.evaluation.protocol import Protocol
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params

VIEWS = [*map(paths.features, MODALITIES), *map(paths.smn, MODALITIES)]
READS = {
    "fit": [*VIEWS, paths.TRAINING],
    "evaluate": [*VIEWS, paths.ITEMS, paths.LABELS, paths.HELD_OUT, paths.CAPTION_VIEWS],
}


def main(params: Params) -> None:
    shutil.rmtree(paths.PLAN, ignore_errors=True)
    digests = {file: file_digest(file) for file in set().union(*READS.values())}
    protocol = params.build(Protocol, "evaluate")
    for name in params.fitted_methods:
        write_plan("fit", name, params.method(name), digests)
    for name in params.methods:
        write_plan("evaluate", name, protocol, digests)


def write_plan(stage: str, name: str, settings: Settings, digests: dict[Path, str]) -> None:
    code = [paths.CODE / stage, paths.CODE / "methods" / name]
    plan = {
        "settings": settings.get_params(),
        "code": [file.read_text() for file in code if file.exists()],
        "data": {file.as_posix(): digests[file] for file in READS[stage]},
    }
    write_text(paths.PLAN / stage / f"{name}.json", json.dumps(plan, indent=2, default=str))
