"""`semalign duplicates`."""

import argparse
import json
import sys
from typing import Any

from semalign.cli.options import add_index_flags, chosen_indexes
from semalign.core.terminal import one_line


def add_commands(commands: Any) -> None:
    """Add `duplicates`."""
    parser = commands.add_parser("duplicates", help="list copies of pictures, the best one first")
    add_index_flags(parser)
    parser.add_argument("--json", action="store_true", help="print a JSON list of lists of ids")
    parser.add_argument("--details", action="store_true", help="print JSON records instead of ids")
    parser.set_defaults(run=_duplicates)


def _duplicates(options: argparse.Namespace) -> None:
    from semalign.index.index import Index
    from semalign.search.duplicates import duplicate_groups, group_details

    index = Index.open(*chosen_indexes(options))
    groups = [group_details(index, rows) for rows in duplicate_groups(index)]
    if options.details:
        print(json.dumps(groups, indent=2))
    elif options.json:
        print(json.dumps([[record["id"] for record in group] for group in groups], indent=2))
    elif groups:
        print("\n\n".join("\n".join(map(_line, group)) for group in groups))
    else:
        print("No picture has a duplicate.", file=sys.stderr)


def _line(record: dict[str, Any]) -> str:
    verdict = "keep" if record["keep"] else "identical" if record["identical"] else "copy"
    size = f"{record['width']} x {record['height']}"
    return "\t".join([one_line(record["id"]), size, f"{record['bytes']:,} bytes", verdict])
