"""The captions, keywords and dates in the files that lie beside pictures."""

import logging
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from posixpath import splitext

from semalign.core.errors import InputError
from semalign.media.metadata import MAX_XMP, Description, first_caption, from_xmp
from semalign.sources.files import parsing, read_document, read_text
from semalign.sources.listing import Entry
from semalign.sources.tree import Tree, is_picture

log = logging.getLogger(__name__)

SIDE_SUFFIXES = (".txt", ".caption", ".json", ".xmp")
"""In the order in which their captions count."""

# Google Photos cuts a side file's name to this length, and puts a copy's number last.
_TAKEOUT_LENGTH = 46
_TAKEOUT_NAME = re.compile(r"(.*/)?(.*?)(?:-edited)?(\(\d+\))?(\.\w+)")
_BOXES = re.compile(r"\d+( +[\d.e-]+){4,} *$", re.M)  # YOLO keeps them where a caption would be.


class SideFiles:
    def __init__(self, tree: Tree) -> None:
        self._root = tree.root
        names = [name for name in tree.others if name.lower().endswith(SIDE_SUFFIXES)]
        self._names = {spell(name): name for spell in (_key, str) for name in names}

    def of(self, image: str) -> Iterator[str]:
        """A picture's side files, at most one of each suffix."""
        for suffix in SIDE_SUFFIXES if self._names else ():
            names = [stem + suffix for stem in _stems(image, suffix)]
            found = map(self._names.get, [*names, *map(str.lower, names)])
            yield from islice(filter(None, found), 1)

    def describe(self, entries: Iterable[Entry], encoding: str, is_forgiving: bool) -> set[str]:
        """Give each entry what its side files say, and name the files that were understood."""
        used = set()
        for entry in entries:
            for name in self.of(entry.image):
                try:
                    if _BOXES.match((said := _read(self._root / name, encoding)).caption):
                        continue
                    entry.adopt(said)
                except (InputError, OSError) as error:
                    if name.lower().endswith(".txt") and not is_forgiving:
                        entry.fault = str(error)
                    else:
                        log.warning("%s; the picture is read without it", error)
                used.add(name)
        return used


def _key(name: str) -> str:
    """Without Google's `.supplemental-metadata`, of which any start may be left."""
    name = name.lower()
    if parts := re.fullmatch(r"(.*)\.([a-z-]*)(\(\d+\))?\.json", name):
        picture, rest, number = parts.groups("")
        if is_picture(picture) and "supplemental-metadata".startswith(rest):
            return f"{picture}{number}.json"
    return name


def _stems(image: str, suffix: str) -> Iterator[str]:
    yield image
    if suffix == ".json" and (parts := _TAKEOUT_NAME.fullmatch(image)):
        folder, stem, number, ending = parts.groups("")
        yield folder + (stem + ending)[:_TAKEOUT_LENGTH] + number
    yield splitext(image)[0]


def _read(path: Path, encoding: str) -> Description:
    if path.suffix.lower() == ".json":
        return _from_json(read_document(path))
    if path.suffix.lower() != ".xmp":
        return Description(read_text(path, encoding).strip())
    with path.open("rb") as file, parsing(path, "XMP"):
        return from_xmp(file.read(MAX_XMP))


def _from_json(record: object) -> Description:
    """Google Photos writes `description`, and img2dataset `caption`."""
    if not isinstance(record, dict):
        return Description()
    texts = [record.get(name) for name in ("description", "caption", "text")]
    caption = first_caption(text for text in texts if isinstance(text, str))
    try:
        taken = datetime.fromtimestamp(int(record["photoTakenTime"]["timestamp"]), UTC)
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return Description(caption)
    return Description(caption, date=taken.date().isoformat())
