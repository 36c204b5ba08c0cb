"""The flags by which commands name an index, and the index that they come to."""

import argparse
import logging
from pathlib import Path

from semalign.cli.sources import add_source_flags, given_options
from semalign.core.errors import InputError

SOURCE_HELP = "a folder of pictures, a manifest, or a dataset's folder"
ENCODER_HELP = "a pretrained model's name on the hub, or its folder (default: SigLIP base)"
PROJECT_INDEX = Path("data/index")


def add_index_flags(parser: argparse.ArgumentParser) -> None:
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--in", dest="source", type=Path, metavar="SOURCE", help=SOURCE_HELP)
    place.add_argument("--index", type=Path, metavar="DIR", help=f"default: {PROJECT_INDEX}")
    parser.add_argument("--encoder", metavar="NAME", help=ENCODER_HELP)
    add_source_flags(parser)


def chosen_index(options: argparse.Namespace) -> Path:
    """The folder of the index that the flags name. A source's is brought up to date."""
    if options.source is None:
        if options.encoder or given_options(options):
            raise InputError("--encoder and the flags for reading a source go with --in SOURCE")
        return options.index or PROJECT_INDEX
    from semalign.index.destination import BusyError, index_folder, is_index
    from semalign.index.header import HEADER
    from semalign.index.indexing import update_index

    if is_index(options.source):  # `--in` is also short for `--index`.
        return options.source
    source, folder = options.source.absolute(), index_folder(options.source)
    try:
        update_index(source, folder, encoder=options.encoder, options=given_options(options))
    except BusyError:
        if not (folder / HEADER).is_file():
            raise
        logging.warning("%s is being indexed, so this uses what is done so far", options.source)
    return folder
