"""One read and one decode of a file give its digest, perceptual hash, metadata and frames."""

import hashlib
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from semalign.core.arrays import blocks
from semalign.core.progress import progress
from semalign.media.facts import (
    Facts,
    facts_by_digest,
    known_facts,
    remember_facts,
    stamp_of,
    stamps_of,
)
from semalign.media.formats import UnreadableError
from semalign.media.metadata import with_place, within_limits
from semalign.media.perceptual_hash import DECODE_SIDE, perceptual_hash_of

if TYPE_CHECKING:
    from semalign.media.decoding import Decoded, MediaFile, Source
    from semalign.media.videos import Frame

THUMBNAIL_SIDE = 384
ATTEMPTS = 3
_FILES_PER_BATCH = 500

OnProgress: TypeAlias = Callable[[int, int], None]
"""Called with the number of files read so far, and the number that need it."""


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
    source: "Source", side: int = 224, needs_frames: Callable[[Facts], bool] = lambda facts: True
) -> Content:
    """Read a picture or video, and keep its facts in the cache. A bad file gives a fault.

    Args:
        source: The file's path, or its bytes.
        side: The least length of a frame's shorter side, if the file has that many pixels.
        needs_frames: Asked where the content is known, as when a file was moved. If it says no,
            the file is hashed and not decoded.
    """
    if isinstance(source, bytes):
        return _read(source, side, needs_frames)[0]
    for _ in range(ATTEMPTS):
        stamp = _settled_stamp(source)
        content, is_lasting = _read(source, side, needs_frames)
        if stamp == stamps_of([str(source)]).get(str(source), ""):
            content = replace(content, stamp=stamp if is_lasting else "")
            remember_facts(str(source), content.stamp, content.facts)
            return content
    return Content(Facts(fault="keeps changing while it is read"))


def facts_of(paths: Sequence[str], on_progress: OnProgress | None = None) -> dict[str, Facts]:
    """The facts of each path that is a regular file. Only new and changed files are read."""
    found = known_facts(paths)
    unknown = list(stamps_of(path for path in paths if path not in found))
    if not unknown:
        return found

    def read(path: str) -> Facts:
        return read_file(path, needs_frames=lambda facts: False).facts

    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    batches = (unknown[rows] for rows in blocks(len(unknown), _FILES_PER_BATCH))
    results = (facts for batch in batches for facts in pool.map(read, batch))
    try:
        for done, facts in enumerate(progress(results, "reading pictures", len(unknown))):
            found[unknown[done]] = facts
            if on_progress:
                on_progress(done + 1, len(unknown))
    finally:
        pool.shutdown(cancel_futures=True)
    return found


def _settled_stamp(path: str | Path) -> str:
    """Two writes within one tick of the file system's clock leave one stamp, so wait that out."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return ""
    changed_ns = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
    tick = 0.02 if changed_ns % 10**9 else 2  # FAT counts in steps of two seconds.
    age = time.time() - changed_ns / 1e9
    if 0 <= age < tick:
        time.sleep(tick - age)
    return stamps_of([str(path)]).get(str(path), "") and stamp_of(status)


def _read(
    source: "Source", side: int, needs_frames: Callable[[Facts], bool]
) -> tuple[Content, bool]:
    """The content, and whether the same bytes would always give it."""
    from semalign.media.decoding import open_media
    from semalign.media.pixels import Fit

    digest = ""
    try:
        with open_media(source) as media:
            digest = _digest(media)
            known = facts_by_digest([digest]).get(digest)
            if known and not known.fault and not needs_frames(known):
                return Content(known), True
            decoded = media.decode(Fit(THUMBNAIL_SIDE, side))
            return Content(_facts(digest, decoded), decoded.frames), True
    except UnreadableError as error:
        return Content(Facts(digest, fault=error.fault)), error.is_lasting and bool(digest)


def _digest(media: "MediaFile") -> str:
    if media.video_type:
        return hashlib.file_digest(media.file, "sha256").hexdigest()  # type: ignore[arg-type]
    return hashlib.sha256(media.content).hexdigest()


def _facts(digest: str, decoded: "Decoded") -> Facts:
    from semalign.media.embedded import read_blocks
    from semalign.media.pixels import Fit, render

    metadata, block_warnings = read_blocks(decoded.blocks)
    metadata, limit_warnings = within_limits(metadata)
    picture = decoded.frames[0].picture
    return Facts(
        digest=digest,
        perceptual_hash=perceptual_hash_of(render(picture, Fit(DECODE_SIDE)(picture.size))),
        kind="video" if decoded.media_type.startswith("video") else "picture",
        media_type=decoded.media_type,
        width=decoded.size[0],
        height=decoded.size[1],
        duration=decoded.duration,
        metadata=with_place(metadata),
        warnings=(*block_warnings, *limit_warnings),
    )
