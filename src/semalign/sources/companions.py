"""Files that make one item: a RAW file and its JPEG, and a Live Photo's still and video.

A shared name only suggests a pair, since cameras reuse their numbers. The files' headers confirm
it. That happens before anything is encoded, so that a companion never is.
"""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from posixpath import dirname, splitext

from semalign.core.cache import Cache
from semalign.media.facts import FACTS_VERSION, Facts, stamp_of
from semalign.media.formats import RAW_SUFFIXES, VIDEO_SUFFIXES
from semalign.media.reading import header_facts
from semalign.sources.entries import Entry
from semalign.sources.text import composed
from semalign.sources.tree import FileTree, suffix_of

MAX_LIVE_SECONDS = 4
"""A Live Photo's video lasts about three seconds. This decides where it has lost its id."""

_CAMERA_STILLS = (".jpg", ".jpeg", ".heic", ".heif", ".hif")
_NOT_OF_THE_SHOT = re.compile(r"(?<![^/])(raws?|jpe?gs?)/|\.RAW-\d\d\.[\w.]+$", re.I)
"""What differs between a pair's names: folders by format, and a Pixel's `.RAW-01.COVER`."""


def find_companions(tree: FileTree) -> dict[str, str]:
    """The still that each RAW file or video accompanies, for those that do."""
    by_stem = defaultdict(list)
    for name in tree.media:
        by_stem[_NOT_OF_THE_SHOT.sub("", composed(splitext(name)[0]))].append(name)
    candidates = [
        (still, other)
        for names in by_stem.values()
        for still in names
        for other in names
        if suffix_of(still) in _CAMERA_STILLS
        and (suffix_of(other) in RAW_SUFFIXES or suffix_of(other) in VIDEO_SUFFIXES)
    ]
    return {other: still for still, other in _confirmed(tree.root, candidates)}


def _confirmed(root: Path, pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The pairs that are one shot. The verdicts are cached, so that a rescan opens nothing."""
    pair_of = {}
    for pair in pairs:
        with suppress(OSError):
            paths = [(root / name).absolute() for name in pair]
            if all(path.is_file() for path in paths):
                pair_of["\0".join(f"{path} {stamp_of(path.stat())}" for path in paths)] = pair
    if not pair_of:
        return []

    def judge(key: str) -> bytes:
        still, other = (header_facts(str(root / name)) for name in pair_of[key])
        return b"yes" if _are_one_shot(still, other) else b"no"

    cache = Cache("sources", ("companions", FACTS_VERSION, MAX_LIVE_SECONDS))
    verdicts = cache.get(list(pair_of))
    unknown = [key for key in pair_of if key not in verdicts]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        fresh = dict(zip(unknown, pool.map(judge, unknown), strict=True))
    cache.put(fresh)
    verdicts |= fresh
    return [pair for key, pair in pair_of.items() if verdicts[key] == b"yes"]


def _are_one_shot(still: Facts, other: Facts) -> bool:
    if still.fault or other.fault:
        return False
    if other.kind == "picture":
        return _are_within(still.metadata.taken, other.metadata.taken, timedelta(seconds=2))
    if still.metadata.live_id and other.metadata.live_id:
        return still.metadata.live_id == other.metadata.live_id
    # A video's time may be in UTC, and the still's is local.
    is_same_day = _are_within(still.metadata.taken, other.metadata.timestamp, timedelta(days=1))
    return is_same_day and 0 < other.duration <= MAX_LIVE_SECONDS


def _are_within(first: str, second: str, tolerance: timedelta) -> bool:
    """Whether two timestamps agree, as they do if one is missing."""
    if not (first and second):
        return True
    return (
        abs(datetime.fromisoformat(first[:19]) - datetime.fromisoformat(second[:19])) <= tolerance
    )


def with_live_videos_joined(entries: list[Entry], facts: Mapping[str, Facts]) -> list[Entry]:
    """Join a Live Photo's files by their id, where their names or folders differ.

    Apple's library, download tools and Takeout's parts all do that to them.
    """
    live_ids = {path: facts[path].metadata.live_id for path in facts}
    live = [entry for entry in entries if entry.describes_itself and live_ids.get(entry.path)]
    stills = defaultdict(list)
    for entry in live:
        if entry.kind == "picture":
            stills[live_ids[entry.path]].append(entry)
    joined = set()
    for video in live:
        partners = stills[live_ids[video.path]] if video.kind == "video" else []
        if partners:
            near = [still for still in partners if dirname(still.image) == dirname(video.image)]
            still = (near or partners)[0]
            still.companions = (*still.companions, video.path)
            joined.add(video.path)
    return [entry for entry in entries if entry.path not in joined]
