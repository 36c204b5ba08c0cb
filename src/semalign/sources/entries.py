"""What a layout's reader finds: entries, each one row of a source."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from semalign.core.features import Features, Modality
from semalign.media.metadata import Metadata
from semalign.sources.items import Item, MediaKind
from semalign.sources.tree import FileTree


@dataclass(kw_only=True, slots=True)
class Entry:
    """One row of a source. A picture with five captions may have five.

    A layout's reader sets the attributes down to `exported`, and `screening` the others.

    Attributes:
        where: The file or row, for messages.
        id: Shared only by entries of the same image.
        image: The picture's path from the root of the listing's tree, or "".
        split: "train", "validation", "test", "database" or "".
        cells: Those of a table's other columns.
        fault: Why the entry cannot be used, if it cannot.
        describes_itself: No table has the last word, so the file's caption and keywords count.
        keywords_as: What the file's keywords become, in a library that has a table.
        companions: The paths of the item's other files, such as a RAW file beside its JPEG.
        side_files: What its side files say, the first in rank first.
        exported: What a side file from `semalign export xmp` says, which outranks all else.
        path: The picture's file as seen from the working directory.
        file_columns: What the file tells beside that, such as its folder, date and camera.
    """

    where: str
    id: str
    image: str = ""
    texts: Sequence[str] = ()
    labels: Sequence[str] = ()
    split: str = ""
    cells: Mapping[str, str] = field(default_factory=dict)
    fault: str = ""
    describes_itself: bool = False
    keywords_as: Literal["labels", "column"] | None = None
    companions: tuple[str, ...] = ()
    side_files: Sequence[Metadata] = ()
    exported: Metadata | None = None

    path: str = ""
    digest: str = ""
    perceptual_hash: bytes = b""
    kind: MediaKind = "picture"
    file_columns: Mapping[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        """All its captions as one."""
        return " ".join(self.texts)

    @property
    def default_split(self) -> str:
        """Its split, in which validation items train, as they do unless a run asks for them."""
        return "train" if self.split == "validation" else self.split

    @property
    def columns(self) -> dict[str, str]:
        """The table's other cells, and what the file tells where they are empty or absent."""
        columns = dict(self.cells)
        spellings = {name.casefold(): name for name in columns}
        for name, cell in self.file_columns.items():
            spelling = spellings.get(name, name)
            columns[spelling] = columns.get(spelling) or cell
        return columns

    def to_item(self) -> Item:
        """The entry as an index holds it."""
        return Item(
            id=self.id,
            image=self.image,
            path=self.path,
            digest=self.digest,
            perceptual_hash=self.perceptual_hash,
            captions=tuple(self.texts),
            labels=tuple(self.labels),
            split=self.default_split,
            columns={name: cell for name, cell in self.columns.items() if cell},
            kind=self.kind,
            companions=self.companions,
        )


@dataclass(frozen=True)
class Listing:
    """The entries of a source, the folder of their pictures, and a row of features for each."""

    entries: list[Entry]
    tree: FileTree
    features: dict[Modality, Features] = field(default_factory=dict)


def by_picture(entries: Iterable[Entry], across_splits: bool = True) -> list[Entry]:
    """Merge the entries that name each file into one. An entry without a picture stands alone."""
    by_file: dict[Hashable, list[Entry]] = defaultdict(list)
    for number, entry in enumerate(entries):
        by_file[entry.path or number].append(entry)
    groups = list(by_file.values())
    if not across_splits:
        groups = [part for group in groups for part in _by_split(group)]
    return [_merged(group) if len(group) > 1 else group[0] for group in groups]


def _by_split(entries: list[Entry]) -> list[list[Entry]]:
    """One picture's entries, parted only where the source puts it in several splits."""
    splits = list(dict.fromkeys(entry.default_split for entry in entries if entry.split))
    if len(splits) < 2:
        return [entries]
    fallback = "test" if "test" in splits else splits[0]
    return [
        [entry for entry in entries if (entry.default_split or fallback) == split]
        for split in splits
    ]


def _merged(entries: list[Entry]) -> Entry:
    """All their captions and labels, and the first filled cell of each other column."""
    texts: list[str] = []
    first_labels: dict[Hashable, Sequence[str]] = {}
    cells: dict[str, str] = {}
    for entry in entries:
        # A table with a row for each label repeats the caption, which then counts once.
        if first_labels.setdefault(tuple(entry.texts), entry.labels) == entry.labels:
            texts += entry.texts
        for name, cell in entry.cells.items():
            cells[name] = cells.get(name) or cell
    labels = dict.fromkeys(label for entry in entries for label in entry.labels)
    split = next((entry.split for entry in entries if entry.split), "")
    return replace(entries[0], texts=texts, labels=list(labels), split=split, cells=cells)
