"""Tables with a row per picture or caption: a manifest, or those of a published layout."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from posixpath import basename, dirname, splitext
from typing import Any

from semalign.core.errors import InputError
from semalign.core.files import spreadsheet_text
from semalign.sources.context import SourceContext
from semalign.sources.entries import Entry, Listing
from semalign.sources.finder import PictureFinder
from semalign.sources.hierarchy import SPLIT_NAMES, split_named
from semalign.sources.items import MAX_LABEL_LENGTH
from semalign.sources.layouts.discovery import TableFile, find_tables, is_called_manifest
from semalign.sources.layouts.folders import PictureFolder
from semalign.sources.library import complete_captions, complete_labels
from semalign.sources.tables.cells import (
    Hyperlink,
    cell_texts,
    label_texts,
    linked_file,
    parsed_list,
    without_missing,
)
from semalign.sources.tables.columns import find_columns
from semalign.sources.tables.dates import iso_dates
from semalign.sources.text import first_few, normalised, option_name, read_text, valid_unicode
from semalign.sources.tree import FileTree, is_media, resolves_inside, suffix_of

MAX_FILES = 200_000
"""How far to look for a table's pictures in a folder that is not itself the source."""

MAX_PATH_LENGTH = 4096


def read(context: SourceContext) -> Listing | None:
    """An entry for each row, if the source is a table or holds one that names its pictures."""
    tables = find_tables(context)
    if not tables:
        return None
    options = context.options
    tree = _image_tree(context, tables[0].path)
    finder = PictureFinder(tree)
    entries = [
        entry for table in tables for entry in _entries(context, table, finder, len(tables) > 1)
    ]
    context.note_all("rows name pictures outside the source", _outside(context, tree, entries))
    uses_folder = context.path.is_dir() or options.add_unlisted or options.folder_labels
    if uses_folder or finder.has_searched:
        context.watched.append(str(tree.root))
    if uses_folder:
        entries = _with_folder(context, tables, finder, entries)
    if context.path.is_dir():
        context.note_passed_over()
    return Listing(entries, tree)


def _image_tree(context: SourceContext, table: Path) -> FileTree:
    """The folder in which the pictures' paths start."""
    root = context.folder / context.options.image_folder.replace("\\", "/")
    if not root.is_dir():
        raise InputError(f"{option_name('image_folder')}: there is no folder {root}")
    if root == context.path:
        return context.tree
    if root == table.parent and root.name == "annotations" and table.suffix == ".json":
        root = root.parent  # COCO keeps its pictures beside that folder.
    return FileTree(root, None if context.options.add_unlisted else MAX_FILES)


def _outside(context: SourceContext, tree: FileTree, entries: list[Entry]) -> list[str]:
    """The pictures that rows reach through `..`, an absolute path or a link."""

    @cache
    def leads_out(name: str) -> bool:
        path = tree.root / name
        is_ours = resolves_inside(path, context.folder) or resolves_inside(path, tree.root)
        return not is_ours and os.path.exists(path)  # noqa: PTH110 (It never raises.)

    # Following links is slow, so a file that is none is judged by its folder.
    return [
        image
        for image in dict.fromkeys(entry.image for entry in entries if "\0" not in entry.image)
        if leads_out(image if os.path.islink(tree.root / image) else dirname(image))  # noqa: PTH114
    ]


