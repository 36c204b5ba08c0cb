"""The command `table`."""

import argparse
import logging
import re
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError


def add_commands(commands: Any) -> None:
    """Add `table`."""
    table = commands.add_parser(
        "table",
        help="a paper's table over seeds, from DVC experiments, as LaTeX, Markdown and CSV",
        description="Experiments that differ in more than their seed get tables of their own.",
    )
    table.add_argument(
        "experiments",
        nargs="*",
        metavar="EXPERIMENT",
        help="default: HEAD and the finished experiments made from it",
    )
    table.add_argument(
        "--measure",
        action="append",
        default=[],
        metavar="COLUMN",
        help="of metrics/results.csv, repeatable; default: map, and Recall for captions",
    )
    table.add_argument(
        "--method",
        action="append",
        default=[],
        metavar="NAME[=TITLE]",
        help="a row, and its name in the table; repeatable, in order; default: every method",
    )
    table.add_argument(
        "--label",
        default="tab:comparison",
        help="of the first LaTeX table; the others add -2, -3; default: %(default)s",
    )
    table.add_argument("--out", type=Path, default="report", metavar="DIR", help="default: report")
    table.set_defaults(run=_table)


def _table(options: argparse.Namespace) -> None:
    from semalign.core.outputs import require_free, write_output
    from semalign.lab.experiments.finished import read_experiments
    from semalign.lab.experiments.seeds import CSV_COLUMNS, paper_tables, seed_notes
    from semalign.lab.experiments.series import series_along
    from semalign.lab.report.rows import export_rows
    from semalign.lab.report.tables import latex_document

    if not re.fullmatch(r"[\w:./-]+", options.label, re.ASCII):
        raise InputError(f"--label: {options.label!r} should be letters, digits and : . / - _")
    files = [options.out / f"comparison.{kind}" for kind in ("tex", "md", "csv")]
    require_free(*files)
    experiments = read_experiments(options.experiments)
    results = [row for experiment in experiments for row in experiment.results]
    _check_measures(options.measure, results)
    titles = _row_titles(options.method, results)
    groups = sorted(series_along("seed", experiments), key=lambda series: -len(series.experiments))
    tables = []
    rows = []
    for series in groups:
        for table, own_rows in paper_tables(series, options.measure, titles):
            tables.append(table)
            rows += own_rows
    for name in titles.keys() - {row["method"] for row in rows}:
        logging.warning(f"{name} is left out, as not every split has its scores")

    tex, md, csv = files
    write_output(tex, latex_document(tables, options.label))
    write_output(md, "\n".join(table.markdown() for table in tables))
    export_rows(csv, rows, CSV_COLUMNS)
    notes = dict.fromkeys(note for series in groups for note in seed_notes(series))
    print(*(table.text() for table in tables), *notes, *files, sep="\n")


def _check_measures(measures: list[str], results: list[dict[str, Any]]) -> None:
    from semalign.lab.report.run_results import measure_title

    columns = (name for row in results for name in row)
    known = list(filter(measure_title, dict.fromkeys(columns)))
    for name in measures:
        if name not in known:
            raise InputError(f"--measure: {name!r} is none of {', '.join(known)}")


def _row_titles(choices: list[str], results: list[dict[str, Any]]) -> dict[str, str]:
    """Each NAME or NAME=TITLE of --method, as a title by name."""
    known = dict.fromkeys(row["method"] for row in results)
    titles = {}
    for choice in choices:
        name, _, title = (part.strip() for part in choice.partition("="))
        if name not in known:
            raise InputError(f"--method: {name!r} is none of {', '.join(known)}")
        titles[name] = title or name
    return titles
