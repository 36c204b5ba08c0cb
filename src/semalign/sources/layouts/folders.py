"""A folder of pictures, described by its subfolders, its side files and the pictures' metadata."""

import unicodedata

from semalign.sources.hierarchy import places
from semalign.sources.listing import Entry, Listing
from semalign.sources.side_files import SideFiles
from semalign.sources.source import Source
from semalign.sources.tree import Tree


def read(source: Source) -> Listing | None:
    if not (source.path.is_dir() and source.tree.pictures):
        return None
    entries = entries_of(source.tree, source.tree.pictures)
    describe(entries, source.tree, source)
    place(entries, source.tree, source.options.folder_labels)
    source.report_unused()
    return Listing(entries, source.tree)


def entries_of(tree: Tree, images: list[str]) -> list[Entry]:
    return [Entry(where=str(tree.root / image), id=image, image=image) for image in images]


def describe(entries: list[Entry], tree: Tree, source: Source) -> None:
    """Let side files, and later the pictures' own metadata, speak for entries without a text."""
    entries = [entry for entry in entries if entry.image and not any(entry.texts)]
    for entry in entries:
        entry.texts, entry.describes_itself = (), True
    used = SideFiles(tree).describe(entries, source.options.encoding, source.is_forgiving)
    prefix = tree.root.parts[len(source.path.parts) :]  # `image_folder` may lie within the source.
    source.used.update("/".join([*prefix, name]) for name in used)


def place(entries: list[Entry], tree: Tree, as_labels: bool | None) -> None:
    """Give the entries the splits and labels that their folders name, if they have none."""
    found = places([entry.image for entry in entries], tree.root.absolute().name, as_labels)
    for entry, (split, label) in zip(entries, found, strict=True):
        entry.split = entry.split or split
        if label and not entry.labels:
            entry.labels = [unicodedata.normalize("NFC", label)]
