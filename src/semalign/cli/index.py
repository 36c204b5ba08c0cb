"""The command `index`."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from semalign.cli.options import ENCODER_HELP, SOURCE_HELP
from semalign.cli.sources import add_source_flags, given_options


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("index", help="make or update the index of a collection")
    parser.add_argument("source", type=Path, metavar="SOURCE", help=SOURCE_HELP)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: where `search --in SOURCE` looks"
    )
    model = parser.add_mutually_exclusive_group()
    model.add_argument(
        "--model", type=Path, metavar="DIR", help="a trained model (default: data/model, if any)"
    )
    model.add_argument("--encoder", metavar="NAME", help=ENCODER_HELP)
    parser.add_argument(
        "--on-bad-item",
        choices=("fail", "skip"),
        help="default: skip, or what a trained model's project says",
    )
    parser.add_argument("--json", action="store_true", help="print the counts as JSON")
    add_source_flags(parser)
    parser.set_defaults(run=_index)


def _index(options: argparse.Namespace) -> None:
    from semalign.index.destination import index_folder
    from semalign.index.indexing import update_index
    from semalign.lab.pipeline.outputs import refuse_pipeline_output

    folder = options.out or index_folder(options.source)
    refuse_pipeline_output(folder)
    reading = given_options(options)
    if options.on_bad_item:
        reading["on_bad_item"] = options.on_bad_item
    counts = update_index(
        options.source if options.out else options.source.absolute(),
        folder,
        options.model or (None if options.encoder else _found_model(folder)),
        encoder=options.encoder,
        options=reading,
    )
    if options.json:
        print(json.dumps({**counts, "index": str(folder)}, indent=2))
        return
    del counts["pictures"]
    print(f"{folder}:", ", ".join(f"{count:,} {kind}" for kind, count in counts.items()))


def _found_model(folder: Path) -> Path | None:
    """The project's model, unless the index has one that learns from its source."""
    from semalign.index.model import PROJECT_MODEL
    from semalign.index.model_choice import own_model

    if not PROJECT_MODEL.exists():
        return None
    if (own := own_model(folder)) and own.manifest.lesson is not None:
        return None
    print(f"Using the model in {PROJECT_MODEL}; --encoder names a pretrained one.", file=sys.stderr)
    return PROJECT_MODEL
