"""The flags by which commands name their indexes, and the indexes that they come to."""

import argparse
import logging
import sys
from pathlib import Path
from typing import Any

from semalign.cli.sources import add_source_flags, given_options
from semalign.core.errors import InputError
from semalign.core.paths import is_inside, is_same_path
from semalign.core.terminal import is_disk_full

SOURCE_HELP = "a folder of pictures, a manifest, or a dataset's folder"
ENCODER_HELP = "a pretrained model's name on the hub, or its folder (default: SigLIP 2 base)"
PROJECT_INDEX = Path("data/index")


def add_index_flags(parser: argparse.ArgumentParser) -> None:
    """Add `--in` and `--index`, and the flags for updating a source's index."""
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--in",
        dest="sources",
        action="append",
        type=Path,
        metavar="SOURCE",
        help=f"{SOURCE_HELP}; repeatable (default: the current folder)",
    )
    choice.add_argument(
        "--index", type=Path, metavar="DIR", help=f"default in a project: {PROJECT_INDEX}"
    )
    add_update_flags(parser)


def add_update_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `update_options` reads."""
    parser.add_argument("--encoder", metavar="NAME", help=ENCODER_HELP)
    parser.add_argument("--no-ocr", action="store_true", help="leave the text in pictures unread")
    add_source_flags(parser)


def update_options(options: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments for `update_index`."""
    return {
        "encoder": options.encoder,
        "options": given_options(options),
        "read_text": not options.no_ocr,
    }


def chosen_sources(options: argparse.Namespace) -> list[Path]:
    """The sources that the flags name, or the current folder; none if they mean an index."""
    if options.sources:
        return distinct_sources(options.sources)
    is_project = PROJECT_INDEX.is_dir() or (Path("dvc.yaml").is_file() and Path("stages").is_dir())
    if not (options.index or is_project):
        return [_current_folder()]
    if options.encoder or given_options(options):
        raise InputError("--encoder and the flags for reading a source go with --in SOURCE")
    return []


def distinct_sources(sources: list[Path]) -> list[Path]:
    """Without those that another names again or holds, whose files would count twice."""

    def holds(outer: Path, inner: Path) -> bool:
        is_folder_inside = inner.is_dir() and is_inside(inner.resolve(), outer.resolve())
        return is_folder_inside or is_same_path(outer, inner)

    kept: list[Path] = []
    for source in sources:
        if not any(holds(other, source) for other in kept):
            kept = [other for other in kept if not holds(source, other)] + [source]
    return kept


def chosen_indexes(options: argparse.Namespace) -> list[Path]:
    """The folders of the indexes that the flags name. A source's is brought up to date."""
    sources = chosen_sources(options)
    if sources:
        return [_updated_index(source, options) for source in sources]
    return [_as_it_is(options.index or PROJECT_INDEX)]


def _updated_index(source: Path, options: argparse.Namespace) -> Path:
    from semalign.index.folder import BusyError, index_folder, is_index
    from semalign.index.update import update_index

    if is_index(source):  # `--in` is also short for `--index`.
        return _as_it_is(source)
    folder = index_folder(source)
    try:
        update_index(source.absolute(), folder, **update_options(options))
    except BusyError:
        if not is_index(folder):
            raise
        logging.warning("%s is being indexed, so this uses what is done so far", source)
    except OSError as error:
        if not (is_disk_full(error) and is_index(folder)):
            raise
        logging.warning("the disk is full, so this uses the index of %s as it last was", source)
    return folder


def _as_it_is(folder: Path) -> Path:
    from semalign.index.index import read_header
    from semalign.index.migrations import tell_of_new_encoder

    tell_of_new_encoder(folder, read_header(folder))
    return folder


def _current_folder() -> Path:
    """Nobody wants all of the home folder or the root indexed by a slip, so ask first."""
    folder = Path.cwd().resolve()
    if Path.home().resolve().is_relative_to(folder) or folder == Path(folder.anchor):
        if not sys.stdin.isatty():
            raise InputError(f"to index every picture under {folder}, name it with --in")
        print(f"Index every picture under {folder}? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("name a folder of pictures with --in")
    return folder
