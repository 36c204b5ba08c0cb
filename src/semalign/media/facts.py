"""What is known of a file, kept so that only new and changed files are opened.

The cache has two steps, from a path and its stamp to a digest, and from the digest to the facts.
So a file that was moved is hashed again, but not decoded.
"""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from pydantic import ConfigDict, TypeAdapter

from semalign.core.cache import Cache
from semalign.media.metadata import Metadata

Kind = Literal["picture", "video"]

FACTS_VERSION = 2
"""Raise it when the same file would give other facts."""

_cache = Cache("files", FACTS_VERSION)


@dataclass(frozen=True, slots=True)
class Facts:
    """All that a source needs to know of a picture's or a video's file.

    Attributes:
        digest: The SHA-256 of its bytes.
        perceptual_hash: That of the picture, or of a video's middle moment.
        media_type: What its content is, whatever its name says, such as "image/jpeg".
        width: In pixels, when it is upright.
        duration: A video's length in seconds.
        fault: Why it cannot be used, in words that follow its name; or "".
        warnings: What was left out of its metadata, in words that follow its name.
    """

    __pydantic_config__ = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    digest: str = ""
    perceptual_hash: bytes = b""
    kind: Kind = "picture"
    media_type: str = ""
    width: int = 0
    height: int = 0
    duration: float = 0
    metadata: Metadata = field(default_factory=Metadata)
    fault: str = ""
    warnings: tuple[str, ...] = ()


def stamp_of(status: os.stat_result) -> str:
    """What changes when a file does, even if a tool restores its time of modification.

    `st_ctime` is the time of the last change, but on Windows that of creation. There the file's
    number tells when another was put in its place.
    """
    change = status.st_ino if os.name == "nt" else status.st_ctime_ns
    return f"{status.st_size} {status.st_mtime_ns} {change}"


def stamps_of(paths: Iterable[str]) -> dict[str, str]:
    """The stamp of each path that is a regular file."""
    stamps = {}
    for path in paths:
        with suppress(OSError, ValueError):
            status = os.stat(path)  # noqa: PTH116
            if stat.S_ISREG(status.st_mode):
                stamps[path] = stamp_of(status)
    return stamps


def known_facts(paths: Iterable[str]) -> dict[str, Facts]:
    """The facts of those files that have not changed since they were read. None is opened."""
    stamps = stamps_of(paths)
    keys = {path: _path_key(path) for path in stamps}
    entries = _cache.get(list(keys.values()))
    digests = {}
    for path, key in keys.items():
        stamp, _, digest = entries.get(key, b"").decode().partition("\n")
        if stamp == stamps[path]:
            digests[path] = digest
    facts = facts_by_digest(digests.values())
    return {path: facts[digest] for path, digest in digests.items() if digest in facts}


def facts_by_digest(digests: Iterable[str]) -> dict[str, Facts]:
    """The facts of those contents that have been read, under any name."""
    entries = _cache.get(list(set(digests)))
    return {digest: _adapter().validate_json(entry) for digest, entry in entries.items()}


def remember_facts(path: str, stamp: str, facts: Facts) -> None:
    """Keep the facts of a file for as long as it has this stamp. Without a stamp, keep nothing."""
    remember_all([(path, stamp, facts)])


def remember_all(readings: Iterable[tuple[str, str, Facts]]) -> None:
    """`remember_facts` for many files, in one write to the cache."""
    entries = {}
    for path, stamp, facts in readings:
        if stamp:
            entries[_path_key(path)] = f"{stamp}\n{facts.digest}".encode()
            entries[facts.digest] = _adapter().dump_json(facts, exclude_defaults=True)
    if entries:
        _cache.put(entries)


def forget_facts(digests: Iterable[str]) -> None:
    """Remove the captions, positions and other facts of these contents from the cache."""
    _cache.delete(list(digests))


def _path_key(path: str) -> str:
    return os.path.abspath(path)  # noqa: PTH100


@cache
def _adapter() -> TypeAdapter[Facts]:
    return TypeAdapter(Facts)
