"""Some items and their vectors: a folder that is named after its content, or held in memory."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from semalign.core.digests import Checksum, short_digest
from semalign.core.features import MODALITIES, Features, Modality
from semalign.index.segments.table import Table
from semalign.index.segments.vectors import Vectors
from semalign.sources.items import Item

UNFINISHED = ".segment.partial"


@dataclass(frozen=True, eq=False)
class Segment:
    """In memory, it has no `name` of a folder, and no files for `parts`."""

    table: Table
    vectors: Mapping[Modality, Vectors]
    name: str = ""
    parts: Mapping[str, Checksum] = field(default_factory=dict)

    @classmethod
    def of(cls, items: Sequence[Item], image: Features, text: Features) -> Self:
        return cls(Table.of(items), {"image": Vectors.of(image), "text": Vectors.of(text)})

    @classmethod
    def open(cls, folder: Path, parts: Mapping[str, Checksum]) -> Self:
        for name, part in parts.items():
            part.check(folder / name)
        vectors = {modality: Vectors.open(folder / modality) for modality in MODALITIES}
        return cls(Table.open(folder / "items.sqlite"), vectors, folder.name, parts)

    def saved(self, index_folder: Path) -> Self:
        """The same segment, read from the files that this writes."""
        draft = index_folder / UNFINISHED
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        self.table.save(draft / "items.sqlite")
        for modality, vectors in self.vectors.items():
            vectors.save(draft / modality)
        parts = {path.name: Checksum.of(path) for path in sorted(draft.iterdir())}
        folder = index_folder / f"segment-{short_digest(parts)}"
        folder.mkdir(exist_ok=True)
        # File by file: the folder may be in use with this very content, or be damaged.
        for name in parts:
            (draft / name).replace(folder / name)
        draft.rmdir()
        return self.open(folder, parts)

    def __len__(self) -> int:
        return len(self.vectors["image"].present)
