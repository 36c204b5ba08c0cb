"""The files that a DVC pipeline owns, and deletes before it runs their stage."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError
from semalign.lab.pipeline.params import read_yaml

OUTPUTS = ("outs", "metrics", "plots")


def refuse_pipeline_output(path: Path) -> None:
    """Refuse to keep anything at a place that some project's next run would clear."""
    for place in (path.absolute(), path.resolve()):
        projects = [parent for parent in place.parents if (parent / "dvc.yaml").is_file()]
        for project in projects:
            inside = place.relative_to(project).as_posix()
            for output in pipeline_outputs(project / "dvc.yaml"):
                if fnmatch(inside, output) or fnmatch(inside, f"{output}/*"):
                    raise InputError(f"`dvc repro` would wipe {path}: give --out another place")


def pipeline_outputs(pipeline: Path) -> Iterator[str]:
    """The outputs of a dvc.yaml's stages as patterns, with `*` for each variable."""
    for stage in read_yaml(pipeline).get("stages", {}).values():
        for name in listed(stage.get("do", stage), *OUTPUTS):
            yield re.sub(r"\$\{.*?\}", "*", name).rstrip("/")


def listed(stage: dict[str, Any], *sections: str) -> list[str]:
    """The names in some of a stage's lists, without options such as `cache: false`."""
    entries = (entry for section in sections for entry in stage.get(section, ()))
    return [entry if isinstance(entry, str) else next(iter(entry)) for entry in entries]
