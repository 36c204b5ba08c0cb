"""`semalign duplicates`."""

import argparse
import json
import sys
from typing import Any

from semalign.cli.options import add_index_flags, chosen_index
from semalign.core.terminal import one_line


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("duplicates", help="list identical and nearly identical pictures")
    add_index_flags(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON list of lists of ids")
    parser.set_defaults(run=_duplicates)


def _duplicates(options: argparse.Namespace) -> None:
    from semalign.index.index import Index
    from semalign.search.duplicates import duplicate_groups

    index = Index.open(chosen_index(options))
    groups = [[item.id for item in index.catalogue.items(rows)] for rows in duplicate_groups(index)]
    if options.json:
        print(json.dumps(groups, indent=2))
    elif groups:
        print("\n\n".join("\n".join(map(one_line, group)) for group in groups))
    else:
        print("No picture has a duplicate.", file=sys.stderr)
