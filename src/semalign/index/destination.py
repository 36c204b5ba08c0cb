"""The folder that an index owns: where it may lie, what it holds, and its copy of the model."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from semalign.core.digests import file_digest, short_digest
from semalign.core.errors import InputError
from semalign.core.files import replacing
from semalign.core.home import data_folder
from semalign.index.format1 import OLD_FILE
from semalign.index.header import HEADER, Header
from semalign.index.model import Model

OWN_FILES = re.compile(
    r"(model|segment)-[0-9a-f]{16}|places-[0-9a-f]{16}\.npy|match-[0-9a-f]{16}\.npz"
    r"|\.segment\.partial|\..*partial\.(np[yz]|json)"
    r"|index\.npz|(image|text)-[0-9a-f]{16}\.batch\.npz"
)
"""What lies beside the header: parts, unfinished parts, and the files of format 1."""


class BusyError(InputError):
    """Another process is updating the index."""


def index_folder(source: Path) -> Path:
    """Where a source's index lies when the user names no place."""
    source = source.resolve()
    name = re.sub(r"[^A-Za-z0-9]+", "-", source.name)[:40].strip("-")
    return data_folder() / "indexes" / f"{name or 'source'}-{short_digest(str(source))}"


def is_index(folder: Path) -> bool:
    return (folder / OLD_FILE).is_file() or (
        (folder / HEADER).is_file() and any(folder.glob("places-*"))
    )


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold `folder` for one writer, if an index there harms nothing."""
    if folder.is_file():
        raise InputError(f"{folder} is a file: give --out a new or empty folder")
    for path in sorted(folder.glob("[!.]*")):
        if path.name != HEADER and not OWN_FILES.fullmatch(path.name):
            raise InputError(
                f"{folder} holds other files, such as {path.name}: give --out a new or empty folder"
            )
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise BusyError(f"another `semalign index` is writing to {folder}") from None
    with lock:
        yield


def copy_model(model: Model, folder: Path) -> Model:
    """Copy a model under a name made of its content, so the one in use is never overwritten."""
    manifest = model.manifest.model_copy(update={"parts": model.digests})
    copy = folder / f"model-{short_digest(manifest.model_dump_json())}"
    if copy.resolve() == model.folder.resolve():
        return model
    for name, digest in model.digests.items():
        if not (copy / name).is_file() or file_digest(copy / name) != digest:
            with replacing(copy / name) as temporary:
                shutil.copyfile(model.folder / name, temporary)
    manifest.write(copy)
    return Model(copy)


def tidy(folder: Path, header: Header) -> None:
    """Remove what the index no longer needs."""
    needed = {header.model, *header.segments, *header.files}
    for path in folder.iterdir():
        if OWN_FILES.fullmatch(path.name) and path.name not in needed:
            with suppress(PermissionError):  # Windows keeps a file that a reader has open.
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)
