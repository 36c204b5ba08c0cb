"""A zip that is made while it is sent."""

import io
import os
import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from semalign.core.errors import InputError
from semalign.sources.items import Item
from semalign.sources.originals import open_original

CHUNK_BYTES = 2**20
MISSING = "MISSING.txt"
EARLIEST_TIME = (1980, 1, 1, 0, 0, 0)
LATEST_TIME = (2107, 12, 31, 23, 59, 58)

ZipMember = tuple[zipfile.ZipInfo, BinaryIO]


class _Pipe(io.BytesIO):
    """Cannot seek, so that `zipfile` never goes back to what has been sent."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def take(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written


def zipped(entries: Iterable[ZipMember]) -> Iterator[bytes]:
    """The pieces of a zip of open files, which it closes."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for info, file in entries:
            # An entry's size comes after it, so a streaming reader needs a deflate stream's own
            # end mark. Level 0 gives that at the speed of a copy.
            info.compress_type = zipfile.ZIP_DEFLATED
            info._compresslevel = 0  # type: ignore[attr-defined]
            with file, archive.open(info, "w") as member:
                while chunk := file.read(CHUNK_BYTES):
                    member.write(chunk)
                    yield pipe.take()
    yield pipe.take()


def entry_of(name: str, content: bytes) -> ZipMember:
    """An entry that is made in memory."""
    return _info(name, len(content), time.time()), io.BytesIO(content)


def originals(items: Sequence[Item]) -> Iterator[ZipMember]:
    """The items' files, named from the folder that holds them all. One more lists any missing."""
    owners = {path: item for item in items if item.path for path in (item.path, *item.companions)}
    missing = []
    for path, name in _names(owners).items():
        try:
            file = open_original(owners[path], path)
        except InputError as error:
            missing.append(f"{error}\n")
            continue
        status = os.fstat(file.fileno())
        yield _info(name, status.st_size, status.st_mtime), file
    if missing:
        yield entry_of(MISSING, "".join(missing).encode(errors="replace"))


def _info(name: str, size: int, modified: float) -> zipfile.ZipInfo:
    local_time = max(EARLIEST_TIME, min(time.localtime(max(modified, 0))[:6], LATEST_TIME))
    # A name that is not UTF-8 on disk keeps its bytes as escapes, so that no two become one.
    info = zipfile.ZipInfo(os.fsencode(name).decode(errors="backslashreplace"), local_time)
    info.file_size = size  # This tells `zipfile` when it needs ZIP64.
    info.external_attr = 0o644 << 16
    return info


def _names(paths: Iterable[str]) -> dict[str, str]:
    """Each path without the folders that all of them share."""
    steps = {path: Path(os.path.normpath(path)).parts for path in paths}
    levels = zip(*(own[:-1] for own in steps.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    # Where even the drives differ, each becomes a folder.
    return {
        path: "/".join(step.strip(":\\/") if not shared else step for step in own[shared:])
        for path, own in steps.items()
    }
