"""Tables with a row per picture or caption: a manifest, or those of a published layout."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from posixpath import splitext
from typing import Any

from semalign.core.errors import InputError
from semalign.core.files import FORMULA_STARTS
from semalign.sources.dataset import COLUMNS
from semalign.sources.files import fold, read_text, setting, some
from semalign.sources.layouts import folders
from semalign.sources.layouts.discovery import Found, find_tables
from semalign.sources.listing import SPLITS, Entry, Listing, split_named
from semalign.sources.naming import MAX_FILES, Finder
from semalign.sources.options import SourceOptions
from semalign.sources.source import Source
from semalign.sources.tables.columns import Places, as_list, cell_texts, find_columns, linked
from semalign.sources.tables.table import Link
from semalign.sources.tree import Tree, is_picture

log = logging.getLogger(__name__)


def read(source: Source) -> Listing | None:
    if not (tables := find_tables(source)):
        return None
    options, tree = source.options, _tree(source, tables[0].file)
    finder, is_published = Finder(tree), tables[0].is_published
    entries = [e for found in tables for e in _entries(found, finder, options, len(tables) > 1)]
    if finder.has_searched or options.add_unlisted:
        source.watched.append(str(tree.root))
    if is_published or options.add_unlisted:
        added = folders.entries_of(tree, _unlisted(entries, tree))
        entries += added
        folders.describe(entries if is_published else added, tree, source)
    elif source.path.is_dir() and (images := _unlisted(entries, tree)):
        message = "%s leaves out pictures (%d) that %s would add: %s"
        log.warning(message, tables[0].file, len(images), setting("add_unlisted"), some(images, 3))
    if is_published:
        _follow_split_lists(source, entries)
    if is_published or options.folder_labels:
        is_open = options.folder_labels or not any(entry.labels for entry in entries)
        present = [entry for entry in entries if finder.is_file(entry.image)]
        folders.place(present, tree, options.folder_labels if is_open else False)
    if source.path.is_dir():
        source.report_unused()
    return Listing(entries, tree)


def _tree(source: Source, file: Path) -> Tree:
    """The folder in which the pictures' paths start."""
    root = source.folder / source.options.image_folder.replace("\\", "/")
    if not root.is_dir():
        raise InputError(f"{setting('image_folder')}: there is no folder {root}")
    if root == source.path:
        return source.tree
    if root == file.parent and root.name == "annotations" and file.suffix == ".json":
        root = root.parent  # COCO keeps its pictures beside that folder.
    return Tree(root, None if source.options.add_unlisted else MAX_FILES)


def _entries(found: Found, finder: Finder, options: SourceOptions, is_part: bool) -> list[Entry]:
    file, table = found.file, found.table
    columns = find_columns(file, table.header, options)
    if short := [f"{table.unit} {number}" for number in table.short]:
        message = "%s: rows with fewer cells than the header may have lost a separator (%d): %s"
        log.warning(message, file, len(short), some(short, 20))
    rows = [(number, cells) for number, cells in table.rows if any(map(cell_texts, cells))]
    entries = [
        _entry(f"{file} {table.unit} {number}", _by_name(cells, columns), options, finder)
        for number, cells in rows
    ]
    split = split_named(file.stem) if is_part else ""
    paths = _resolve(found, [entry.image for entry in entries if entry.image], finder, split)
    # The tables of a source's parts may number their rows alike.
    part = f"{file.parent.name}/{file.stem} " if is_part else ""
    for (number, _), entry in zip(rows, entries, strict=True):
        entry.image = paths.get(entry.image, entry.image)
        entry.id = (entry.id and part + entry.id) or entry.image or f"{part}row {number}"
        entry.split = entry.split or split
        entry.fault = table.faults.get(number, entry.fault)
    return entries


def _resolve(found: Found, names: list[str], finder: Finder, split: str) -> dict[str, str]:
    """A table in a subfolder names the pictures from there, if any are there."""
    folder, root = found.file.parent, finder.tree.root
    if folder != root and folder.is_relative_to(root):
        prefix = PurePosixPath(folder.relative_to(root).as_posix())
        if near := Finder(Tree(folder)).resolve(names):
            return {name: str(prefix / near.get(name, name)) for name in names}
    split = split or split_named(found.file.stem)
    if (paths := finder.resolve(names, split)) or any(map(finder.candidates, names)):
        return paths
    # A table none of whose files exist may list the originals, as `1.NEF` for `1.jpg`.
    originals = {splitext(name)[0]: name for name in names}
    if paths := {originals[stem]: path for stem, path in finder.resolve(originals, split).items()}:
        log.warning("%s: %r is read as %r, and so on", found.file, *min(paths.items()))
    return paths


def _by_name(cells: Sequence[Any], columns: Places) -> dict[str, list[Any]]:
    found = dict(enumerate(map(_unescaped, cells) if columns["id"] else cells))
    return {name: list(map(found.get, places)) for name, places in columns.items()}


def _entry(where: str, row: dict[str, list[Any]], options: SourceOptions, finder: Finder) -> Entry:
    def texts(role: str) -> list[str]:
        return cell_texts(list(map(as_list, row[role])))

    image = as_list(row["image"][0])
    if not (isinstance(image, Link) and finder.is_file(_image_path(str(image)))):
        image = linked(image)
    split, captions = " ".join(texts("split")), texts("text")
    labels = (part for text in texts("label") for part in text.split(options.label_separator))
    entry = Entry(
        where=where,
        id=" ".join(texts("id")),
        image=_image_path("".join(cell_texts(image))),
        texts=captions if len(row["text"]) == 1 else [" ".join(captions)],
        labels=[_unescaped(label.strip()) for label in labels if label.strip()],
        split=SPLITS.get(fold(split), ""),
        other={name: "|".join(cell_texts(row[name])) for name in row if name not in COLUMNS},
    )
    if isinstance(image, bytes | dict) or len(cell_texts(image)) > 1:
        entry.image, entry.fault = "", "its image should be the path of one file"
    elif split and not entry.split:
        entry.fault = f"its split is {split!r}, and should be train, test, database or empty"
    return entry


def _image_path(cell: str) -> str:
    return str(PurePosixPath(_unescaped(cell).replace("\\", "/"))) if cell else ""


def _unescaped(cell: Any) -> Any:
    """Undo `spreadsheet_safe`, so that semalign's own tables, which have ids, read back."""
    is_escaped = isinstance(cell, str) and cell[:1] == "'" and cell[1:].startswith(FORMULA_STARTS)
    return cell[1:] if is_escaped else cell


def _unlisted(entries: list[Entry], tree: Tree) -> list[str]:
    prefix = f"{tree.root.absolute().as_posix()}/"
    listed = {fold(entry.image.removeprefix(prefix)) for entry in entries}
    return [image for image in tree.pictures if fold(image) not in listed]


def _follow_split_lists(source: Source, entries: list[Entry]) -> None:
    """Flickr8k lists the pictures of each split in a file such as `Flickr_8k.testImages.txt`."""
    splits: dict[str, str] = {}
    for name in source.unused():
        if name.lower().endswith(".txt") and (split := split_named(Path(name).name)):
            with suppress(InputError, OSError):
                images = read_text(source.path / name, source.options.encoding).split()
                if all(map(is_picture, images)):
                    splits |= dict.fromkeys(images, split)
                    source.used.add(name)
    for entry in entries:
        entry.split = entry.split or splits.get(entry.image.rpartition("/")[2], "")
