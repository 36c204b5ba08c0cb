"""`semalign download`: fetching the public benchmarks in their published layouts."""

import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from io import BytesIO
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.error import HTTPError
from urllib.parse import urljoin
from urllib.request import urlopen

from semalign.core.errors import InputError
from semalign.core.files import replacing
from semalign.core.progress import progress
from semalign.media.reading import read_file
from semalign.sources.dataset import Dataset
from semalign.sources.layouts import pascal, wikipedia
from semalign.sources.loading import load_dataset
from semalign.sources.text import parsing

# Other projects cite the download under either name.
WIKIPEDIA_TAR = "wiki_nodata_top10cats.tar.gz"
WIKIPEDIA_ZIP = "wikipedia_dataset.zip"
ADDRESSES = {
    "pascal": "https://vision.cs.uiuc.edu/pascal-sentences/index.html",
    "wikipedia": f"http://www.svcl.ucsd.edu/projects/crossmodal/{WIKIPEDIA_TAR}",
}
COUNTS = {"pascal": (1000, 20), "wikipedia": (2866, 10)}
"""The published numbers of items and of classes."""

TIMEOUT_SECONDS = 30
CONNECTIONS = 4


def download(name: str, folder: Path, url: str | None = None) -> Dataset:
    """Fetch the files of a benchmark that `folder` lacks, and check its counts.

    `url` is a mirror's copy of the published page or archive, or the folder that holds it.
    """
    address = url or ADDRESSES[name]
    if not address.startswith(("http://", "https://")):
        raise InputError(f"--url should start with http:// or https://, but is {address!r}")
    if not address.partition("?")[0].endswith((".html", ".gz", ".tgz", ".tar", ".zip")):
        address = f"{address.rstrip('/')}/{PurePosixPath(ADDRESSES[name]).name}"
    fetch = _fetch_pascal if name == "pascal" else _fetch_wikipedia
    fetch(address, folder)
    dataset = load_dataset(folder)
    _check_counts(name, str(folder), len(dataset), len(dataset.classes))
    return dataset


def _check_counts(name: str, where: str, items: int, classes: int) -> None:
    if (items, classes) != COUNTS[name]:
        raise InputError(
            f"{where} has {items:,} items in {classes} classes, "
            f"but {name} has {COUNTS[name][0]:,} in {COUNTS[name][1]}"
        )


def _fetch_pascal(address: str, folder: Path) -> None:
    index = folder / pascal.INDEX
    where = str(index) if index.exists() else address
    page = index.read_bytes() if index.exists() else _get(address)
    entries = pascal.entries_in(page, where)
    _check_counts("pascal", where, len(entries), len({entry.labels[0] for entry in entries}))
    for entry in entries:
        if not re.fullmatch(r"\w+/\w+\.jpg", entry.image, re.ASCII):
            raise InputError(f"{entry.where}: {entry.image!r} is not of the form class/id.jpg")
    if not index.exists():
        _save(index, page)
    missing = [entry.image for entry in entries if not (folder / entry.image).exists()]

    def fetch(image: str) -> None:
        url = urljoin(address, image)
        content = _get(url)
        fault = read_file(content).facts.fault
        if fault:
            raise InputError(f"{url} {fault}")
        _save(folder / image, content)

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(progress(pool.map(fetch, missing), "downloading", len(missing)))


def _fetch_wikipedia(address: str, folder: Path) -> None:
    names = [*wikipedia.LISTS.values(), wikipedia.CATEGORIES, wikipedia.FEATURES]
    missing = [name for name in names if not (folder / name).exists()]
    if not missing:
        return
    try:
        contents = _unpack(address, missing)
    except InputError as error:
        if not (address.endswith(WIKIPEDIA_TAR) and isinstance(error.__context__, HTTPError)):
            raise
        address = urljoin(address, WIKIPEDIA_ZIP)
        contents = _unpack(address, missing)
    absent = [name for name in missing if name not in contents]
    if absent:
        raise InputError(f"{address} does not hold {', '.join(absent)}")
    for name, content in contents.items():
        _save(folder / name, content)


def _unpack(address: str, names: list[str]) -> dict[str, bytes]:
    """The archive's files of these names, at any depth. Its own paths are never written to."""
    with TemporaryFile() as file:  # With its pictures, the archive is too large to hold.
        _copy(address, file)
        with parsing(address, "a tar archive or zip file"):
            members = ((PurePosixPath(path).name, stream) for path, stream in _members(file))
            return {name: stream.read() for name, stream in members if name in names}


def _members(file: IO[bytes]) -> Iterator[tuple[str, Any]]:
    if zipfile.is_zipfile(file):
        zipped = zipfile.ZipFile(file)
        return ((name, zipped.open(name)) for name in zipped.namelist())
    file.seek(0)
    tarred = tarfile.TarFile.open(fileobj=file)
    return ((member.name, tarred.extractfile(member)) for member in tarred if member.isfile())


def _get(address: str) -> bytes:
    buffer = BytesIO()
    _copy(address, buffer)
    return buffer.getvalue()


def _copy(address: str, file: IO[bytes]) -> None:
    try:
        with urlopen(address, timeout=TIMEOUT_SECONDS) as response:
            shutil.copyfileobj(response, file)
    except (OSError, HTTPException, ValueError) as error:
        advice = "run again to resume, or name a mirror with --url"
        raise InputError(f"cannot fetch {address} ({error}): {advice}") from None


def _save(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
