"""Which pictures of an Apple Photos library are hidden, or among the recently deleted."""

import errno
import os
import re
import shutil
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from semalign.sources.context import SourceContext
from semalign.sources.items import Problem
from semalign.sources.tree import APPLE_LIBRARIES, FileTree, real_path

_DATABASES = {
    "database/Photos.sqlite": "originals",
    "database/photos.db": "Masters",  # Before macOS 10.15
    "Database/Library.apdb": "Masters",  # iPhoto and Aperture
}
"""Where a library keeps its database, and then its originals."""

_QUERIES = {
    "ZASSET": "SELECT ZUUID FROM ZASSET WHERE ZTRASHEDSTATE = 1 OR ZHIDDEN = 1",
    "ZGENERICASSET": "SELECT ZUUID FROM ZGENERICASSET WHERE ZTRASHEDSTATE = 1 OR ZHIDDEN = 1",
    "RKMaster": (
        "SELECT 'Masters/' || imagePath FROM RKMaster WHERE isInTrash "
        "OR uuid IN (SELECT masterUuid FROM RKVersion WHERE isInTrash OR isHidden)"
    ),
}
"""The ids or paths of the private pictures, by the table that the library's version has."""


def private_originals(context: SourceContext, tree: FileTree) -> tuple[set[str], set[str]]:
    """The tree's hidden and deleted pictures, and those whose library's database cannot be read."""
    private = set()
    unknown: set[str] = set()
    for database, names in _by_database(context, tree).items():
        try:
            keys = _private_keys(database)
        except (sqlite3.Error, OSError) as error:
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise  # The fault is not the library's, and the next scan must try again.
            reason = (
                f"it cannot tell which pictures are hidden ({error}), so all {len(names):,} are "
                "left out: repair the library in Photos, or export the pictures from there"
            )
            context.problems.append(Problem(str(database), reason))
            unknown.update(names)
            continue
        for name, path in names.items():
            # A file is named by its id, as in ID.heic and, for a Live Photo's video, ID_3.mov.
            if path in keys or re.split("[._]", path.rpartition("/")[2])[0] in keys:
                private.add(name)
    return private, unknown


def _by_database(context: SourceContext, tree: FileTree) -> dict[Path, dict[str, str]]:
    """The tree's pictures in each library, with their paths from its top.

    The tree may hold a library, be one, lie within one, or link into one.
    """

    @cache
    def databases_above(folder: Path) -> list[Path]:
        above = databases_above(folder.parent) if folder != folder.parent else []
        return above + _databases_in(context, folder)

    @cache
    def place_of(name: str) -> tuple[Path, str] | None:
        path = Path(os.path.normpath(tree.root.absolute() / name))
        for spelling in (path, real_path(path)):
            for database in databases_above(spelling):
                return database, spelling.relative_to(database.parents[1]).as_posix()
        return None

    found: dict[Path, dict[str, str]] = defaultdict(dict)
    links = set(tree.links_out)
    for name in tree.media:
        folder, _, file = name.rpartition("/")
        place = place_of(name if name in links else folder)
        if place:
            database, path = place
            found[database][name] = path if name in links else f"{path}/{file}"
    return found


def _databases_in(context: SourceContext, folder: Path) -> list[Path]:
    """The folder's database if it is a library, even one that we may not look at."""
    found = []
    for name, originals in _DATABASES.items():
        database = folder / name
        if not os.path.isdir(folder / originals):  # noqa: PTH112 (It never raises.)
            continue
        try:
            database.lstat()
            found.append(database)
        except PermissionError:
            found.append(database)
        except OSError:
            if not folder.name.lower().endswith(APPLE_LIBRARIES):
                continue
        context.watched += [str(database), f"{database}-wal"]
    return found[:1]


def _private_keys(database: Path) -> set[str]:
    """A copy is read, with its log of recent changes, since SQLite writes beside what it opens."""
    with TemporaryDirectory() as folder:
        copy = shutil.copyfile(database, Path(folder, database.name))
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{real_path(database)}-wal", f"{copy}-wal")
        with closing(sqlite3.connect(copy)) as connection:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            table = next((name for name in _QUERIES if name in tables), "ZASSET")
            return {key for (key,) in connection.execute(_QUERIES[table])}
