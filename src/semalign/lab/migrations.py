"""All that the lab knows about the projects of earlier releases.

A project's matrices need no migration, since `dvc repro` makes them again after an upgrade. Its
model and its index are opened by `index.migrations`.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError

FIRST_RECORD = Path(__file__).with_name("first_release.json")
"""The digests of the first release's files, whose projects kept no record of their own."""

EARLIER_STAGE = "stages/prepare.py"
"""Only the projects of formats 1 and 2 have this file."""

EARLIER_MODEL = "google/siglip-base-patch16-224"


def earlier_defaults(files: Collection[str]) -> dict[str, Any]:
    """The defaults that have changed since the release that wrote these files.

    An upgrade fills in these, so that a project keeps its results.
    """
    if EARLIER_STAGE not in files:
        return {}
    return {"neural_image": {"model": EARLIER_MODEL}, "neural_text": {"model": EARLIER_MODEL}}


def require_named_matrices(project: Path) -> None:
    """Refuse a project whose own code stores matrices without names."""
    if (project / EARLIER_STAGE).exists():
        raise InputError(
            "an earlier semalign made this project: run `semalign upgrade`, and then `dvc repro`"
        )
