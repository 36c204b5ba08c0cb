"""The studies, by the names that `report --studies` takes, in the order of the report."""

from pathlib import Path

from semalign.core.errors import InputError
from semalign.core.outputs import require_free
from semalign.core.progress import progress
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import read_classes
from semalign.lab.report.studies.comparisons import pfar_comparison, ris_comparison
from semalign.lab.report.studies.labelled_share import labelled_share
from semalign.lab.report.studies.regularisers import configurations, missing_text
from semalign.lab.report.studies.simplex import simplex
from semalign.lab.report.studies.study import Study, StudyContext

STUDIES_FOLDER = Path("report/studies")
STUDIES = {
    "simplex": (simplex, ["ris_simplex"]),
    "configurations": (configurations, ["ris_configurations"]),
    "missing_text": (missing_text, ["ris_missing_text"]),
    "ris_comparison": (ris_comparison, ["ris_curves", "ris_table"]),
    "pfar_comparison": (pfar_comparison, ["pfar_curves", "pfar_table"]),
    "labelled_share": (labelled_share, ["pfar_labelled_share"]),
}
"""Each with the files that it writes, so that a user's own is found before minutes of fitting."""


def choose_studies(text: str | None) -> list[str]:
    """The names in a list with commas between them; by default, all."""
    if text is None:
        return list(STUDIES)
    names = list(dict.fromkeys(name.strip() for name in text.split(",")))
    for name in names:
        if name not in STUDIES:
            raise InputError(f"--studies: {name!r} is none of {', '.join(STUDIES)}")
    return names


def run_studies(names: list[str], params: Params, run: str) -> list[Study]:
    """Run the studies and write their files, unless the source has no labels."""
    if not (names and read_classes()):
        return []
    stems = [stem for name in names for stem in STUDIES[name][1]]
    require_free(*(STUDIES_FOLDER / f"{stem}.{kind}" for stem in stems for kind in ("csv", "svg")))
    context = StudyContext(params)
    studies = [STUDIES[name][0](context) for name in progress(names, "studies")]
    for study in studies:
        study.write(STUDIES_FOLDER, run)
    return studies
