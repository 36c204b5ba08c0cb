"""What the edit log knows of a picture: each place where it was seen, and what it held there."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from semalign.core.paths import exists, is_inside
from semalign.index.header import HEADER
from semalign.media.perceptual_hash import is_resaved, pixel_digest
from semalign.media.reading import facts_of
from semalign.sources.items import Item


class Sighting(NamedTuple):
    """Where an item was seen, and what it held. A lone text has no path.

    Attributes:
        is_away: The item was looked for there, and was gone.
        time: When the index that showed this was written.
        size, modified: The file's bytes and its time of modification; 0 if they are not known.
    """

    source: str
    id: str
    path: str
    digest: str
    perceptual_hash: bytes = b""
    is_away: bool = False
    time: float = 0
    size: int = 0
    modified: float = 0

    @classmethod
    def of(cls, item: Item, source: str) -> Self:
        """The sighting of an item as its source gives it, without edits."""
        digest = item.digest or hashlib.sha256(item.text.encode(errors="replace")).hexdigest()
        return cls(source, item.id, item.path, digest, item.perceptual_hash)

    @property
    def pixels(self) -> str:
        """The checksum of its pixels, or ""."""
        return pixel_digest(self.perceptual_hash)


@dataclass
class Subject:
    """One picture, as `source` sees it. Its sightings are oldest first."""

    source: str
    sightings: list[Sighting]
    has_edits: bool

    @cached_property
    def latest(self) -> Sighting:
        """Where any source last saw it."""
        return next(seen for seen in reversed(self.sightings) if not seen.is_away)

    @cached_property
    def own(self) -> Sighting:
        """This source's last word on it; or `latest`, if it is foreign."""
        here = (seen for seen in reversed(self.sightings) if seen.source == self.source)
        return next(here, self.latest)

    @property
    def is_foreign(self) -> bool:
        """Whether only other sources have seen it."""
        return self.own.source != self.source

    @cached_property
    def contents(self) -> list[str]:
        """Every digest that it has had, and then every checksum of its pixels."""
        digests = [seen.digest for seen in self.sightings]
        checksums = [seen.pixels for seen in self.sightings if seen.pixels]
        return list(dict.fromkeys(digests + checksums))

    @cached_property
    def hashes(self) -> set[bytes]:
        """Every perceptual hash that it has had."""
        return {seen.perceptual_hash for seen in self.sightings if seen.perceptual_hash}

    @cached_property
    def is_in_place(self) -> bool:
        """Whether it is still at its latest path."""
        return self.is_at(self.latest.path)

    @property
    def is_in_another_source(self) -> bool:
        """Whether it is still where some other source last saw it."""
        last_paths = {seen.source: seen.path for seen in self.sightings}
        return any(map(self.is_at, set(last_paths.values()) - {self.own.path}))

    def is_at(self, path: str) -> bool:
        """Whether a file holds it. This looks at the disk."""
        facts = facts_of([path]).get(path)
        if facts is None:
            return False
        if facts.digest in self.contents or pixel_digest(facts.perceptual_hash) in self.contents:
            return True
        return any(is_resaved(old, facts.perceptual_hash) for old in self.hashes)

    @cached_property
    def is_shared(self) -> bool:
        """Whether it was seen in this source, in one around or inside it, or in one now gone."""
        here = Path(self.source)
        for other in {Path(seen.source) for seen in self.sightings}:
            is_nested = is_inside(other, here) or is_inside(here, other)
            # An index of format 1 does not know its source, and stood in for it.
            if is_nested or not exists(other) or exists(other / HEADER):
                return True
        return False
