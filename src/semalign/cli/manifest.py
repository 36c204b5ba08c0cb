"""The commands `export manifest` and `export xmp`, which take the user's edits elsewhere."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semalign.cli.options import add_index_flags, chosen_indexes
from semalign.core.errors import InputError

if TYPE_CHECKING:
    from semalign.index.index import Index


def add_form(forms: Any) -> None:
    """Add the forms `manifest` and `xmp` to `export`."""
    manifest = forms.add_parser("manifest", help="a collection with your edits, as a source")
    add_index_flags(manifest)
    manifest.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .csv file")
    manifest.set_defaults(run=_manifest)

    xmp = forms.add_parser("xmp", help="labels and captions, as side files for photo managers")
    add_index_flags(xmp)
    place = xmp.add_mutually_exclusive_group(required=True)
    place.add_argument("--out", type=Path, metavar="DIR", help="a folder outside the source")
    place.add_argument("--beside", action="store_true", help="write next to the pictures")
    xmp.set_defaults(run=_xmp)


def _manifest(options: argparse.Namespace) -> None:
    from semalign.core.outputs import guarded
    from semalign.search.exports import csv_pieces, manifest_rows

    if options.out.suffix.lower() != ".csv":
        raise InputError(f"--out should end in .csv, but is {options.out}")
    index = _opened(options)
    sources = ", ".join(sorted(source.path.as_uri() for source in index.sources))
    with guarded(options.out, source=sources) as temporary, temporary.open("wb") as file:
        file.writelines(csv_pieces(manifest_rows(index.catalogue.items(range(len(index))))))
    print(f"{options.out}: {len(index):,} items, with your edits")


def _xmp(options: argparse.Namespace) -> None:
    from semalign.search.xmp import export_xmp

    if options.out and options.out.is_file():
        raise InputError(f"{options.out} is a file: give --out a folder")
    counts = export_xmp(_opened(options), options.out)
    print(f"side files: {counts['written']:,} written, {counts['unchanged']:,} unchanged")
    if counts["skipped"]:
        raise InputError(f"side files that could not be written: {counts['skipped']:,}")


def _opened(options: argparse.Namespace) -> "Index":
    """The index to export, unless `--out` lies in one of its sources."""
    from semalign.core.paths import is_inside
    from semalign.index.index import Index

    index = Index.open(*chosen_indexes(options))
    for source in index.sources:
        if options.out and is_inside(options.out.resolve(), source.path):
            raise InputError(f"{options.out} would change the source: put it outside {source.path}")
    return index
