"""The command `serve`."""

import argparse
from pathlib import Path
from typing import Any

from semalign.cli.options import ENCODER_HELP, PROJECT_INDEX, SOURCE_HELP
from semalign.cli.sources import add_source_flags, given_options
from semalign.core.errors import InputError


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("serve", help="browse, search and label in a browser")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("source", type=Path, nargs="?", metavar="SOURCE", help=SOURCE_HELP)
    place.add_argument("--index", type=Path, metavar="DIR", help=f"default: {PROJECT_INDEX}")
    parser.add_argument("--encoder", metavar="NAME", help=ENCODER_HELP)
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine only")
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
    parser.add_argument(
        "--allow-edits", action="store_true", help="also when --host lets other machines in"
    )
    add_source_flags(parser)
    parser.set_defaults(run=_serve)


def _serve(options: argparse.Namespace) -> None:
    from semalign.web.server import listen, serve
    from semalign.web.session import Session

    if not options.source and (options.encoder or given_options(options)):
        raise InputError("--encoder and the flags for reading a source go with SOURCE")
    with listen(options.host, options.port) as listener:
        if options.source:
            session = Session.of_source(options.source, options.encoder, given_options(options))
        else:
            session = Session.of_index(options.index or PROJECT_INDEX)
        serve(session, listener, options.host, options.allow_edits)
