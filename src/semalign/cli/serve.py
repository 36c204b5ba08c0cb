"""The command `serve`."""

import argparse
from pathlib import Path
from typing import Any

from semalign.cli.options import (
    PROJECT_INDEX,
    SOURCE_HELP,
    add_update_flags,
    chosen_sources,
    update_options,
)
from semalign.core.errors import InputError


def add_commands(commands: Any) -> None:
    """Add `serve`."""
    parser = commands.add_parser(
        "serve",
        help="browse, search and label in a browser",
        epilog="The printed address holds a random token. SEMALIGN_TOKEN sets your own.",
    )
    parser.add_argument(
        "sources",
        type=Path,
        nargs="*",
        metavar="SOURCE",
        help=f"{SOURCE_HELP} (default: the current folder)",
    )
    parser.add_argument(
        "--index", type=Path, metavar="DIR", help=f"default in a project: {PROJECT_INDEX}"
    )
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine only")
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
    parser.add_argument(
        "--allow-edits", action="store_true", help="also when --host lets other machines in"
    )
    add_update_flags(parser)
    parser.set_defaults(run=_serve)


def _serve(options: argparse.Namespace) -> None:
    from semalign.web.server import listen, serve
    from semalign.web.session import Session

    if options.sources and options.index:
        raise InputError("serve either sources or --index, not both")
    sources = chosen_sources(options)
    with listen(options.host, options.port) as listener:
        if sources:
            session = Session.of_sources(sources, **update_options(options))
        else:
            session = Session.of_index(options.index or PROJECT_INDEX, **update_options(options))
        serve(session, listener, options.host, options.allow_edits)
