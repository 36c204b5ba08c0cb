"""The studies, by the names that `report --study` takes, in the order of the report."""

from semalign.lab.report.studies.comparisons import pfar_comparison, ris_comparison
from semalign.lab.report.studies.labelled_share import labelled_share
from semalign.lab.report.studies.regularisers import configurations, missing_text
from semalign.lab.report.studies.simplex import simplex

STUDIES = {
    "simplex": (simplex, ["ris_simplex"]),
    "configurations": (configurations, ["ris_configurations"]),
    "missing_text": (missing_text, ["ris_missing_text"]),
    "ris_comparison": (ris_comparison, ["ris_curves", "ris_table"]),
    "pfar_comparison": (pfar_comparison, ["pfar_curves", "pfar_table"]),
    "labelled_share": (labelled_share, ["pfar_labelled_share"]),
}
"""Each with the files that it writes, so that a user's own is found before minutes of fitting."""
