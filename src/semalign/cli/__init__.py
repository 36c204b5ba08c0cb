"""The `semalign` command. Each module adds its commands, and imports what they need on use."""

import argparse
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from semalign.cli.project import hand_over
from semalign.core.terminal import plain_errors

MODULES = (
    *("search", "serve", "index", "label", "edits", "duplicates", "score"),
    *("sources", "store", "project", "reproduce", "report", "export", "table", "experiments"),
)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, from `arguments` or the process's own."""
    parser = argparse.ArgumentParser(
        prog="semalign", description="Search a folder of pictures, or compare retrieval methods."
    )
    parser.add_argument("--version", action="version", version=version("semalign"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in MODULES:
        import_module(f"semalign.cli.{name}").add_commands(commands)
    with plain_errors():
        hand_over(sys.argv[1:] if arguments is None else arguments)
        options = parser.parse_args(arguments)
        options.run(options)
    if arguments is None:
        gc.freeze()  # Or Python spends a second on PyTorch's objects as it exits.
