"""The `store` command: what is kept so that no picture is read or encoded twice."""

import argparse
import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

KINDS = ("vectors", "files", "thumbnails", "printed", "sources", "graphs")
"""The cache's folders. Under `SEMALIGN_HOME`, others beside them may be the user's own."""


def add_commands(commands: Any) -> None:
    """Add `store`."""
    store = commands.add_parser(
        "store",
        help="show the size of the cache of vectors and thumbnails, or empty it",
        description="The store is a cache. Indexes, models and your edits are not part of it.",
    )
    store.add_argument("--empty", action="store_true", help="delete it, which costs only time")
    store.add_argument("--json", action="store_true", help="print the sizes as JSON")
    store.set_defaults(run=_store)


def _store(options: argparse.Namespace) -> None:
    from semalign.core.home import cache_folder

    folders = {kind: cache_folder() / kind for kind in KINDS}
    if options.empty:
        for folder in filter(Path.exists, folders.values()):
            shutil.rmtree(folder)
    if options.json:
        sizes = {name: {"path": str(path), "bytes": _size(path)} for name, path in folders.items()}
        print(json.dumps(sizes, indent=2))
        return
    for name, folder in folders.items():
        print(f"{name:12}{_size(folder) / 1e6:10,.1f} MB  {folder}")


def _size(folder: Path) -> int:
    total = 0
    for file in folder.rglob("*"):
        with suppress(FileNotFoundError):  # Another process's journal comes and goes.
            total += file.stat().st_size
    return total
