"""The command `table`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semalign.core.errors import InputError

if TYPE_CHECKING:
    from semalign.lab.report.experiments import Experiment


def add_commands(commands: Any) -> None:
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
    table.add_argument("--out", type=Path, default="report", metavar="DIR", help="default: report")
    table.set_defaults(run=_table)


def _table(options: argparse.Namespace) -> None:
    from semalign.core.files import write_csv
    from semalign.core.outputs import guarded, require_free, write_output
    from semalign.lab.report.experiments import seed_notes, series_along
    from semalign.lab.report.paper import COLUMNS, paper_tables

    files = tex, md, csv = [options.out / f"comparison.{kind}" for kind in ("tex", "md", "csv")]
    require_free(*files)
    sets = series_along("seed", _chosen(options.experiments, options.measure))
    sets.sort(key=lambda series: -len(series.experiments))
    found = [table for series in sets for table in paper_tables(series, options.measure)]
    tables = [table for table, _ in found]
    write_output(tex, "\n".join(["% Needs \\usepackage{booktabs}.", *(t.latex() for t in tables)]))
    write_output(md, "\n".join(table.markdown() for table in tables))
    with guarded(csv) as temporary:
        write_csv(temporary, COLUMNS, (row for _, rows in found for row in rows))
    notes = dict.fromkeys(note for series in sets for note in seed_notes(series))
    print(*(table.text() for table in tables), *notes, *files, sep="\n")


def _chosen(names: list[str], measures: list[str]) -> "list[Experiment]":
    from semalign.lab.pipeline.experiments import read_experiments
    from semalign.lab.report.results import measure_title

    finished = {experiment.name: experiment for experiment in read_experiments()}
    if unknown := [name for name in names if name not in finished]:
        raise InputError(f"{unknown[0]!r} is none of the experiments {', '.join(finished)}")
    chosen = [finished[name] for name in names or finished]
    columns = (name for experiment in chosen for row in experiment.results for name in row)
    known = list(filter(measure_title, dict.fromkeys(columns)))
    if unknown := [name for name in measures if name not in known]:
        raise InputError(f"--measure: {unknown[0]!r} is none of {', '.join(known)}")
    return chosen
