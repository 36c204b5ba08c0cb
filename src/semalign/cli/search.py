"""The command `search`."""

import argparse
import io
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semalign.cli.options import add_index_flags, chosen_indexes
from semalign.core.errors import InputError
from semalign.core.terminal import one_line, shortened

if TYPE_CHECKING:
    from semalign.search.results import Result

TEXT_WIDTH = 96
QUERY_FLAGS = ("image", "exclude", "like", "unlike", "where")
RESULT_FLAGS = ("target", "method", "k", "matches", "sort")


def add_commands(commands: Any) -> None:
    """Add `search`."""
    parser = commands.add_parser("search", help="find pictures by words or by example")
    query = parser.add_argument_group("what to look for")
    query.add_argument("words", nargs="*", metavar="WORDS", help="words to search by")
    query.add_argument("--text", metavar="WORDS", help="the same")
    query.add_argument("--image", type=Path, metavar="FILE", help="a picture to search by")
    for flag, name, metavar, purpose in (
        ("--not", "exclude", "WORDS", "what the results should not show"),
        ("--like", "like", "ID", "an item to find more of"),
        ("--unlike", "unlike", "ID", "an item to find fewer of"),
        ("--where", "where", "COLUMN=VALUE", "a filter, such as label=cat or date=2019..2021"),
    ):
        query.add_argument(
            flag, dest=name, action="append", metavar=metavar, help=f"{purpose}; repeatable"
        )
    _add_result_flags(parser.add_argument_group("results"))
    add_index_flags(parser)
    parser.set_defaults(run=_search)


def _add_result_flags(group: Any) -> None:
    group.add_argument("-k", type=int, metavar="N", help="how many (default: 10, or all matches)")
    group.add_argument("--matches", action="store_true", help="stop where the likely matches end")
    group.add_argument(
        "--target", choices=("images", "texts"), default="images", help="default: images"
    )
    group.add_argument(
        "--sort",
        choices=("relevance", "newest", "oldest"),
        default="relevance",
        help="order the matches by date (default: relevance)",
    )
    group.add_argument("--method", metavar="NAME", help="default: match")
    form = group.add_mutually_exclusive_group()
    for flag, show, purpose in (
        ("--paths", _print_paths, "print each picture's path on a line"),
        ("--csv", _print_csv, "print a table"),
        ("--json", _print_json, "print a JSON list"),
    ):
        form.add_argument(flag, dest="show", action="store_const", const=show, help=purpose)


def _search(options: argparse.Namespace) -> None:
    from semalign.search.searcher import Searcher
    from semalign.search.typed_filters import understand

    if options.words and options.text is not None:
        raise InputError("give the words once, with --text or without")
    text = " ".join(options.words) if options.words else options.text
    query = {name: getattr(options, name) for name in QUERY_FLAGS}
    if text is None and not any(query.values()) and options.sort == "relevance":
        raise InputError("give some words to search by, or --image, --like or --where")
    query |= {name: getattr(options, name) for name in RESULT_FLAGS}
    searcher = Searcher(*chosen_indexes(options))
    results = searcher.search(text, **query)

    understood, _ = understand(text or "", searcher.index.catalogue)
    for typed in understood.filters:
        where = " or ".join(typed.where)
        note = f"{typed.words!r} is the filter {where}; in double quotes it would stay words."
        print(one_line(note), file=sys.stderr)
    if not results:
        flags = [f"--{name}" for name in ("matches", "where") if getattr(options, name)]
        advice = f"try without {' or '.join(flags)}" if flags else "try other words"
        message = f"Nothing matches {text!r}: {advice}." if text else "Nothing matches."
        print(message, file=sys.stderr)
    (options.show or _print_entries)(results)


def _print_entries(results: "list[Result]") -> None:
    for rank, result in enumerate(results, 1):
        is_probable = result.probability is not None
        figure = f"{result.probability:6.0%}" if is_probable else f"{result.score:6.3f}"
        heading = f"{rank:>3}  {figure}  {result.id}"
        if result.time is not None:
            heading += f" at {int(result.time) // 60}:{int(result.time) % 60:02}"
        if result.offline:
            heading += "  [offline]"
        if result.concepts:
            concepts = ", ".join(f"{name} {share:.0%}" for name, share in result.concepts.items())
            heading += f"  ({concepts})"
        print(one_line(heading))
        cells = {"label": result.label} | result.columns
        columns = "; ".join(f"{name}: {cell}" for name, cell in cells.items() if cell)
        for text in filter(None, (result.text, columns)):
            print(" " * 13 + shortened(text, TEXT_WIDTH))


def _print_paths(results: "list[Result]") -> None:
    paths = [result.image for result in results if result.image]
    for path in paths:
        if one_line(path) != path:
            raise InputError(f"the path {path!r} cannot stand on one line: use --json")
    if isinstance(sys.stdout, io.TextIOWrapper) and os.name != "nt":
        # The next program needs a name's own bytes, even if they are not valid UTF-8.
        sys.stdout.reconfigure(encoding=sys.getfilesystemencoding(), errors="surrogateescape")
    sys.stdout.writelines(f"{path}\n" for path in paths)


def _print_csv(results: "list[Result]") -> None:
    from semalign.core.files import csv_lines
    from semalign.search.results import table_of

    sys.stdout.writelines(csv_lines(table_of(results)))


def _print_json(results: "list[Result]") -> None:
    print(json.dumps([asdict(result) for result in results], indent=2))
