"""One read and one decode of a file give its digest, perceptual hash, metadata and frames."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from semalign.core.arrays import blocks
from semalign.core.progress import progress
from semalign.media.facts import (
    Facts,
    Kind,
    facts_by_digest,
    known_facts,
    remember_all,
    remember_facts,
    stamps_of,
)
from semalign.media.formats import UnreadableError
from semalign.media.metadata import with_place, within_limits
from semalign.media.perceptual_hash import DECODE_SIDE, HASH_BYTES, perceptual_hash_of

if TYPE_CHECKING:
    from semalign.media.decoding import Decoded, Source
    from semalign.media.videos import Frame

THUMBNAIL_SIDE = 384
USUAL_SIDE = 375
"""An eighth of a 12-megapixel photograph's height, which a JPEG gives at the least cost."""
ATTEMPTS = 3
FILES_PER_BATCH = 200
"""Their facts are cached together, since one write costs as much as reading a small picture."""


@dataclass(frozen=True)
class Content:
    """What one reading of a file gave.

    Attributes:
        frames: A picture's one frame or a video's moments; none if it is bad or none is needed.
        stamp: The file's stamp for which the facts hold; "" if another try may give other facts.
    """

    facts: Facts
    frames: list["Frame"] = field(default_factory=list)
    stamp: str = ""


def read_file(
    source: "Source",
    side: int = USUAL_SIDE,
    needs_frames: Callable[[Facts], bool] = lambda facts: True,
) -> Content:
    """Read a picture or video, and keep its facts in the cache. A bad file gives a fault.

    Args:
        source: The file's path, or its bytes.
        side: The least length of a picture's shorter side, if the file has that many pixels.
        needs_frames: Asked where the content is known, as when a file was moved. If it says no,
            the file is hashed and not decoded.
    """
    if isinstance(source, bytes):
        return _read(source, "", side, needs_frames)
    content = _read_steadily(str(source), side, needs_frames)
    remember_facts(str(source), content.stamp, content.facts)
    return content


def facts_of(paths: Sequence[str]) -> dict[str, Facts]:
    """The facts of each path that is a regular file. Only new and changed files are read."""
    found = known_facts(paths)
    unknown = list(stamps_of(path for path in paths if path not in found))
    if not unknown:
        return found

    def read(path: str) -> tuple[str, str, Facts]:
        content = _read_steadily(path, USUAL_SIDE, needs_frames=lambda facts: False)
        return path, content.stamp, content.facts

    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    batches = (unknown[rows] for rows in blocks(len(unknown), FILES_PER_BATCH))
    readings = (reading for batch in batches for reading in pool.map(read, batch))
    unsaved = []
    try:
        for path, stamp, facts in progress(readings, "reading pictures", len(unknown)):
            found[path] = facts
            unsaved.append((path, stamp, facts))
            if len(unsaved) == FILES_PER_BATCH:
                remember_all(unsaved)
                unsaved.clear()
    finally:
        pool.shutdown(cancel_futures=True)
        remember_all(unsaved)
    return found


def header_facts(path: str) -> Facts:
    """Only a file's kind, duration and metadata, or its fault. It is neither hashed nor decoded."""
    from semalign.media.decoding import open_media
    from semalign.media.embedded import read_blocks

    try:
        with open_media(path) as media:
            found, duration = media.header()
            metadata, _ = read_blocks(found)
    except UnreadableError as error:
        return Facts(fault=error.fault)
    kind: Kind = "video" if media.video_type else "picture"
    return Facts(kind=kind, duration=duration, metadata=metadata)


def current_digest(path: str) -> str:
    """The digest of what a file holds now, or "" if it cannot be read. It is never decoded."""
    from semalign.media.decoding import open_media

    known = known_facts([path])
    if known:
        return known[path].digest
    try:
        with open_media(path) as media:
            return media.digest()
    except UnreadableError:
        return ""


def _read_steadily(path: str, side: int, needs_frames: Callable[[Facts], bool]) -> Content:
    """Read a file, and again if it changed meanwhile."""
    for _ in range(ATTEMPTS):
        stamps = stamps_of([path])
        _wait_for_next_tick(path)
        content = _read(path, stamps.get(path, ""), side, needs_frames)
        if stamps == stamps_of([path]):
            return content
    return Content(Facts(fault="keeps changing while it is read"))


def _wait_for_next_tick(path: str) -> None:
    """Two writes within one tick of the file system's clock would leave the same stamp."""
    with suppress(OSError, ValueError):
        status = Path(path).stat()
        changed_ns = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
        tick = 0.02 if changed_ns % 10**9 else 2  # FAT counts in steps of two seconds.
        age = time.time() - changed_ns / 1e9
        if 0 <= age < tick:
            time.sleep(tick - age)


def _read(
    source: "Source", stamp: str, side: int, needs_frames: Callable[[Facts], bool]
) -> Content:
    from semalign.media.decoding import open_media
    from semalign.media.pixels import Fit

    digest = ""
    try:
        with open_media(source) as media:
            digest = media.digest()
            known = facts_by_digest([digest]).get(digest)
            if known and known.fault:
                known = None  # Under another name it may be read, as a RAW file is.
            if known and not needs_frames(known):
                return Content(known, stamp=stamp)
            decoded = media.decode(Fit(THUMBNAIL_SIDE, max(side, USUAL_SIDE), by_whole_factor=True))
            return Content(known or _facts(digest, decoded), decoded.frames, stamp)
    except UnreadableError as error:
        is_lasting = error.is_lasting and digest
        return Content(Facts(digest, fault=error.fault), stamp=stamp if is_lasting else "")


def _facts(digest: str, decoded: "Decoded") -> Facts:
    from semalign.media.embedded import read_blocks

    metadata, block_warnings = read_blocks(decoded.blocks)
    metadata, limit_warnings = within_limits(metadata)
    return Facts(
        digest=digest,
        perceptual_hash=_perceptual_hash(decoded),
        kind="video" if decoded.media_type.startswith("video") else "picture",
        media_type=decoded.media_type,
        width=decoded.size[0],
        height=decoded.size[1],
        duration=decoded.duration,
        metadata=with_place(metadata),
        warnings=(*block_warnings, *limit_warnings),
    )


def _perceptual_hash(decoded: "Decoded") -> bytes:
    """Of a picture, or of a video's middle moment, since many videos start alike."""
    from semalign.media.pixels import Fit, render

    picture = decoded.frames[len(decoded.frames) // 2].picture
    whole = perceptual_hash_of(render(picture, Fit(DECODE_SIDE)(picture.size)))
    # What follows the hash identifies the pixels, which one frame of several cannot do.
    return whole[:HASH_BYTES] if decoded.has_more_frames else whole
