"""Which column of a manifest holds what, and its cells as text."""

import ast
import datetime
import json
import logging
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError
from semalign.sources.dataset import COLUMNS
from semalign.sources.files import fold, setting, some
from semalign.sources.options import SourceOptions
from semalign.sources.tables.table import Link

log = logging.getLogger(__name__)

FAILED_FORMULAS = {"#N/A", "#VALUE!", "#REF!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!"}
_FILE_NAMES = (
    *("file_name", "filename", "image_name", "image_path", "image_file", "file_path", "filepath"),
    *("image_file_name", "image_filename", "img", "img_path", "sourcefile", "path", "image_id"),
)
SYNONYMS = {
    "image": (*_FILE_NAMES, *(name.replace("_", " ") for name in _FILE_NAMES)),
    "text": ("caption", "captions", "sentence", "sentences"),
    "label": ("labels",),
}
"""What published layouts call a column. They count in a table that lacks the standard name."""

OPTIONS = {role: "text_columns" if role == "text" else f"{role}_column" for role in COLUMNS}
_FLICKR_TEXTS = {"comment_number": "comment", "sentids": "raw"}


Places = dict[str, list[int]]


def find_columns(path: Path, header: list[str], options: SourceOptions) -> Places:
    """The positions of each of the `COLUMNS`, and then of the user's other columns by name."""
    wanted = wanted_columns(options, header)
    places = {
        role: [place for name in names for place in _places(path, header, role, name)]
        for role, names in wanted.items()
    }
    used = {place for found in places.values() for place in found}
    for place, name in enumerate(header):
        if name and place not in used:
            while name in places:
                name += "_"
            places[name] = [place]
    other = [name for name in places if name not in wanted]
    for role in ("text", "label"):
        if other and wanted[role] and not places[role]:
            message = "%s has no column %r; if one of %s holds it, set %s"
            log.warning(message, path, role, some(other, 12), setting(OPTIONS[role]))
    return places


def wanted_columns(options: SourceOptions, header: Sequence[str] = ()) -> dict[str, list[str]]:
    """The names that the options ask for, by role, or their synonyms in a `header`."""
    given = {role: getattr(options, option) or () for role, option in OPTIONS.items()}
    wanted = {role: [name] if isinstance(name, str) else [*name] for role, name in given.items()}
    titles = set(map(fold, header))
    free = titles - {fold(name) for choice in wanted.values() for name in choice}
    flickr = [name for mark, name in _FLICKR_TEXTS.items() if mark in titles]
    for role, synonyms in (SYNONYMS | {"text": (*SYNONYMS["text"], *flickr)}).items():
        if wanted[role] == [role] and role not in titles:
            wanted[role] = [next((name for name in synonyms if name in free), role)]
    return wanted


def expected_names(options: SourceOptions) -> list[str]:
    """The folded names by which a header is known, the image column's first."""
    names = [name for choice in wanted_columns(options).values() for name in choice]
    return [*map(fold, [options.image_column, *names]), *SYNONYMS["image"], *SYNONYMS["text"]]


def linked(cell: Any) -> Any:
    """The file in a spreadsheet's link or in Hugging Face's record of a picture; else the cell."""
    match cell:
        case Link(_, target) if not target.lower().startswith(("http:", "https:")):
            return target
        case {"path": str(path)} if not cell.get("bytes"):
            return path
    return cell


def as_list(cell: Any) -> Any:
    """The list in a cell such as `['cat', 'dog']`, which pandas writes; else the cell."""
    if isinstance(cell, str) and re.fullmatch(r"""\s*\[\s*(['"].*['"])?\s*\]\s*""", cell, re.S):
        with suppress(ValueError):
            return json.loads(cell)
        # NumPy prints no commas, and Python would join such strings into one.
        with suppress(ValueError, SyntaxError, RecursionError):
            return ast.literal_eval(re.sub(r"'\s+'", "', '", cell.strip()))
    return cell


def cell_texts(cell: Any) -> list[str]:
    """The values in a cell as they would be typed: none, one, or those of a list."""
    if isinstance(cell, list):
        return [text for part in cell for text in cell_texts(part)]
    text = unicodedata.normalize("NFC", _typed(cell)).replace("\r\n", "\n").strip()
    return [text] if text and text not in FAILED_FORMULAS else []


def _typed(cell: Any) -> str:
    match cell:
        case str():
            return cell
        case None | bytes():
            return ""
        case float() if cell != cell:
            return ""
        case float() if cell.is_integer():
            return str(int(cell))
        case Link():
            return _typed(cell.shown)
        case datetime.datetime():
            return str(cell).removesuffix(" 00:00:00")
        case dict():
            return json.dumps(cell, ensure_ascii=False, default=_typed)
    return str(cell)


def _places(path: Path, header: Sequence[str], role: str, name: str) -> list[int]:
    places = [place for place, title in enumerate(header) if fold(title) == fold(name)]
    if len(places) > 1:
        raise InputError(f"{path} has {len(places)} columns named {name!r}: rename all but one")
    if not places and (role == "image" or name != role):
        found = some([repr(title[:40]) for title in header if title], 12) or "none"
        raise InputError(
            f"{path} has no column {name!r} (its columns: {found}): set {setting(OPTIONS[role])}, "
            "give it a header such as `image,text,label`, or move it away if it is no manifest",
        )
    return places
