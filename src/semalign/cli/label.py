"""The command `label`."""

import argparse
import logging
from pathlib import Path
from typing import Any

from semalign.cli.options import SOURCE_HELP, add_update_flags, update_options
from semalign.core.errors import InputError

SURE = 0.9

log = logging.getLogger(__name__)


def add_commands(commands: Any) -> None:
    """Add `label`."""
    parser = commands.add_parser("label", help="write a spreadsheet of suggested labels")
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help=SOURCE_HELP)
    add("--out", type=Path, required=True, metavar="FILE", help="a new .csv or .xlsx")
    add("--classes", type=_names, action="extend", metavar="NAME,…", help="to choose among")
    add("--model", type=Path, metavar="DIR", help="a trained model (default: data/model, if any)")
    add("--manifest", type=Path, metavar="FILE", help="a new .csv source, with the sure labels")
    add("--min-confidence", type=float, default=SURE, metavar="P", help=f"default: {SURE}")
    add("--on-bad-item", choices=("fail", "skip"), help="default: as for `index`")
    add_update_flags(parser)
    parser.set_defaults(run=_label)


def _names(typed: str) -> list[str]:
    names = [name.strip() for name in typed.split(",") if name.strip()]
    if not names or "|" in typed:
        raise argparse.ArgumentTypeError("should be names between commas, such as cat,dog")
    return names


def _label(options: argparse.Namespace) -> None:
    from semalign.search.exports import manifest_rows
    from semalign.search.judge import is_calibrated
    from semalign.search.labelling import indexed, reading_names, sheet_rows, sure_items, write_new
    from semalign.search.suggestions import NONE, by_model, by_names, checked_classes

    _check_outputs(options)
    names = checked_classes(options.classes or ())
    model = options.model or _project_model(options)
    settings = update_options(options)
    if options.on_bad_item:
        settings["options"]["on_bad_item"] = options.on_bad_item
    with indexed(options.source, model, settings) as index:
        items = index.catalogue.items(range(len(index)))
        joint = reading_names(index)
        is_trained = model and not names
        suggestions = by_model(index, joint) if is_trained else by_names(joint, names)
        are_probabilities = is_trained or is_calibrated(joint)

    write_new(options.out, sheet_rows(items, suggestions))
    nones = sum(suggestion.label == NONE for suggestion in suggestions)
    aside = f', "{NONE}" for {nones:,}' if nones else ""
    print(f"{options.out}: the model's suggestions for {len(suggestions):,} items{aside}")
    if options.manifest:
        sure = sure_items(items, suggestions, options.min_confidence)
        labelled = [sure.get(row, item) for row, item in enumerate(items)]
        write_new(options.manifest, manifest_rows(labelled))
        print(f"{options.manifest}: {len(items):,} items, {len(sure):,} of them model-labelled")
        if not are_probabilities:
            log.warning(
                "this encoder's confidences are not calibrated, so 0.9 does not mean 90%% right: "
                "sort %s by confidence, and choose --min-confidence where the errors start",
                options.out,
            )


def _project_model(options: argparse.Namespace) -> Path | None:
    """The model of the project around, unless it cannot read the names that are given."""
    from semalign.index.encoders import Encoders
    from semalign.index.stored_model import PROJECT_MODEL
    from semalign.search.labelling import name_encoders

    if options.encoder or not PROJECT_MODEL.exists():
        return None
    if options.classes and not name_encoders(Encoders.open(PROJECT_MODEL)):
        return None
    return PROJECT_MODEL


def _check_outputs(options: argparse.Namespace) -> None:
    from semalign.core.sheets import require_new
    from semalign.lab.pipeline.outputs import refuse_pipeline_output

    out = options.out
    manifest = options.manifest
    if out.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"{out} should end in .csv or .xlsx")
    if options.min_confidence != SURE and not (manifest and 0 <= options.min_confidence <= 1):
        raise InputError("--min-confidence is a number from 0 to 1, and goes with --manifest")
    if manifest and (manifest.suffix.lower() != ".csv" or manifest.resolve() == out.resolve()):
        raise InputError(f"{manifest} should end in .csv, and be another file than --out")
    if manifest and manifest.resolve().is_relative_to(options.source.resolve()):
        raise InputError(f"{manifest} would change the source: put it outside {options.source}")
    for path in filter(None, (out, manifest)):
        # Even a file of earlier suggestions may hold someone's corrections by now.
        require_new(path)
        refuse_pipeline_output(path)
