"""The files that describe a picture from beside it: text, JSON and XMP.

To read another kind, add its suffix to `context.SIDE_SUFFIXES` and a case to `_parse`.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from posixpath import splitext
from typing import Any

from semalign.core.errors import InputError
from semalign.media.formats import RAW_SUFFIXES, VIDEO_SUFFIXES
from semalign.media.metadata import Metadata, first_caption, within_limits
from semalign.media.xmp import parse_xmp
from semalign.sources.context import SIDE_SUFFIXES, SourceContext
from semalign.sources.exiftool import exiftool_metadata
from semalign.sources.tables.cells import cell_texts
from semalign.sources.takeout import Takeout, private_pictures
from semalign.sources.text import (
    TooLongError,
    normalised,
    read_document,
    read_text,
    require_small_file,
)
from semalign.sources.tree import FileTree, real_path, suffix_of

EXPORT_NAMESPACE = "urn:semalign:xmp:1"
"""It marks a side file from `export xmp`, whose labels and caption are the user's last word."""

CAPTION_SEPARATOR = "\n \n"
"""It stands between an item's captions in such a file, since XMP has room for just one."""

_YOLO_BOX = re.compile(r"\d+( +[\d.e-]+){4,} *$", re.M)  # It is kept where a caption would be.


@dataclass
class SideFiles:
    """What the side files of one item say.

    Attributes:
        by_suffix: Their metadata, for each of the `SIDE_SUFFIXES`.
        exported: That of a file from `export xmp`.
        is_private: Google Photos has the item in its bin or its locked folder.
        is_takeout: One of them is a record of Google Takeout.
        fault: Why a caption could not be read, if that is to cost the item.
    """

    by_suffix: dict[str, list[Metadata]] = field(default_factory=lambda: defaultdict(list))
    exported: Metadata | None = None
    is_private: bool = False
    is_takeout: bool = False
    fault: str = ""

    def ranked(self) -> list[Metadata]:
        """Their metadata, in the order in which it counts."""
        return [metadata for suffix in SIDE_SUFFIXES for metadata in self.by_suffix[suffix]]


