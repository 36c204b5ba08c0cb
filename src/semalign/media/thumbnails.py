"""Thumbnails by a file's digest, which are there also when the file is away."""

from collections.abc import Iterable

from semalign.core.cache import Cache
from semalign.media.facts import forget_facts
from semalign.media.formats import UnreadableError
from semalign.media.reading import THUMBNAIL_SIDE, Content, read_file

# A digest gives the picture or a video's first moment, "DIGEST times" lists a video's moments,
# and "DIGEST TIME" gives each.
_cache = Cache("thumbnails", THUMBNAIL_SIDE)


def store(content: Content) -> None:
    """Keep the thumbnail of a picture that was just read, or of each of a video's moments."""
    if content.frames:
        _cache.put(_entries(content))


def thumbnail(digest: str, path: str, time: float | None = None) -> bytes:
    """A JPEG of at most `THUMBNAIL_SIDE` pixels a side, from the cache or else from the file.

    Args:
        time: For a video, the moment nearest to this many seconds. By default it is the first.

    Raises:
        UnreadableError: It is not cached, and the path no longer has that content.
    """
    key = _key(digest, time, _times(digest) if time is not None else [])
    cached = _cache.get([key])
    if cached:
        return cached[key]
    content = read_file(path, needs_frames=lambda facts: facts.digest == digest)
    if content.facts.fault or content.facts.digest != digest:
        raise UnreadableError(content.facts.fault or "has changed since it was indexed", path)
    entries = _entries(content)
    _cache.put(entries)
    times = [frame.time for frame in content.frames if frame.time is not None]
    return entries[_key(digest, time, times)]


def forget(digests: Iterable[str]) -> None:
    """Remove the thumbnails and the facts of pictures and videos that were deleted."""
    digests = list(digests)
    keys = list(digests)
    for key, times in _cache.get([f"{digest} times" for digest in digests]).items():
        digest = key.split()[0]
        keys += [key, *(f"{digest} {time}" for time in times.decode().split())]
    _cache.delete(keys)
    forget_facts(digests)


def _entries(content: Content) -> dict[str, bytes]:
    from semalign.media.decoding import jpeg_of
    from semalign.media.pixels import Fit, render

    digest = content.facts.digest
    entries: dict[str, bytes] = {}
    for picture, time in content.frames:
        jpeg = jpeg_of(render(picture, Fit(THUMBNAIL_SIDE)(picture.size)))
        entries.setdefault(digest, jpeg)
        if time is not None:
            entries[f"{digest} {float(time)}"] = jpeg
    if content.facts.kind == "video":
        times = " ".join(str(float(time or 0)) for _, time in content.frames)
        entries[f"{digest} times"] = times.encode()
    return entries


def _times(digest: str) -> list[float]:
    key = f"{digest} times"
    return [float(time) for time in _cache.get([key]).get(key, b"").split()]


def _key(digest: str, time: float | None, times: list[float]) -> str:
    if time is None or not times:
        return digest
    nearest = min(times, key=lambda moment: abs(moment - time))
    return f"{digest} {float(nearest)}"