def _with_folder(
    context: SourceContext, tables: list[TableFile], finder: PictureFinder, entries: list[Entry]
) -> list[Entry]:
    """Add what the folder says of a table's pictures.

    A published table also gets the unlisted pictures, and the captions, labels and splits that it
    lacks, and so does a library's. A user's own manifest gets those only if an option asks.
    """
    options = context.options
    table = tables[0]
    is_final = context.is_library and _has_final_labels(context, tables)
    final = {entry.image for entry in entries if is_final and not entry.fault}
    folder = PictureFolder(context, finder.tree)
    # In a forgiving reading, a faulty row costs its words and not its picture.
    unlisted = folder.unlisted([e for e in entries if not (e.fault and context.is_forgiving)])
    if table.is_published:
        for entry in entries:
            entry.describes_itself = bool(entry.image) and not any(entry.texts)
        _follow_split_lists(context, entries + unlisted)
    elif context.is_library and not is_final:
        complete_captions(entries)
    if table.is_published or options.add_unlisted:
        entries = entries + unlisted
    elif unlisted and context.path.is_dir():
        images = [entry.image for entry in unlisted]
        context.notes.append(
            f"{table.path} leaves out pictures ({len(unlisted)}) that "
            f"{option_name('add_unlisted')} would add: {first_few(images, 3)}"
        )
    entries = folder.described(entries)
    if context.is_library:
        present = [entry for entry in entries if not entry.fault and finder.is_file(entry.image)]
        complete_labels(context, folder, present, set() if options.folder_labels else final)
    elif table.is_published or options.folder_labels:
        present = [entry for entry in entries if finder.is_file(entry.image)]
        folder.apply_folders(present, has_labels=any(entry.labels for entry in entries))
    return entries


def _has_final_labels(context: SourceContext, tables: list[TableFile]) -> bool:
    """Whether the tables are a dataset's, in which a label may be withheld on purpose."""
    first = tables[0]
    roles, _ = find_columns(first.path, first.table.header, context.options, [])
    is_dataset = is_called_manifest(first.path.name) or bool(roles["split"])
    return len(tables) > 1 or (is_dataset and bool(roles["label"]))


def _entries(
    context: SourceContext, table_file: TableFile, finder: PictureFinder, is_part: bool
) -> list[Entry]:
    """A table's entries. `is_part` says that the source has a table for each split or folder."""
    path = table_file.path
    table = table_file.table
    roles, others = find_columns(path, table.header, context.options, context.notes)
    if table.short_rows:
        short = [f"{table.unit} {number}" for number in table.short_rows]
        context.notes.append(
            f"{path}: rows with fewer cells than the header may have lost a separator "
            f"({len(short)}): {first_few(short, 20)}"
        )
    rows = {number: cells for number, cells in table.rows if any(map(cell_texts, cells))}

    def column(position: int) -> list[Any]:
        cells = [row[position] if position < len(row) else None for row in rows.values()]
        # semalign's own tables have ids, and are escaped for spreadsheets.
        if roles["id"] or position in roles["image"] + roles["label"]:
            cells = [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in cells]
        # Placeholders for a label are dropped later, as `no_label` says.
        return cells if position in roles["label"] else without_missing(cells)

    by_role = {role: list(map(column, positions)) for role, positions in roles.items()}
    by_name = {name: _other_cells(context, path, name, column(at)) for name, at in others.items()}
    entries = {}
    for row, number in enumerate(rows):
        cells = {role: [values[row] for values in columns] for role, columns in by_role.items()}
        entry = _entry(f"{path} {table.unit} {number}", cells, context, finder)
        entry.cells = {name: values[row] for name, values in by_name.items()}
        entry.fault = table.faults.get(number) or entry.fault or _unicode_fault(entry)
        entries[number] = entry

    split = split_named(path.stem) if is_part else ""
    names = [entry.image for entry in entries.values() if entry.image]
    images = _resolve(context, path, names, finder)
    part = f"{path.parent.name}/{path.stem} " if is_part else ""  # Parts may number rows alike.
    for number, entry in entries.items():
        entry.image = images.get(entry.image, entry.image)
        entry.id = part + entry.id if entry.id else entry.image or f"{part}row {number}"
        entry.split = entry.split or split
    return list(entries.values())


def _other_cells(context: SourceContext, path: Path, name: str, column: list[Any]) -> list[str]:
    """A column that has no role, as text, with its dates in ISO form."""
    texts = ["|".join(cell_texts(parsed_list(cell))) for cell in column]
    texts, complaint = iso_dates(name, texts)
    if complaint:
        context.notes.append(
            f"{path}: in the column {name!r}, {complaint}, so it is not read as a date: "
            "write dates as 2021-06-30"
        )
    return texts


