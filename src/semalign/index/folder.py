"""The folder that an index owns: where it lies, who may write there, and what it holds."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from semalign.core.digests import short_digest
from semalign.core.errors import InputError
from semalign.core.home import data_folder
from semalign.index.header import HEADER, Header
from semalign.index.migrations import OLD_FILES, is_format_1

OWN_FILES = re.compile(
    r"(model|encoders|segment)-[0-9a-f]{16}|addresses-[0-9a-f]{16}\.npy"
    rf"|\.segment\.partial|\..*partial\.(np[yz]|json)|{OLD_FILES}"
)
"""What lies beside the header: the files that it names, and unfinished ones."""


class BusyError(InputError):
    """Another process is updating the index."""


def index_folder(source: Path) -> Path:
    """Where a source's index lies when the user names no folder."""
    source = source.resolve()
    name = re.sub(r"[^A-Za-z0-9]+", "-", source.name)[:40].strip("-")
    return data_folder() / "indexes" / f"{name or 'source'}-{short_digest(str(source))}"


def default_indexes() -> list[Path]:
    """The folders of all the indexes that lie where `index_folder` puts them."""
    return sorted((data_folder() / "indexes").glob("*"))


def is_index(folder: Path) -> bool:
    """Whether a folder holds an index, of any format."""
    return is_format_1(folder) or ((folder / HEADER).is_file() and any(folder.glob("segment-*")))


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Lock `folder` for one writer, if an index there harms nothing."""
    if folder.is_file():
        raise InputError(f"{folder} is a file: give --out a new or empty folder")
    for path in sorted(folder.glob("[!.]*")):
        if path.name != HEADER and not OWN_FILES.fullmatch(path.name):
            raise InputError(
                f"{folder} holds other files, such as {path.name}: give --out a new or empty folder"
            )
    # It will hold the captions and names of pictures that other accounts may not see.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise BusyError(f"another `semalign index` is writing to {folder}") from None
    with lock:
        yield


def tidy(folder: Path, header: Header) -> None:
    """Remove the files that the header does not name."""
    needed = {header.encoders, *header.segments, *header.files}
    for path in folder.iterdir():
        if OWN_FILES.fullmatch(path.name) and path.name not in needed:
            with suppress(PermissionError):  # Windows keeps a file that a reader has open.
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
