"""The studies, in the order of the report."""

from semalign.lab.report.studies.comparisons import pfar_comparison, ris_comparison
from semalign.lab.report.studies.labelled_share import labelled_share
from semalign.lab.report.studies.regularisers import configurations, missing_text
from semalign.lab.report.studies.simplex import simplex

STUDIES = (simplex, configurations, missing_text, ris_comparison, pfar_comparison, labelled_share)
FILES = (
    *("ris_simplex", "ris_configurations", "ris_missing_text", "ris_curves", "ris_table"),
    *("pfar_curves", "pfar_table", "pfar_labelled_share"),
)
"""What they write, so that a user's file of such a name is found before minutes of fitting."""
