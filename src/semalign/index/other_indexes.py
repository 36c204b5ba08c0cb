"""What an update learns from the user's other indexes: a disk's old path, and shared pictures."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from semalign.core.arrays import sample_rows
from semalign.core.errors import InputError
from semalign.core.files import read_json, write_json
from semalign.index.catalogue import Catalogue, IndexedSource
from semalign.index.encoders import Encoders
from semalign.index.folder import OWN_FILES, default_indexes
from semalign.index.header import HEADER, seen_from
from semalign.index.index import Index, read_header, read_segments
from semalign.index.printed_text import forget_printed_text
from semalign.media import thumbnails
from semalign.media.reading import current_digest

FILES_COMPARED = 9


def adopt_index_of_old_path(source: Path, root: Path, folder: Path) -> None:
    """Start a new index as a copy of the one that its source had at another mount point.

    That is an index whose source is away, and most of whose files are found under `root`. It
    stays as it is, since this source may be only a backup of that one.
    """
    for catalogue in _catalogues(only_offline=True):
        sample = catalogue.stored_items(sample_rows(len(catalogue), FILES_COMPARED, seed=0))
        found = [item for item in sample if current_digest(str(root / item.path)) == item.digest]
        [old] = catalogue.sources
        is_same_table = source.is_file() and source.name == old.path.name
        is_same_kind = is_same_table if old.path != old.root else source.is_dir()
        if is_same_kind and 2 * sum(bool(item.path) for item in found) > len(sample):
            for path in old.folder.iterdir():
                if OWN_FILES.fullmatch(path.name):
                    _copy(path, folder / path.name)
            moved = {"source": seen_from(folder, source), "root": seen_from(folder, root)}
            write_json(folder / HEADER, read_json(old.folder / HEADER) | moved)
            return


def forget_deleted(old: Index, new: Index) -> None:
    """Remove the thumbnails and text of pictures that have gone, unless another index has them."""
    gone = set(old.catalogue.digests()) - set(new.catalogue.digests())
    for catalogue in _catalogues() if gone else ():
        gone -= {item.digest for item in catalogue.stored_items(catalogue.rows_of_digests(gone))}
    thumbnails.forget(sorted(gone))
    forget_printed_text(sorted(gone))


def _catalogues(only_offline: bool = False) -> Iterator[Catalogue]:
    """Those of the indexes in the data folder that can be read."""
    for folder in default_indexes():
        with suppress(InputError, OSError):
            if not only_offline or IndexedSource(folder, read_header(folder)).is_offline:
                header, segments = read_segments(folder)
                yield Index.over(segments, Encoders(), folder, header).catalogue


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, dirs_exist_ok=True)
    else:
        shutil.copyfile(source, target)
