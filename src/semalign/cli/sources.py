"""The commands that prepare a source: `check` and `download`."""

import argparse
import json
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError
from semalign.core.terminal import one_line

MAX_CAUTIONS = 50
_PREFIX = "ingest_"


def add_commands(commands: Any) -> None:
    """Add `check` and `download` to the parser's subcommands."""
    check = commands.add_parser(
        "check",
        help="summarise a source and list all its problems",
        description="In a project's folder, the source is read as its params.yaml says.",
    )
    check.add_argument("source", type=Path, metavar="SOURCE", help="a folder or a file")
    check.add_argument("--json", action="store_true", help="print the findings as JSON")
    add_source_flags(check)
    check.set_defaults(run=_check)

    download = commands.add_parser("download", help="fetch a public benchmark")
    download.add_argument("name", choices=("pascal", "wikipedia"))
    download.add_argument("folder", type=Path, metavar="DIR", help="files already here are kept")
    download.add_argument("--url", help="a mirror of the published address")
    download.set_defaults(run=_download)


def add_source_flags(parser: argparse.ArgumentParser) -> None:
    """A flag for each `ingest` option."""
    group = parser.add_argument_group("how to read the source")

    def flag(name: str, help: str, option: str = "", **details: Any) -> None:
        dest = _PREFIX + (option or name.replace("-", "_"))
        group.add_argument(f"--{name}", dest=dest, default=argparse.SUPPRESS, help=help, **details)

    flag("image-column", "the header of the pictures' names", metavar="NAME")
    flag("text-column", "of texts; repeatable", "text_columns", metavar="NAME", action="append")
    for role in ("label", "id", "split"):
        flag(f"{role}-column", f"of {role}s; '' for none", metavar="NAME", type=lambda n: n or None)
    flag("label-separator", "what stands between labels (default: |)", metavar="TEXT")
    flag("no-label", "a label that means none; repeatable", metavar="TEXT", action="append")
    flag("image-folder", "where a table's paths start", metavar="DIR")
    switch = argparse.BooleanOptionalAction
    flag("add-unlisted", "include the pictures that a table leaves out", action=switch)
    flag("folder-labels", "subfolders are labels (default: judged once, by name)", action=switch)
    flag("encoding", "of tables and text files (default: utf-8)", metavar="NAME")
    flag("top-classes", "keep only the commonest labels", metavar="N", type=int)
    flag("min-class-size", "the fewest pictures that make a class", metavar="N", type=int)
    flag("variables", "names in feature files", metavar="I_tr=NAME,…", type=_pairs)
    for modality in ("image", "text"):
        flag(f"{modality}-kind", "of features", choices=("histogram", "sparse", "signed"))


def given_options(namespace: argparse.Namespace) -> dict[str, Any]:
    """The `ingest` options whose flags were given."""
    flags = vars(namespace).items()
    return {name.removeprefix(_PREFIX): value for name, value in flags if name.startswith(_PREFIX)}


def _pairs(text: str) -> dict[str, str]:
    parts = (pair.partition("=") for pair in text.split(","))
    return {standard.strip(): name.strip() for standard, _, name in parts}


def _check(options: argparse.Namespace) -> None:
    from semalign.lab.datasets.checking import check
    from semalign.sources.options import SourceOptions

    settings = SourceOptions()
    if Path("params.yaml").is_file():
        from semalign.lab.pipeline.params import Params

        settings = Params.read().build(SourceOptions, "ingest")
    report = check(options.source, settings.set_params(**given_options(options)))
    if options.json:
        print(json.dumps(vars(report), indent=2))
    else:
        lines = report.summary() + _section("Cautions", report.cautions, MAX_CAUTIONS)
        problems = _section("Problems", report.problems, len(report.problems))
        print(*map(one_line, lines + (problems or ["", "No problems."])), sep="\n")
    if report.problems:
        raise InputError(f"{options.source} has the problems listed above")


def _section(title: str, messages: list[str], limit: int) -> list[str]:
    rest = [f"and {len(messages) - limit:,} more"] if len(messages) > limit else []
    lines = [f"  {message}" for message in messages[:limit] + rest]
    return ["", f"{title} ({len(messages):,}):", *lines] if messages else []


def _download(options: argparse.Namespace) -> None:
    from semalign.lab.datasets.download import download

    dataset = download(options.name, options.folder, options.url)
    print(f"{options.folder}: {len(dataset):,} items in {len(dataset.classes)} classes")
