"""Telling that a source is unchanged, without opening its files."""

import hashlib
import json
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from semalign.core.cache import Cache
from semalign.media.facts import FACTS_VERSION, stamp_of
from semalign.sources.options import SourceOptions
from semalign.sources.tree import FileTree

READING_VERSION = 3
"""Raise it when the same files would give other items, so that indexes read their sources anew."""

_watch_lists = Cache("sources", "watched")


def signature(source: Path, options: SourceOptions) -> str:
    """A text that changes whenever the collection might: a hash of its files' names and stamps."""
    path = str(source.absolute())
    watched = json.loads(_watch_lists.get([path]).get(path, b"[]"))
    digest = hashlib.sha256(ascii((READING_VERSION, FACTS_VERSION, options)).encode())
    for file_or_folder in [path, *watched]:
        digest.update("\0".join(_stamps(Path(file_or_folder))).encode(errors="surrogatepass"))
    return digest.hexdigest()


def watch(source: Path, paths: list[str]) -> None:
    """Remember what else a reading depended on, such as pictures outside its source."""
    others = [path for path in dict.fromkeys(paths) if path != str(source)]
    _watch_lists.put({str(source): json.dumps(others).encode()})


def _stamps(path: Path) -> Iterator[str]:
    yield str(path)
    with suppress(OSError, ValueError):
        status = path.stat()
        if not stat.S_ISDIR(status.st_mode):
            yield stamp_of(status)
            return
        for name, file in FileTree(path).walk():
            yield name
            with suppress(OSError):  # A link to nothing has only its name.
                yield stamp_of(file.stat())
