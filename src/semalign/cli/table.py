"""The command `table`."""

import argparse
import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semalign.core.errors import InputError

if TYPE_CHECKING:
    from semalign.lab.report.experiments import Experiment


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
    from semalign.core.files import write_csv
    from semalign.core.outputs import guarded, require_free, write_output
    from semalign.lab.report.experiments import seed_notes, series_along
    from semalign.lab.report.paper import CSV_COLUMNS, paper_tables
    from semalign.lab.report.tables import latex_document

    if not re.fullmatch(r"[\w:./-]+", options.label, re.ASCII):
        raise InputError(f"--label: {options.label!r} should be letters, digits and : . / - _")
    files = [options.out / f"comparison.{kind}" for kind in ("tex", "md", "csv")]
    require_free(*files)
    experiments = _experiments(options.experiments)
    _check_measures(options.measure, experiments)
    titles = _row_titles(options.method, experiments)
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
    with guarded(csv) as temporary:
        write_csv(temporary, CSV_COLUMNS, rows)
    notes = dict.fromkeys(note for series in groups for note in seed_notes(series))
    print(*(table.text() for table in tables), *notes, *files, sep="\n")


def _experiments(names: list[str]) -> "list[Experiment]":
    from semalign.lab.pipeline.experiments import read_experiments

    finished = {experiment.name: experiment for experiment in read_experiments()}
    for name in names:
        if name not in finished:
            raise InputError(f"{name!r} is none of the experiments {', '.join(finished)}")
    return [finished[name] for name in names or finished]


def _check_measures(measures: list[str], experiments: "list[Experiment]") -> None:
    from semalign.lab.report.results import measure_title

    columns = (name for experiment in experiments for row in experiment.results for name in row)
    known = list(filter(measure_title, dict.fromkeys(columns)))
    for name in measures:
        if name not in known:
            raise InputError(f"--measure: {name!r} is none of {', '.join(known)}")


def _row_titles(choices: list[str], experiments: "list[Experiment]") -> dict[str, str]:
    """Each NAME or NAME=TITLE of --method, as a title by name."""
    known = dict.fromkeys(row["method"] for found in experiments for row in found.results)
    titles = {}
    for choice in choices:
        name, _, title = (part.strip() for part in choice.partition("="))
        if name not in known:
            raise InputError(f"--method: {name!r} is none of {', '.join(known)}")
        titles[name] = title or name
    return titles
