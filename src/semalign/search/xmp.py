"""Exporting labels and captions as XMP side files, which other photo managers read."""

import logging
import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from semalign.core.digests import short_digest
from semalign.core.errors import InputError
from semalign.core.files import replacing
from semalign.core.paths import exists
from semalign.index.index import Index
from semalign.media.formats import RAW_SUFFIXES
from semalign.media.reading import current_digest
from semalign.media.xmp import MAX_XMP_BYTES
from semalign.media.xmp_writing import XmpDocument
from semalign.sources.items import Item
from semalign.sources.side_files import CAPTION_SEPARATOR, EXPORT_NAMESPACE

log = logging.getLogger(__name__)


class SideFile(NamedTuple):
    """A side file that is to be written.

    Attributes:
        stored: The item as its source gives it, which tells what the user has removed.
        beside: Where the file belongs: next to the picture.
        name: Its path within an export.
    """

    item: Item
    stored: Item
    beside: Path
    name: Path

    @property
    def is_needed(self) -> bool:
        """Whether the item has labels or captions, or had them before an edit."""
        return any(item.labels or item.captions for item in (self.item, self.stored))


def export_xmp(index: Index, out: Path | None) -> Counter[str]:
    """Write side files under `out`, or else beside the pictures.

    Returns:
        How many were "written", "unchanged" and "skipped". Each skipped one is named in a warning.
    """
    counts: Counter[str] = Counter()
    for side_file in _planned(index, range(len(index))):
        path = out / side_file.name if out else side_file.beside
        # An earlier export may hold a label that has since been undone.
        if not side_file.is_needed and not (out and exists(path)):
            continue
        try:
            if not out and current_digest(side_file.item.path) != side_file.item.digest:
                raise InputError("belongs to a picture that is away, or has changed since the scan")
            old = _read(path)
            new = _content(side_file, old, _read(side_file.beside), is_beside=not out)
            if new != old:
                _write(path, new)
            counts["unchanged" if new == old else "written"] += 1
        except (InputError, OSError) as error:
            log.warning("skipped %s: it %s", path, _complaint(error))
            counts["skipped"] += 1
    return counts


def side_files(index: Index, rows: Sequence[int]) -> Iterator[tuple[str, bytes]]:
    """The relative name and the content of each side file of these rows, for an archive."""
    for side_file in _planned(index, rows):
        if not side_file.is_needed:
            continue
        try:
            content = _content(side_file, b"", _read(side_file.beside), is_beside=False)
        except (InputError, OSError) as error:
            log.warning("%s %s, so its export starts afresh", side_file.beside, _complaint(error))
            content = _content(side_file, b"", b"", is_beside=False)
        yield side_file.name.as_posix(), content


def _planned(index: Index, rows: Sequence[int]) -> Iterator[SideFile]:
    """The side files that the pictures of these rows have, or would get."""
    all_items = index.catalogue.items(range(len(index)))
    stems = Counter(_stem(item).casefold() for item in all_items)
    folders = {}
    for source in index.sources:
        paths = [item.path for item in all_items[source.rows.start : source.rows.stop] if item.path]
        top = os.path.commonpath([source.root, *map(os.path.dirname, paths)])
        folders[str(source.path)] = (top, source.name if len(index.sources) > 1 else "")
    for row, stored in zip(rows, index.catalogue.unedited.items(rows), strict=True):
        item = all_items[row]
        if item.path:
            top, prefix = folders[item.source]
            owns_stem = stems[_stem(item).casefold()] == 1
            for path in _paths_beside(item, owns_stem):
                yield SideFile(item, stored, path, prefix / path.relative_to(top))


def _stem(item: Item) -> str:
    return item.path.removesuffix(Path(item.path).suffix)


def _paths_beside(item: Item, owns_stem: bool) -> list[Path]:
    """The side files that an item has; or else those that it should get.

    digiKam and darktable look for `NAME.ext.xmp`, and Lightroom for a RAW file's `NAME.xmp`.
    """
    files = [item.path, *item.companions]
    stem = _stem(item)
    existing = []
    for start in [*files, stem] if owns_stem else files:
        spellings = [Path(start + suffix) for suffix in (".xmp", ".XMP")]
        existing += [path for path in spellings if os.path.lexists(path)][:1]
    if existing:
        return existing
    raw_files = [file for file in files if Path(file).suffix.lower() in RAW_SUFFIXES]
    starts = [item.path, *raw_files, stem] if raw_files and owns_stem else [item.path]
    return [Path(f"{start}.xmp") for start in dict.fromkeys(starts)]


def _content(side_file: SideFile, old: bytes, beside: bytes, is_beside: bool) -> bytes:
    """The file `old` with the item's labels and captions; a new one starts from `beside`."""
    item = side_file.item
    stored = side_file.stored
    document = _document(old or beside)
    is_our_export = bool(old) and not is_beside and bool(document.text("semalign:Exported"))
    if not is_beside:
        source = short_digest(item.source)
        if is_our_export and document.text("semalign:Source") not in ("", source):
            raise InputError("is another source's export: choose another --out")
        document.set_text("semalign:Source", source)
    document.set_text("semalign:Exported", "True")

    # What the source's reader passed over in a side file is still the user's, and stays.
    theirs = _document(beside).metadata
    labels = _with_unread(item.labels, theirs.keywords or (), stored.labels)
    paragraphs = (theirs.description or "").split(CAPTION_SEPARATOR)
    captions = _with_unread(item.captions, paragraphs, stored.captions)
    exported = (document.metadata.keywords or ()) if is_our_export else ()
    removed = {*stored.labels, *exported} - set(labels)
    if labels or removed:
        document.set_keywords(labels, removed)
    if captions or stored.captions or (is_our_export and document.metadata.description):
        document.set_description(CAPTION_SEPARATOR.join(captions))
    return document.to_bytes()


def _with_unread(texts: Sequence[str], in_file: Sequence[str], read: Sequence[str]) -> list[str]:
    """The texts, and then those in a file that the index never read."""
    known = {tuple(text.split()) for text in (*texts, *read, "")}
    return [*texts, *(text for text in in_file if tuple(text.split()) not in known)]


def _document(content: bytes) -> XmpDocument:
    return XmpDocument(content, {"semalign": EXPORT_NAMESPACE})


def _read(path: Path) -> bytes:
    """A side file's content, or b"" if there is none."""
    if not os.path.lexists(path):
        return b""
    if path.is_symlink() or not path.is_file():
        raise InputError("is a link or no regular file")
    with path.open("rb") as file:
        return file.read(MAX_XMP_BYTES + 1)


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
        if path.exists():
            if not os.access(path, os.W_OK):
                raise InputError("is read-only")
            shutil.copymode(path, temporary)


def _complaint(error: Exception) -> str:
    return f"cannot be used: {error.strerror}" if isinstance(error, OSError) else str(error)