def _entry(
    where: str, cells: dict[str, list[Any]], context: SourceContext, finder: PictureFinder
) -> Entry:
    """The entry of one row, from its cells by role."""

    def texts(role: str) -> list[str]:
        return cell_texts(list(map(parsed_list, cells[role])))

    image = parsed_list(cells["image"][0])
    shows_its_file = isinstance(image, Hyperlink) and finder.is_file(_image_path(str(image)))
    if not shows_its_file:
        image = linked_file(image)
    images = cell_texts(image)
    labels = [
        part.strip()
        for cell in cells["label"]
        for text in label_texts(cell)
        for part in text.split(context.options.label_separator)
        if part.strip()
    ]
    captions = texts("text")
    split = " ".join(texts("split"))
    entry = Entry(
        where=where,
        id=" ".join(texts("id")),
        texts=captions if len(cells["text"]) == 1 else [" ".join(captions)],
        labels=labels,
        split=SPLIT_NAMES.get(normalised(split), ""),
    )
    if isinstance(image, bytes | dict) or images[1:] or len("".join(images)) > MAX_PATH_LENGTH:
        entry.fault = "its image should be the path of one file"
        return entry
    entry.image = _image_path("".join(images))
    if split and not entry.split:
        entry.fault = f"its split is {split!r}, and should be train, test, database or empty"
    elif any(len(label) > MAX_LABEL_LENGTH for label in labels):
        entry.fault = f"its label is longer than the limit of {MAX_LABEL_LENGTH} characters"
    elif any("|" in label for label in labels):
        entry.fault = "a label holds '|', which is kept for joining labels"
    return entry


def _unicode_fault(entry: Entry) -> str:
    """JSON can escape half of a surrogate pair, which no text can hold."""
    text = "".join([entry.text, *entry.labels, *entry.cells.values()])
    return "" if valid_unicode(text) == text else "its text is not valid Unicode"


def _image_path(cell: str) -> str:
    return str(PurePosixPath(cell.replace("\\", "/"))) if cell else ""


def _resolve(
    context: SourceContext, table: Path, names: Sequence[str], finder: PictureFinder
) -> dict[str, str]:
    """The path of each picture that a table names and that can be found."""
    root = finder.tree.root
    # A table in a subfolder names the pictures from there, if any are there.
    if table.parent != root and table.parent.is_relative_to(root):
        prefix = PurePosixPath(table.parent.relative_to(root).as_posix())
        near = PictureFinder(FileTree(table.parent)).resolve(names, context.notes)
        if near:
            return {name: str(prefix / near.get(name, name)) for name in names}
    split = split_named(table.stem)
    paths = finder.resolve(names, context.notes, split)
    if paths or any(map(finder.candidates, names)):
        return paths
    # A table none of whose files exist may list the originals, as `1.NEF` for `1.jpg`.
    original_of = {splitext(name)[0]: name for name in names}
    by_stem = finder.resolve(original_of, context.notes, split)
    paths = {original_of[stem]: path for stem, path in by_stem.items()}
    if paths:
        name = min(paths)
        context.notes.append(f"{table}: {name!r} is read as {paths[name]!r}, and so on")
    return paths


def _follow_split_lists(context: SourceContext, entries: list[Entry]) -> None:
    """Flickr8k lists the pictures of each split in a file such as `Flickr_8k.testImages.txt`."""
    splits: dict[str, str] = {}
    for name in context.unused():
        split = split_named(basename(name)) if suffix_of(name) == ".txt" else ""
        if not split or context.tree.media_named(splitext(name)[0]):
            continue
        with suppress(InputError, OSError):
            images = read_text(context.path / name, context.options.encoding).split()
            if all(map(is_media, images)):
                splits |= dict.fromkeys(images, split)
                context.used.add(name)
    for entry in entries:
        entry.split = entry.split or splits.get(basename(entry.image), "")
