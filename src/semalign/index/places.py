"""Knowing an edited picture again after it has been renamed, moved or saved anew."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from semalign.index.header import HEADER
from semalign.sources.items import Item


class Place(NamedTuple):
    """Where an item was last seen, and what it held. A lone text has no path."""

    source: str
    id: str
    path: str
    digest: str

    @classmethod
    def of(cls, item: Item, source: Path) -> Self:
        path = str(Path(item.path).resolve()) if item.path else ""
        digest = item.digest or hashlib.sha256(item.text.encode(errors="replace")).hexdigest()
        return cls(str(source), item.id, path, digest)

    @property
    def address(self) -> Hashable:
        """A manifest's ids may be row numbers, so a picture goes by its file."""
        return self.path or (self.source, self.id)

    def shared_with(self, source: Path) -> bool:
        """Whether another source may hold this item: around it, inside it, or since it left."""
        own = Path(self.source)
        nested = own.is_relative_to(source) or source.is_relative_to(own)
        has_left = not own.exists() or not Path(self.path or own).exists()
        # An index of format 1 does not know its source, and stood in for it.
        return nested or has_left or (own / HEADER).exists()


RULES: tuple[Callable[[Place], Hashable], ...] = (
    lambda place: (place.address, place.digest),  # Untouched.
    lambda place: (place.id, place.digest),  # Its whole folder has moved.
    lambda place: (Path(place.path).name, place.digest),  # Moved.
    lambda place: place.digest,  # Renamed.
    lambda place: place.address,  # Saved anew.
)
"""What an item's old place and its new one may have in common, the surest first."""


def follow(known: Mapping[int, Place], present: Sequence[Place], source: Path) -> dict[int, Place]:
    """The present place of each known item that has one. No place is given twice."""
    found: dict[int, Place] = {}
    for rule in RULES:
        free, taken = defaultdict(list), set(found.values())
        for place in reversed(present):
            if place not in taken:
                free[rule(place)].append(place)
        for subject, old in known.items() if free else ():
            places = free.get(rule(old))
            if places and subject not in found and _may_be(old, places[-1], source):
                found[subject] = places.pop()
    return found


def _may_be(old: Place, new: Place, source: Path) -> bool:
    if old.source == new.source:
        return True
    is_a_copy = old.path not in ("", new.path) and Path(old.path).exists()
    return old.shared_with(source) and not is_a_copy
