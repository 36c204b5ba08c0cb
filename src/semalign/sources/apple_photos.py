"""Which originals of an Apple Photos library are hidden, or among the recently deleted."""

import re
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from posixpath import basename
from tempfile import TemporaryDirectory

from semalign.sources.context import SourceContext
from semalign.sources.tree import FileTree

_TABLES = "SELECT name FROM sqlite_master WHERE name IN ('ZASSET', 'ZGENERICASSET')"
"""The table of pictures was called ZGENERICASSET before macOS 11."""


def private_originals(context: SourceContext, tree: FileTree) -> set[str]:
    """The tree's hidden and deleted pictures, in any library that it holds or is."""
    by_library = defaultdict(list)
    for name in tree.media:
        library, separator, _ = f"/{name}".rpartition("/originals/")
        if separator:
            by_library[library.removeprefix("/")].append(name)
    private = set()
    for library, names in by_library.items():
        database = (tree.root / library / "database" / "Photos.sqlite").absolute()
        if not database.is_file():
            continue
        context.watched += [str(database), f"{database}-wal"]
        try:
            ids = _private_ids(database)
        except (sqlite3.Error, OSError) as error:
            context.notes.append(f"{database} cannot tell which pictures are hidden: {error}")
            continue
        # A file is named by its id, as in ID.heic and, for a Live Photo's video, ID_3.mov.
        private |= {name for name in names if re.split("[._]", basename(name))[0] in ids}
    return private


def _private_ids(database: Path) -> set[str]:
    """A copy is read, with its log of recent changes, since SQLite writes beside what it opens."""
    with TemporaryDirectory() as folder:
        copy = shutil.copyfile(database, Path(folder, database.name))
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{database}-wal", f"{copy}-wal")
        with closing(sqlite3.connect(copy)) as connection:
            (table,) = connection.execute(_TABLES).fetchone() or ("ZASSET",)
            query = f"SELECT ZUUID FROM {table} WHERE ZTRASHEDSTATE = 1 OR ZHIDDEN = 1"
            return {uuid for (uuid,) in connection.execute(query)}
