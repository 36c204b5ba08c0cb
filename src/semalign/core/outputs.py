"""Files that a command writes where its user says. They replace only semalign's own, unedited.

A hidden ledger in each folder holds their digests, and the run or the source that they show.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from semalign.core.digests import file_digest
from semalign.core.errors import InputError
from semalign.core.files import read_json, replacing, write_json

log = logging.getLogger(__name__)

LEDGER = ".semalign-outputs.json"
STALE = "STALE.txt"


def require_free(*paths: Path, source: str | None = None) -> None:
    """Refuse a user's own files, and exports of another source, before the work that fills them."""
    taken = [path for path in paths if path.is_symlink() or (path.exists() and not _is_ours(path))]
    if taken:
        others = f" (and so do {', '.join(path.name for path in taken[1:])})" if taken[1:] else ""
        raise InputError(
            f"{taken[0]} exists{others}, and is yours, edited or from an older semalign: "
            "move or delete it, or choose another --out"
        )
    for path in filter(Path.exists, paths):
        exported = _ledger(path.parent)[path.name].get("source")
        if exported != source:
            raise InputError(
                f"{path} is an export of {exported or 'something else, or of an older semalign'}: "
                "move or delete it, or choose another --out"
            )


@contextmanager
def guarded(path: Path, run: str | None = None, source: str | None = None) -> Iterator[Path]:
    """Like `replacing`, but never over a user's file.

    Args:
        run: Names the results that the file shows.
        source: Names the collection that it holds. Only an export of the same one replaces it.
    """
    require_free(path, source=source)
    with replacing(path) as temporary:
        yield temporary
        require_free(path, source=source)
        # The old digest stays too, in case we are killed before the file is replaced.
        digests = [file_digest(file) for file in (temporary, path) if file.exists()]
        entry = {"digests": digests, "run": run, "source": source}
        write_json(path.with_name(LEDGER), _ledger(path.parent) | {path.name: entry})


def write_output(path: Path, text: str, run: str | None = None) -> None:
    """Write a text file, `guarded`."""
    with guarded(path, run) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")


def remove_output(path: Path) -> None:
    """Delete a file if semalign wrote it, and nobody has edited it."""
    if _is_ours(path):
        path.unlink()


def mark_stale(folder: Path, present: list[str]) -> None:
    """Warn of, and list beside them, our files that show none of the `present` runs."""
    stale = sorted(
        name
        for name, entry in _ledger(folder).items()
        if entry["run"] not in (None, *present) and (folder / name).exists()
    )
    notice = folder / STALE
    remove_output(notice)
    if stale:
        log.warning("stale exports in %s, from other results: %s", folder, ", ".join(stale))
        if not notice.exists():
            heading = "These files do not show the project's present results. Export them again."
            write_output(notice, "\n".join([heading, *stale, ""]))


def _is_ours(path: Path) -> bool:
    entry = _ledger(path.parent).get(path.name)
    return entry is not None and path.is_file() and file_digest(path) in entry["digests"]


def _ledger(folder: Path) -> dict[str, Any]:
    return read_json(folder / LEDGER) if (folder / LEDGER).is_file() else {}
