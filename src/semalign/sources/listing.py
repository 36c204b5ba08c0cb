"""What a layout's reader finds, and the pictures that its rows add up to."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from semalign.core.features import Features, Modality
from semalign.media.metadata import Description
from semalign.sources.files import fold
from semalign.sources.tree import Tree

SPLITS = {
    **dict.fromkeys(("train", "training", "trainval", "restval"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "query", "eval", "evaluation", "holdout"), "test"),
    "database": "database",
}
_FILLERS = "sets?|data(?:set)?|images?|imgs?|split"
_SPLIT_WORD = re.compile(rf"(?<![a-z])({'|'.join(SPLITS)})(?:{_FILLERS})?(?![a-z])")


def split_named(name: str) -> str:
    """The split in a name such as `seg_train`, `val2017` or `testImages.txt`, or ""."""
    splits = {SPLITS[word] for word in _SPLIT_WORD.findall(fold(name))}
    return splits.pop() if len(splits) == 1 else ""


def without_split(name: str) -> str:
    """What such a name shares with those of the other splits."""
    return re.sub(rf"{_FILLERS}|[\W\d_]", "", _SPLIT_WORD.sub("", fold(name)))


@dataclass(kw_only=True, slots=True)
class Entry:
    """One row of a source. Screening fills in `path`, `folder`, `digest` and `look`.

    Attributes:
        where: The file or row, for messages.
        id: Shared only by entries of the same image.
        image: The picture's path from the root of the listing's tree.
        split: A value of `SPLITS`, or "".
        other: The cells of the user's other columns.
        fault: Why the item cannot be used, if it cannot.
        describes_itself: No manifest has the last word, so the picture's own metadata counts.
    """

    where: str
    id: str
    image: str = ""
    texts: Sequence[str] = ()
    labels: Sequence[str] = ()
    split: str = ""
    other: Mapping[str, str] = field(default_factory=dict)
    fault: str = ""
    describes_itself: bool = False
    keywords: Sequence[str] = ()
    path: str = ""
    folder: str = ""
    digest: str = ""
    perceptual_hash: bytes = b""
    date: str = ""

    def adopt(self, description: Description) -> None:
        """Take from it what is still missing."""
        self.texts = self.texts or [*filter(None, [description.caption])]
        self.keywords = self.keywords or description.keywords
        self.date = self.date or description.date

    @property
    def text(self) -> str:
        return " ".join(self.texts)

    @property
    def side(self) -> str:
        """Its split. Validation items train, unless a run asks for them."""
        return "train" if self.split == "validation" else self.split

    @property
    def columns(self) -> dict[str, str]:
        """The user's other columns, and those that the picture's file gives in their absence."""
        derived = {"folder": self.folder, "date": self.date}
        own = {name.casefold() for name in self.other}
        return {**self.other, **{n: cell for n, cell in derived.items() if cell and n not in own}}


@dataclass(frozen=True)
class Listing:
    """The entries of a source, the folder of their pictures, and a row of features for each."""

    entries: list[Entry]
    tree: Tree
    features: dict[Modality, Features] = field(default_factory=dict)


def by_picture(entries: Iterable[Entry], across_splits: bool = True) -> list[Entry]:
    """The rows that name each file, as one entry. A row without a picture stands alone."""
    files: dict[Hashable, list[Entry]] = {}
    for number, entry in enumerate(entries):
        files.setdefault(entry.path or number, []).append(entry)
    parts = files.values() if across_splits else chain(*map(_by_split, files.values()))
    return [_united(rows) if rows[1:] else rows[0] for rows in parts]


def _by_split(rows: list[Entry]) -> list[list[Entry]]:
    """One picture's rows, parted only where the source puts it in several splits."""
    sides = dict.fromkeys(row.side for row in rows if row.side)
    if len(sides) < 2:
        return [rows]
    default = "test" if "test" in sides else next(iter(sides))
    return [[row for row in rows if (row.side or default) == side] for side in sides]


def _united(rows: list[Entry]) -> Entry:
    """Of other columns, the first filled cell counts."""
    # A table with a row for each label repeats the caption, which then counts once.
    labels_of: dict[Hashable, Sequence[str]] = {}
    told = (row for row in rows if labels_of.setdefault(tuple(row.texts), row.labels) == row.labels)
    names = dict.fromkeys(name for row in rows for name in row.other)
    return replace(
        rows[0],
        texts=[text for row in told for text in row.texts],
        labels=list(dict.fromkeys(label for row in rows for label in row.labels)),
        split=_first(row.split for row in rows),
        other={name: _first(row.other.get(name, "") for row in rows) for name in names},
    )


def _first(cells: Iterable[str]) -> str:
    return next(filter(None, cells), "")
