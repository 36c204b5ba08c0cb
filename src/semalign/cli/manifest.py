"""The command `export manifest`."""

import argparse
from pathlib import Path
from typing import Any

from semalign.cli.options import add_index_flags, chosen_index
from semalign.core.errors import InputError


def add_form(forms: Any) -> None:
    parser = forms.add_parser("manifest", help="a collection with your edits, as a source")
    add_index_flags(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .csv file")
    parser.set_defaults(run=_export)


def _export(options: argparse.Namespace) -> None:
    from semalign.core.outputs import guarded, require_free
    from semalign.index.index import Index
    from semalign.search.exports import csv_pieces, manifest_rows

    if options.out.suffix.lower() != ".csv":
        raise InputError(f"--out should end in .csv, but is {options.out}")
    require_free(options.out)
    index = Index.open(chosen_index(options))
    if options.out.resolve().is_relative_to(index.source):
        raise InputError(f"{options.out} would change the source: put it outside {index.source}")
    with guarded(options.out) as temporary, temporary.open("wb") as file:
        file.writelines(csv_pieces(manifest_rows(index.catalogue.items(range(len(index))))))
    print(f"{options.out}: {len(index):,} items, with your edits")
