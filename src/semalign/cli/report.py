"""The command `report`."""

import argparse
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError


def add_commands(commands: Any) -> None:
    """Add `report`."""
    report = commands.add_parser(
        "report",
        help="write the last run's results as one HTML page",
        description="The studies' numbers and figures also go to report/studies.",
    )
    report.add_argument(
        "--out",
        type=Path,
        default=Path("report/report.html"),
        metavar="FILE",
        help="default: %(default)s",
    )
    studies = report.add_mutually_exclusive_group()
    studies.add_argument(
        "--studies",
        metavar="A,B,…",
        help="only these, of simplex, configurations, missing_text, ris_comparison, "
        "pfar_comparison and labelled_share; default: all",
    )
    studies.add_argument(
        "--no-studies", action="store_true", help="skip the papers' studies, which fit more methods"
    )
    report.set_defaults(run=_report)


def _report(options: argparse.Namespace) -> None:
    from semalign.lab.report.page import write_report
    from semalign.lab.report.studies.registry import choose_studies

    if options.out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{options.out} should end in .html")
    studies = [] if options.no_studies else choose_studies(options.studies)
    print(*write_report(options.out, studies), sep="\n")
