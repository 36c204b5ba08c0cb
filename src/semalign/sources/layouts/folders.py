"""A folder of pictures, described by its subfolders, its side files and the files' metadata."""

import posixpath
from collections import defaultdict

from semalign.sources.apple_photos import private_originals
from semalign.sources.companions import find_companions
from semalign.sources.context import SourceContext
from semalign.sources.entries import Entry, Listing
from semalign.sources.hierarchy import apply_folders
from semalign.sources.side_files import SideFileReader
from semalign.sources.tree import FileTree


def read(context: SourceContext) -> Listing | None:
    """An entry for each picture or video, if the source is a folder that holds any."""
    if not (context.path.is_dir() and context.tree.media):
        return None
    folder = PictureFolder(context, context.tree)
    entries = folder.described(folder.unlisted([]))
    folder.apply_folders(entries)
    context.note_passed_over()
    return Listing(entries, context.tree)


class PictureFolder:
    """What a folder adds to a source's entries: further pictures, companions and side files."""

    def __init__(self, context: SourceContext, tree: FileTree) -> None:
        self._context = context
        self._tree = tree
        self._prefix = f"{tree.root.absolute().as_posix()}/"
        self._item_of = find_companions(tree)
        self._is_takeout = False

    def unlisted(self, listed: list[Entry]) -> list[Entry]:
        """An entry for each of the folder's items that the `listed` entries leave out."""
        taken = {self._item(entry) for entry in listed}
        return [
            Entry(where=str(self._tree.root / name), id=name, image=name, describes_itself=True)
            for name in self._tree.media
            if name not in taken and name not in self._item_of
        ]

    def described(self, entries: list[Entry]) -> list[Entry]:
        """The entries with their companions and side files, but for locked and deleted ones."""
        items = [self._item(entry) for entry in entries]
        uncaptioned = {
            item for item, entry in zip(items, entries, strict=True) if entry.describes_itself
        }
        side_files = SideFileReader(self._context, self._tree, self._item_of).read(uncaptioned)
        self._is_takeout = any(found.is_takeout for found in side_files.values())
        private = {item for item, found in side_files.items() if found.is_private}
        hidden, unknown = private_originals(self._context, self._tree)
        private |= hidden
        left_out = sorted(private.intersection(items))
        self._context.note_all("locked or deleted pictures are left out", left_out)
        private |= unknown

        companions: dict[str, list[str]] = defaultdict(list)
        listed = {self._file(entry) for entry in entries}
        for name, item in self._item_of.items():
            companions[item] += [file for file in (item, name) if file not in listed]
        for item, entry in zip(items, entries, strict=True):
            files = dict.fromkeys(companions.get(item, ()))
            entry.companions = tuple(str(self._tree.root / name) for name in files)
            if item in side_files:
                entry.side_files = side_files[item].ranked()
                entry.exported = side_files[item].exported
                entry.fault = entry.fault or side_files[item].fault
        return [entry for item, entry in zip(items, entries, strict=True) if item not in private]

    def apply_folders(self, entries: list[Entry], has_labels: bool = False) -> None:
        """Give the entries the splits and labels that their folders name."""
        root = self._prefix.removesuffix("/")
        apply_folders(self._context, root, entries, has_labels, self._is_takeout)

    def _file(self, entry: Entry) -> str:
        """The tree's own spelling of an entry's file, or ""."""
        name = posixpath.normpath(entry.image.removeprefix(self._prefix))
        files = self._tree.media_named(name)
        if name in files:
            return name
        return files[0] if len(files) == 1 else ""

    def _item(self, entry: Entry) -> str:
        """The file that stands for an entry's item."""
        file = self._file(entry)
        return self._item_of.get(file, file)
