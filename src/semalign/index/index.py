"""An index, opened: the items of one source or several, their vectors, and their encoders."""

import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from semalign.core.errors import DamagedError, InputError, NewerFormatError
from semalign.core.features import Features, Modality
from semalign.core.files import FORMAT, NUMPY_LOAD, read_record
from semalign.core.parts import Parts
from semalign.index import migrations
from semalign.index.catalogue import Catalogue, IndexedSource
from semalign.index.edits import Edits, Overlay
from semalign.index.encoders import Encoders
from semalign.index.header import HEADER, Header
from semalign.index.layout import Layout
from semalign.index.segment import Segment
from semalign.index.stored_model import StoredModel
from semalign.index.vector_table import VectorTable
from semalign.index.vectors import VectorIndex
from semalign.sources.items import Item

EDITS_REDONE = 1000
"""Each edit rebuilds the table of recently edited items. Past this size, a new one is begun."""


@dataclass(frozen=True, eq=False)
class Index:
    """One state of an index, which later updates and edits leave as it is.

    An index of several sources joins the rows of its `members`, and each of those keeps its own
    `segments` and edits.

    Attributes:
        model: A project's trained model, if the index was given one.
        segments: How one source's items are stored.
        overlay, last_edited: The edits of one source, and the items in its newest table of them.
        members: Of several sources, the index of each.
    """

    catalogue: Catalogue
    images: VectorIndex
    texts: VectorIndex
    encoders: Encoders
    model: StoredModel | None = None
    segments: Layout[Segment] = field(default_factory=lambda: Layout.empty(0))
    overlay: Overlay | None = None
    last_edited: Mapping[int, Item] = field(default_factory=dict)
    members: Sequence["Index"] = ()

    @classmethod
    def open(cls, *folders: Path) -> "Index":
        """The indexes in some folders as one, with the user's edits."""
        members = [cls.read(folder).with_latest_edits() for folder in folders]
        return _joined(members) if len(members) > 1 else members[0]

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The index in a folder as its source gave it, with no edits."""
        folder = folder.absolute()
        header, segments = read_segments(folder)
        model = StoredModel((folder / header.model).resolve()) if header.model else None
        encoders = Encoders.open((folder / header.encoders).resolve())
        if not encoders.made(header.fingerprints):
            raise InputError(
                f"the model in {encoders.folder} is not the one that made the index in {folder}: "
                "run `dvc repro` or `semalign index` again"
            )
        return replace(cls.over(segments, encoders, folder, header), model=model)

    @classmethod
    def of(
        cls,
        items: Sequence[Item],
        image: Features,
        text: Features,
        encoders: Encoders | None = None,
        parts: Parts | None = None,
    ) -> Self:
        """An index in memory."""
        encoders = encoders or Encoders()
        segments = Layout.of(Segment.of(items, image, text, encoders, parts))
        return cls.over(segments, encoders, Path(), Header())

    @classmethod
    def over(
        cls, segments: Layout[Segment], encoders: Encoders, folder: Path, header: Header
    ) -> Self:
        """The index that some segments make up."""
        source = IndexedSource(folder, header, range(len(segments)))
        source = replace(source, name=source.path.name or str(source.path))
        return cls(
            catalogue=Catalogue(segments.map(lambda segment: segment.items), [source]),
            images=VectorIndex(segments.map(lambda segment: segment.images), encoders),
            texts=VectorIndex(segments.map(lambda segment: segment.texts), encoders),
            encoders=encoders,
            segments=segments,
        )

    def __len__(self) -> int:
        return len(self.catalogue)

    @property
    def sources(self) -> Sequence[IndexedSource]:
        """The sources, in the order of their rows."""
        return self.catalogue.sources

    @property
    def source(self) -> Path:
        """The path of the only source."""
        [source] = self.sources
        return source.path

    def vectors(self, modality: Modality) -> VectorIndex:
        """`images` or `texts`."""
        return self.images if modality == "image" else self.texts

    def by_source(self) -> list[tuple["Index", int]]:
        """Each source's own index, with the row at which its items start here."""
        starts = [source.rows.start for source in self.sources]
        return list(zip(self.members or [self], starts, strict=True))

    def with_latest_edits(self) -> "Index":
        """With the user's edits as they are now. If it has those already, it is returned itself."""
        if self.members:
            members = [member.with_latest_edits() for member in self.members]
            return self if members == list(self.members) else _joined(members, earlier=self)
        edits = Edits(self.source)
        if self.overlay and self.overlay.version == edits.version:
            return self
        header = self.sources[0].header
        is_complete = bool(header.signature) or header.belongs_to_project or header.format == 1
        overlay = edits.overlay(self.catalogue.unedited, self.overlay, is_complete)
        changed = overlay.changed_since(self.overlay) if self.overlay else overlay.items
        return replace(self._edited(changed) if changed else self, overlay=overlay)

    def _edited(self, changed: Mapping[int, Item]) -> Self:
        """Lay edited items over their rows. Only a changed caption is encoded."""
        before = self.catalogue.stored_items(np.fromiter(changed, int))
        captions = {
            row: item.text
            for (row, item), old in zip(changed.items(), before, strict=True)
            if item.text != old.text
        }
        texts = self.texts
        if captions:
            table = VectorTable.of(self.encoders.text_features(list(captions.values())))
            layout = texts.layout.replacing(np.fromiter(captions, int), table)
            texts = VectorIndex(layout, self.encoders)
        if len(self.last_edited) <= EDITS_REDONE:
            changed = {**self.last_edited, **changed}
        catalogue = self.catalogue.edited(changed)
        return replace(self, catalogue=catalogue, texts=texts, last_edited=changed)


