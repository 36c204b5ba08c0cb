"""The UCSD Wikipedia set: lists of pairs, with either raw files or the published features."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from semalign.core.errors import InputError
from semalign.sources.context import SourceContext
from semalign.sources.entries import Entry, Listing
from semalign.sources.layouts import feature_files
from semalign.sources.text import read_text
from semalign.sources.tree import FileTree, resolves_inside

LISTS = {"train": "trainset_txt_img_cat.list", "test": "testset_txt_img_cat.list"}
CATEGORIES = "categories.list"
FEATURES = "raw_features.mat"

# The published XML is not always well formed, so no XML parser reads it all.
_TEXT = re.compile(r"<text>(.*?)</text>", re.DOTALL)


def read(context: SourceContext) -> Listing | None:
    """The raw files if the folder has them, unless the source names the features."""
    path = context.path
    encoding = context.options.encoding
    folder = path.parent if path.name == FEATURES else path
    if not (folder / LISTS["train"]).is_file():
        return None
    entries = [entry for split in LISTS for entry in _pairs(folder, split, encoding)]
    if path == folder and (folder / "texts").is_dir() and (folder / "images").is_dir():
        for entry in entries:
            try:
                entry.texts = [_text(folder / "texts", entry.id, encoding)]
            except (InputError, OSError) as error:
                entry.fault = entry.fault or str(error)
        return Listing(entries, FileTree(folder))
    return _with_features(context, entries, folder)


def _pairs(folder: Path, split: str, encoding: str) -> Iterator[Entry]:
    names = read_text(folder / CATEGORIES, encoding).strip().split("\n")
    categories = {str(number): name.strip() for number, name in enumerate(names, 1) if name.strip()}
    for number, line in enumerate(read_text(folder / LISTS[split], encoding).split("\n"), 1):
        where = f"{folder / LISTS[split]} row {number}"
        match line.split():
            case []:
                continue
            case [text_id, image_id, category] if category in categories:
                label = categories[category]
                image = f"images/{label}/{image_id}.jpg"
                yield Entry(where=where, id=text_id, image=image, labels=[label], split=split)
            case _:
                fault = f"it should hold a text id, an image id and a line number of {CATEGORIES}"
                yield Entry(where=where, id=where, split=split, fault=fault)


def _text(folder: Path, name: str, encoding: str) -> str:
    plain = folder / f"{name}.txt"
    marked = folder / f"{name}.xml"
    for file in (plain, marked):
        if file.is_symlink() and not resolves_inside(file, folder.parent):
            raise InputError(f"{file} links out of the source")
    if plain.is_file():
        return read_text(plain, encoding).strip()
    if not marked.is_file():
        raise InputError(f"there is neither {marked} nor {plain.name}")
    element = _TEXT.search(read_text(marked, encoding))
    if not element:
        raise InputError(f"{marked} has no <text> element")
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), element[1]).strip()


def _with_features(context: SourceContext, entries: list[Entry], folder: Path) -> Listing:
    if not (folder / FEATURES).is_file():
        raise InputError(f"{folder} needs either {FEATURES} or the folders texts and images")
    rows = feature_files.read_matrices(context, folder / FEATURES, [folder / FEATURES])
    for split, name in LISTS.items():
        listed = sum(entry.split == split for entry in entries)
        stored = sum(entry.split == split for entry in rows.entries)
        if listed != stored:
            raise InputError(f"{folder / name} has {listed} rows, but {FEATURES} has {stored}")
    for entry, row in zip(entries, rows.entries, strict=True):
        entry.image = ""
        entry.fault = entry.fault or row.fault
    return Listing(entries, FileTree(folder), rows.features)
