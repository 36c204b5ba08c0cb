"""The UCSD Wikipedia set: lists of pairs, with either raw files or the published features."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from semalign.core.errors import InputError
from semalign.sources.files import read_text
from semalign.sources.layouts import feature_files
from semalign.sources.listing import Entry, Listing
from semalign.sources.options import SourceOptions
from semalign.sources.source import Source
from semalign.sources.tree import Tree

LISTS = {"train": "trainset_txt_img_cat.list", "test": "testset_txt_img_cat.list"}
CATEGORIES = "categories.list"
FEATURES = "raw_features.mat"

# The published XML is not always well formed, so no XML parser reads it all.
_TEXT = re.compile(r"<text>(.*?)</text>", re.DOTALL)


def read(source: Source) -> Listing | None:
    """The raw files if the folder has them, unless `path` names the features."""
    path, options = source.path, source.options
    folder = path.parent if path.name == FEATURES else path
    if not (folder / LISTS["train"]).is_file():
        return None
    entries = [entry for split in LISTS for entry in _pairs(folder, split, options.encoding)]
    if path == folder and (folder / "texts").is_dir() and (folder / "images").is_dir():
        for entry in entries:
            try:
                entry.texts = [_text(folder / "texts", entry.id, options.encoding)]
            except (InputError, OSError) as error:
                entry.fault = entry.fault or str(error)
        return Listing(entries, Tree(folder))
    return _with_features(entries, folder, options)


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
    if (plain := folder / f"{name}.txt").is_file():
        return read_text(plain, encoding).strip()
    if not (marked := folder / f"{name}.xml").is_file():
        raise InputError(f"there is neither {marked} nor {plain.name}")
    if not (element := _TEXT.search(read_text(marked, encoding))):
        raise InputError(f"{marked} has no <text> element")
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), element[1]).strip()


def _with_features(entries: list[Entry], folder: Path, options: SourceOptions) -> Listing:
    if not (folder / FEATURES).is_file():
        raise InputError(f"{folder} needs either {FEATURES} or the folders texts and images")
    rows = feature_files.read_rows(folder / FEATURES, [folder / FEATURES], options)
    for split, name in LISTS.items():
        listed, stored = (sum(e.split == split for e in side) for side in (entries, rows.entries))
        if listed != stored:
            raise InputError(f"{folder / name} has {listed} rows, but {FEATURES} has {stored}")
    for entry, row in zip(entries, rows.entries, strict=True):
        entry.image = ""
        entry.fault = entry.fault or row.fault
    return Listing(entries, Tree(folder), rows.features)
