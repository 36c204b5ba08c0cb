"""The commands that compare experiments: `sweep` and `seeds`."""

import argparse
import logging
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError

WHICH = "It reads the last commit and the finished experiments made from it."


def add_commands(commands: Any) -> None:
    """Add `sweep` and `seeds`."""
    sweep = commands.add_parser(
        "sweep",
        help="plot mAP against a parameter",
        description=f"{WHICH} With --values it runs them itself, and leaves the project as it is.",
    )
    sweep.add_argument("parameter", metavar="PARAM", help="such as rho or pfar.neighbours")
    sweep.add_argument("--values", metavar="A,B,…", help="the values to try")
    sweep.add_argument(
        "--evaluate-on", choices=("validation", "test"), help="with --values; default: validation"
    )
    sweep.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help=".png, .svg or .pdf, with a .csv beside it; default: report/sweep-PARAM.png",
    )
    sweep.set_defaults(run=_sweep)

    seeds = commands.add_parser(
        "seeds", help="mean and spread of mAP over seeds, from DVC experiments", description=WHICH
    )
    seeds.set_defaults(run=_seeds)


def _sweep(options: argparse.Namespace) -> None:
    from semalign.core.outputs import require_free
    from semalign.lab.experiments import sweep
    from semalign.lab.experiments.finished import read_experiments
    from semalign.lab.experiments.series import varying_series
    from semalign.lab.report.rows import export_rows
    from semalign.lab.report.style import FIGURE_FORMATS, save

    path = options.out or Path(f"report/sweep-{options.parameter}.png")
    if path.suffix[1:].lower() not in FIGURE_FORMATS:
        raise InputError(f"{path} should end in one of .{', .'.join(FIGURE_FORMATS)}")
    numbers = path.with_suffix(".csv")
    require_free(path, numbers)
    if options.values is not None:
        values = sweep.parse_values(options.values)
        sweeps = [sweep.run_sweep(options.parameter, values, options.evaluate_on or "validation")]
    elif options.evaluate_on:
        raise InputError("--evaluate-on needs --values: finished experiments are scored already")
    else:
        sweeps = varying_series(options.parameter, read_experiments())
    save(sweep.sweep_figure(sweeps), path)
    export_rows(numbers, sweep.sweep_rows(sweeps), sweep.CSV_COLUMNS)
    for series in sweeps:
        tables = (table.text() for table in sweep.sweep_tables(series))
        print(f"{series.title}\n", *tables, sep="\n")
    records = (experiment.protocol for series in sweeps for experiment in series.experiments)
    for left_out in dict.fromkeys(filter(None, (record.get("left_out") for record in records))):
        logging.warning(left_out)
    if any("test" in series.splits for series in sweeps):
        how = "without --evaluate-on" if options.values else "with -S evaluate_on=validation"
        print(f"To choose a value, sweep {how}, not on test scores.")
    if options.values is not None:
        print(sweep.verdict(sweeps[0]))
    print(path, numbers, sep="\n")


def _seeds(options: argparse.Namespace) -> None:
    from semalign.lab.experiments.finished import read_experiments
    from semalign.lab.experiments.seeds import seed_notes, seed_tables
    from semalign.lab.experiments.series import varying_series
    from semalign.lab.report.rows import format_value

    for series in varying_series("seed", read_experiments()):
        heading = f"{series.title}; seeds {', '.join(map(format_value, series.values))}\n"
        tables = (table.text() for table in seed_tables(series))
        print(heading, *tables, *seed_notes(series), sep="\n")
