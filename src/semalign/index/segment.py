"""A segment: some items and their vectors, in a folder that is named after its content."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from semalign.core.digests import Checksum, short_digest
from semalign.core.features import Features
from semalign.core.files import flush_to_disk
from semalign.core.parts import Parts
from semalign.index.encoders import Encoders
from semalign.index.item_table import ItemTable
from semalign.index.vector_table import VectorTable
from semalign.sources.items import Item

UNFINISHED = ".segment.partial"


@dataclass(frozen=True, eq=False)
class Segment:
    """Three tables with the same slots. In memory, it has no folder's `name` and no `files`."""

    items: ItemTable
    images: VectorTable
    texts: VectorTable
    name: str = ""
    files: Mapping[str, Checksum] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        items: Sequence[Item],
        image: Features,
        text: Features,
        encoders: Encoders,
        parts: Parts | None = None,
    ) -> Self:
        """A segment in memory."""
        images = VectorTable.of(image, parts, encoders.rival_directions)
        return cls(ItemTable.of(items), images, VectorTable.of(text))

    @classmethod
    def open(cls, folder: Path, files: Mapping[str, Checksum]) -> Self:
        """The segment in a folder, if its files are as they were written."""
        for name, checksum in files.items():
            checksum.check(folder / name)
        return cls(
            items=ItemTable.open(folder / "items.sqlite"),
            images=VectorTable.open(folder / "image"),
            texts=VectorTable.open(folder / "text"),
            name=folder.name,
            files=files,
        )

    def saved(self, index_folder: Path) -> Self:
        """Write the segment, and open it from its files."""
        draft = index_folder / UNFINISHED
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            return self._saved_through(draft)
        finally:
            shutil.rmtree(draft, ignore_errors=True)  # It may be what has filled the disk.

    def _saved_through(self, draft: Path) -> Self:
        self.items.save(draft / "items.sqlite")
        self.images.save(draft / "image")
        self.texts.save(draft / "text")
        files = {path.name: Checksum.of(path) for path in sorted(draft.iterdir())}
        folder = draft.with_name(f"segment-{short_digest(files)}")
        folder.mkdir(exist_ok=True)
        for name, checksum in files.items():
            # A reader may have this very content open, and Windows cannot replace it then.
            if not (folder / name).is_file() or Checksum.of(folder / name) != checksum:
                flush_to_disk(draft / name)
                (draft / name).replace(folder / name)
        return self.open(folder, files)

    def __len__(self) -> int:
        return len(self.images)