class SideFileReader:
    """Gives each side file of a tree to the one item that it belongs to.

    Args:
        item_of: The file that stands for each file's item, such as a RAW file's JPEG.
    """

    def __init__(self, context: SourceContext, tree: FileTree, item_of: Mapping[str, str]) -> None:
        self._context = context
        self._tree = tree
        self._item_of = item_of
        self._found: dict[str, SideFiles] = defaultdict(SideFiles)
        self._used: set[str] = set()
        self._names = [name for name in tree.others if suffix_of(name) in SIDE_SUFFIXES]
        self._links_out = set(tree.links_out)

    def read(self, uncaptioned: set[str]) -> dict[str, SideFiles]:
        """The side files of each item that has any. Only `uncaptioned` items' texts are read."""
        self._read_takeout()
        # `1.jpg.xmp` counts before `1.xmp`.
        for name in sorted(self._names, key=len, reverse=True):
            pictures = self._tree.media_named(splitext(name)[0])
            items = {self._item_of.get(picture, picture) for picture in pictures}
            is_wanted = suffix_of(name) == ".xmp" or items & uncaptioned
            if items and is_wanted and name not in self._used and self._is_safe(name):
                self._read(name, pictures)
        # `image_folder` may lie within the source.
        prefix = self._tree.root.parts[len(self._context.path.parts) :]
        self._context.used.update("/".join([*prefix, name]) for name in self._used)
        return dict(self._found)

    def _read_takeout(self) -> None:
        takeout = Takeout(self._tree, self._is_safe)
        records = {picture: takeout.record_of(picture) for picture in self._tree.media}
        for picture, record in records.items():
            if record:
                found = self._found[self._item_of.get(picture, picture)]
                found.by_suffix[".json"].append(record.metadata)
                found.is_takeout = True
                self._used.add(record.name)
        for picture in private_pictures(records):
            self._found[self._item_of.get(picture, picture)].is_private = True

    def _read(self, name: str, pictures: list[str]) -> None:
        path = self._tree.root / name
        try:
            metadata, is_exported = _parse(path, self._context.options.encoding)
        except (InputError, OSError) as error:
            self._used.add(name)
            is_misread = suffix_of(name) == ".txt" and not isinstance(error, TooLongError)
            owner = self._owner(name, pictures, "")
            if owner and is_misread and path.is_file() and not self._context.is_forgiving:
                self._found[owner].fault = str(error)
            else:
                self._context.notes.append(f"{error}; the picture is read without it")
            return
        owner = self._owner(name, pictures, metadata.sidecar_for) if metadata else None
        if metadata and owner:
            self._used.add(name)
            if suffix_of(name) in (".xmp", ".json") and not is_exported:
                metadata, warnings = within_limits(metadata)
                self._context.notes += [f"{path} {warning}" for warning in warnings]
            found = self._found[owner]
            found.by_suffix[suffix_of(name)].append(metadata)
            if is_exported:
                found.exported = found.exported or metadata

    def _owner(self, name: str, pictures: list[str], stated_suffix: str) -> str | None:
        """The one item that a side file belongs to, of the `pictures` that its name fits.

        That is the picture named in full, or of the type that the file states. Failing that it
        is a RAW file, for which side files are made, or the only still.
        """
        stem = normalised(splitext(name)[0])
        named = [picture for picture in pictures if normalised(picture) == stem]
        if stated_suffix and not named:
            stated = f".{stated_suffix}"
            pictures = [picture for picture in pictures if _is_of_type(picture, stated, pictures)]
        raws = [picture for picture in pictures if suffix_of(picture) in RAW_SUFFIXES]
        stills = [picture for picture in pictures if suffix_of(picture) not in VIDEO_SUFFIXES]
        chosen = named or raws or stills or pictures
        items = {self._item_of.get(picture, picture) for picture in chosen}
        return items.pop() if len(items) == 1 else None

    def _is_safe(self, name: str) -> bool:
        """A link out of the source is followed only to the side file of a picture linked alike."""
        if name not in self._links_out:
            return True
        target_stem = Path(splitext(real_path(self._tree.root / name))[0])
        pictures = self._tree.media_named(splitext(name)[0])
        originals = [real_path(self._tree.root / picture) for picture in pictures]
        return bool(originals) and all(
            file.is_file() and target_stem in (file, file.with_suffix("")) for file in originals
        )


def _is_of_type(picture: str, suffix: str, namesakes: list[str]) -> bool:
    """A JPEG also stands for the RAW file that it came from, once that is gone."""
    suffixes = {suffix_of(name) for name in namesakes}
    is_jpeg_meant = suffix not in suffixes and suffix in (*RAW_SUFFIXES, ".jpg", ".jpeg")
    return suffix_of(picture) in ((".jpg", ".jpeg") if is_jpeg_meant else (suffix,))


def _parse(path: Path, encoding: str) -> tuple[Metadata | None, bool]:
    """What a side file says, or None if it is of another kind; and whether it is an export."""
    require_small_file(path)
    match path.suffix.lower():
        case ".xmp":
            packet = path.read_bytes()
            try:
                return parse_xmp(packet), EXPORT_NAMESPACE.encode() in packet
            except InputError as error:
                raise InputError(f"{path} {error}") from None
        case ".json":
            return _from_json(read_document(path)), False
    text = read_text(path, encoding).strip()
    return None if _YOLO_BOX.match(text) else Metadata(description=text or None), False


def _from_json(document: Any) -> Metadata | None:
    """ExifTool's record, or one with a caption, as img2dataset writes."""
    match document:
        case [{"SourceFile": str(picture)} as tags] | ({"SourceFile": str(picture)} as tags):
            return replace(exiftool_metadata(tags), sidecar_for=suffix_of(picture)[1:])
        case dict() if document.keys() & {"description", "caption", "text"}:
            values = [document.get(key) for key in ("description", "caption", "text")]
            caption = first_caption(cell_texts([v for v in values if isinstance(v, str | list)]))
            return Metadata(description=caption or None)
    return None