def read_header(folder: Path) -> Header:
    """The header of the index in a folder, in today's terms."""
    if migrations.is_format_1(folder):
        return migrations.read_format_1(folder)[0]
    if not (folder / HEADER).is_file():
        raise InputError(
            f"{folder} holds no index: search a folder with --in, or make an index with "
            "`semalign index` or `dvc repro`"
        )
    try:
        header = read_record(folder / HEADER, Header)
    except NewerFormatError:
        raise
    except InputError:
        raise DamagedError(folder / HEADER, "it cannot be read") from None
    return header if header.format == FORMAT else migrations.header_of_format_2(folder, header)


def read_segments(folder: Path) -> tuple[Header, Layout[Segment]]:
    """The header and the segments of the index in a folder, which need no encoder."""
    if migrations.is_format_1(folder):
        return migrations.read_format_1(folder)
    header = read_header(folder)
    try:
        return header, _opened_segments(folder, header)
    except (InputError, FileNotFoundError, sqlite3.Error):
        if read_header(folder) == header:
            raise
        return read_segments(folder)  # An update has tidied the files away meanwhile.


def _opened_segments(folder: Path, header: Header) -> Layout[Segment]:
    if len(header.files) != 1:
        raise DamagedError(folder / HEADER, "it names no rows")
    [(addresses, checksum)] = header.files.items()
    checksum.check(folder / addresses)
    segments = [Segment.open(folder / name, files) for name, files in header.segments.items()]
    if header.format < FORMAT:
        segments = [migrations.segment_of_format_2(folder, segment) for segment in segments]
    with NUMPY_LOAD:
        return Layout(segments, np.load(folder / addresses))


def _joined(members: Sequence[Index], earlier: Index | None = None) -> Index:
    """Several sources as one index. An `earlier` one with other edits lends what it has cached."""
    first = members[0]
    items = Layout.joined([member.catalogue.layout for member in members])
    texts = VectorIndex(Layout.joined([member.texts.layout for member in members]), first.encoders)
    if earlier:
        catalogue = Catalogue(items, earlier.sources, earlier.catalogue.unedited)
        return replace(earlier, catalogue=catalogue, texts=texts, members=members)
    for member in members:
        _check_same_encoder(first, member)
    has_one_model = all(
        first.model and member.model and first.model.digests == member.model.digests
        for member in members
    )
    sources = _named_apart([member.sources[0] for member in members])
    unedited = Layout.joined([member.catalogue.unedited.layout for member in members])
    images = Layout.joined([member.images.layout for member in members])
    return Index(
        catalogue=Catalogue(items, sources, Catalogue(unedited, sources)),
        images=VectorIndex(images, first.encoders),
        texts=texts,
        encoders=first.encoders,
        model=first.model if has_one_model else None,
        members=members,
    )


def _check_same_encoder(one: Index, other: Index) -> None:
    digests = {index.sources[0].header.fingerprints["image_encoder"] for index in (one, other)}
    if len(digests) > 1 and not one.images.shape.shares_space_with(other.images.shape):
        raise InputError(
            f"{one.source} and {other.source} were indexed with different encoders: give "
            "--encoder NAME once, to encode both with the same"
        )


def _named_apart(sources: list[IndexedSource]) -> list[IndexedSource]:
    """Give each source its rows, and a name of as many of its last folders as tell it apart."""
    names = [source.name for source in sources]
    for depth in range(2, max(len(source.path.parts) for source in sources) + 1):
        uses = Counter(names)
        for number, source in enumerate(sources):
            if uses[names[number]] > 1:
                names[number] = Path(*source.path.parts[-depth:]).as_posix()
    named = []
    start = 0
    for source, name in zip(sources, names, strict=True):
        rows = range(start, start + len(source.rows))
        named.append(replace(source, rows=rows, name=name, id_prefix=f"{name}:"))
        start = rows.stop
    return named
