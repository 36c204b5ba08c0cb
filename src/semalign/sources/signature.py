"""Telling that a source is unchanged, without opening its files."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from semalign.core.files import replacing
from semalign.media.cache import facts_file
from semalign.media.facts import stamp_of
from semalign.sources.options import SourceOptions
from semalign.sources.tree import walk


def signature(source: Path, options: SourceOptions) -> str:
    """A text that changes whenever the collection might."""
    paths = [str(source := source.absolute())]
    with suppress(OSError):
        paths += filter(None, os.fsdecode(_watch_list(source).read_bytes()).split("\0"))
    parts = chain([facts_file().name, repr(options)], *map(_stamps, paths))
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()


def watch(source: Path, paths: list[str]) -> None:
    """Remember which of the files and folders that a reading used lie outside its source."""
    inside = f"{source}{os.sep}"
    beyond = (p for p in paths if p and (".." in p or not f"{p}{os.sep}".startswith(inside)))
    with suppress(OSError, UnicodeError), replacing(_watch_list(source)) as temporary:
        temporary.write_bytes(os.fsencode("\0".join(dict.fromkeys(beyond))))


def _watch_list(source: Path) -> Path:
    return facts_file().with_name(f"{hashlib.sha256(bytes(source)).hexdigest()[:32]}.watched")


def _stamps(path: str) -> Iterator[str]:
    yield path
    with suppress(OSError):
        if not stat.S_ISDIR((status := os.stat(path)).st_mode):  # noqa: PTH116
            yield stamp_of(status)
            return
        for prefix, files in walk(Path(path), []):
            yield prefix
            for file in files:
                with suppress(OSError):  # A link to nothing has only its name.
                    yield file.name
                    yield stamp_of(file.stat())
