"""The command `label`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semalign.cli.options import ENCODER_HELP, SOURCE_HELP
from semalign.cli.sources import add_source_flags, given_options
from semalign.core.errors import InputError

if TYPE_CHECKING:
    from semalign.index.model import Model

SURE = 0.9


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("label", help="write a spreadsheet of suggested labels")
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help=SOURCE_HELP)
    add("--out", type=Path, required=True, metavar="FILE", help="a new .csv or .xlsx")
    add("--classes", type=_names, action="extend", metavar="NAME,…", help="to choose among")
    model = parser.add_mutually_exclusive_group().add_argument
    model("--model", type=Path, metavar="DIR", help="a trained model (default: data/model, if any)")
    model("--encoder", metavar="NAME", help=ENCODER_HELP)
    add("--manifest", type=Path, metavar="FILE", help="a new .csv source, with the sure labels")
    add("--min-confidence", type=float, default=SURE, metavar="P", help=f"default: {SURE}")
    add("--on-bad-item", choices=("fail", "skip"), help="default: as for `index`")
    add_source_flags(parser)
    parser.set_defaults(run=_label)


def _names(typed: str) -> list[str]:
    names = [name.strip() for name in typed.split(",") if name.strip()]
    if not names or "|" in typed:
        raise argparse.ArgumentTypeError("should be names between commas, such as cat,dog")
    return names


def _label(options: argparse.Namespace) -> None:
    from semalign.search.exports import manifest_rows
    from semalign.search.labelling import own_index, seen_by, sheet_rows, sure_items, write_new
    from semalign.search.suggestions import NONE, by_model, by_names

    _check_outputs(options)
    source, reading, model = options.source, given_options(options), _trained_model(options)
    if options.on_bad_item:
        reading["on_bad_item"] = options.on_bad_item
    encoder, names = options.encoder, options.classes or ()
    index = seen_by(model, source, reading) if model else own_index(source, encoder, reading)
    suggestions = by_model(index) if model and not names else by_names(index, names)
    items = index.catalogue.items(range(len(index)))
    write_new(options.out, sheet_rows(items, suggestions))
    nones = sum(suggestion.label == NONE for suggestion in suggestions)
    aside = f', "{NONE}" for {nones:,}' if nones else ""
    print(f"{options.out}: the model's suggestions for {len(suggestions):,} items{aside}")
    if options.manifest:
        sure = sure_items(items, suggestions, options.min_confidence)
        write_new(options.manifest, manifest_rows([sure.get(*pair) for pair in enumerate(items)]))
        print(f"{options.manifest}: {len(items):,} items, {len(sure):,} of them model-labelled")


def _trained_model(options: argparse.Namespace) -> "Model | None":
    """The one that is named; or the project's, unless it cannot read the names that are given."""
    from semalign.index.model import PROJECT_MODEL, Model
    from semalign.search.suggestions import name_encoder

    if options.model:
        return Model(options.model)
    if options.encoder or not PROJECT_MODEL.exists():
        return None
    model = Model(PROJECT_MODEL)
    return None if options.classes and not name_encoder(model) else model


def _check_outputs(options: argparse.Namespace) -> None:
    from semalign.core.sheets import require_new
    from semalign.lab.pipeline.outputs import refuse_pipeline_output

    out, manifest, floor = options.out, options.manifest, options.min_confidence
    if out.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"{out} should end in .csv or .xlsx")
    if floor != SURE and not (manifest and 0 <= floor <= 1):
        raise InputError("--min-confidence is a number from 0 to 1, and goes with --manifest")
    if manifest and (manifest.suffix.lower() != ".csv" or manifest.resolve() == out.resolve()):
        raise InputError(f"{manifest} should end in .csv, and be another file than --out")
    if manifest and manifest.resolve().is_relative_to(options.source.resolve()):
        raise InputError(f"{manifest} would change the source: put it outside {options.source}")
    for path in filter(None, (out, manifest)):
        # Even a file of earlier suggestions may hold someone's corrections by now.
        require_new(path)
        refuse_pipeline_output(path)
