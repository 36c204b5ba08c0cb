"""The command `reproduce`."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any


def add_commands(commands: Any) -> None:
    """Add `reproduce`."""
    reproduce = commands.add_parser(
        "reproduce",
        help="run a paper's protocol, and print its table beside the published figures",
        description="It runs the pipeline's stages in a temporary folder, and needs no project.",
    )
    reproduce.add_argument("paper", choices=("ris", "pfar"))
    reproduce.add_argument("--source", type=Path, required=True, help="a dataset's folder or file")
    reproduce.add_argument(
        "--seed", type=int, default=0, help="of the split and of training; default: 0"
    )
    reproduce.add_argument(
        "--json", action="store_true", help="print rows of task, method, map and published"
    )
    reproduce.set_defaults(run=_reproduce)


def _reproduce(options: argparse.Namespace) -> None:
    from semalign.lab.report.reproduction import reproduce

    rows, table, notes = reproduce(options.paper, options.source, options.seed)
    if options.json:
        print(json.dumps(rows, indent=2))
    else:
        print(table.text())
    print(*notes, sep="\n", file=sys.stderr if options.json else sys.stdout)
