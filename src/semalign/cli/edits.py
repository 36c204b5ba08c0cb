"""`semalign edits`: the edits that wait for their picture, and the log's backup."""

import argparse
import json
import sys
from typing import Any

from semalign.cli.options import add_index_flags, chosen_indexes
from semalign.core.terminal import one_line


def add_commands(commands: Any) -> None:
    """Add `edits` and its forms."""
    parser = commands.add_parser("edits", help="look after your labels and captions")
    forms = parser.add_subparsers(title="forms", metavar="FORM", required=True)

    waiting = forms.add_parser("waiting", help="list the edits whose picture is away")
    add_index_flags(waiting)
    waiting.add_argument("--json", action="store_true", help="print a JSON list of records")
    waiting.set_defaults(run=_waiting)

    forget = forms.add_parser("forget", help="drop the edits whose picture is away")
    add_index_flags(forget)
    forget.set_defaults(run=_forget)

    restore = forms.add_parser("restore", help="replace a damaged edit log by its backup")
    restore.set_defaults(run=_restore)


def _waiting(options: argparse.Namespace) -> None:
    from semalign.index.index import Index
    from semalign.search.editing import waiting_edits

    edits = waiting_edits(Index.open(*chosen_indexes(options)))
    if options.json:
        print(json.dumps([edit._asdict() for edit in edits], indent=2))
        return
    for edit in edits:
        said = [
            *edit.labels,
            *(f"not {label}" for label in edit.removed_labels),
            *(f'"{caption}"' for caption in edit.captions),
        ]
        print(one_line(edit.path or edit.id), one_line(", ".join(said)), sep="\t")
    advice = "If these pictures are gone for good, `semalign edits forget` drops their edits."
    print(advice if edits else "No edit waits for its picture.", file=sys.stderr)


def _forget(options: argparse.Namespace) -> None:
    from semalign.index.index import Index
    from semalign.search.editing import forget_waiting

    step = forget_waiting(Index.open(*chosen_indexes(options)), "command line")
    print(f"waiting edits forgotten: {step.changed:,}")


def _restore(_: argparse.Namespace) -> None:
    from semalign.index.edit_log import EditLog

    edit_log = EditLog()
    kept = edit_log.restore()
    if kept:
        print(f"The damaged log is kept as {kept}.")
    if edit_log.exists():
        print(f"Restored {edit_log.version:,} steps from {edit_log.backup}.")
    else:
        print("There was no sound backup, so your next edit starts a new log.")
