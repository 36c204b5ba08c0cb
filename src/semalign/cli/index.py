"""The command `index`."""

import argparse
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from semalign.cli.options import SOURCE_HELP, add_update_flags, update_options
from semalign.core.errors import InputError


def add_commands(commands: Any) -> None:
    """Add `index`."""
    parser = commands.add_parser("index", help="make or update the index of a collection")
    parser.add_argument("source", type=Path, metavar="SOURCE", help=SOURCE_HELP)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: where `search --in SOURCE` looks"
    )
    parser.add_argument(
        "--model", type=Path, metavar="DIR", help="a trained model (default: data/model, if any)"
    )
    parser.add_argument(
        "--on-bad-item",
        choices=("fail", "skip"),
        help="default: skip, or what a trained model's project says",
    )
    parser.add_argument("--json", action="store_true", help="print the counts as JSON")
    add_update_flags(parser)
    parser.set_defaults(run=_index)


def _index(options: argparse.Namespace) -> None:
    from semalign.index.folder import index_folder
    from semalign.index.update import update_index
    from semalign.lab.pipeline.outputs import refuse_pipeline_output

    folder = options.out or index_folder(options.source)
    refuse_pipeline_output(folder)
    source = options.source if options.out else options.source.absolute()
    model = options.model or (None if options.encoder else _project_model(folder))
    settings = update_options(options)
    if options.on_bad_item:
        settings["options"]["on_bad_item"] = options.on_bad_item
    counts = update_index(source, folder, model, **settings)
    if options.json:
        print(json.dumps({**counts, "index": str(folder)}, indent=2))
        return
    del counts["pictures"]
    print(f"{folder}:", ", ".join(f"{count:,} {kind}" for kind, count in counts.items()))


def _project_model(folder: Path) -> Path | None:
    """The model of the project around, unless the index has a pretrained encoder of its own."""
    from semalign.index.index import read_header
    from semalign.index.stored_model import PROJECT_MODEL

    if not PROJECT_MODEL.exists():
        return None
    with suppress(InputError):
        if not read_header(folder).model:
            return None
    print(f"Using the model in {PROJECT_MODEL}; --encoder names a pretrained one.", file=sys.stderr)
    return PROJECT_MODEL
