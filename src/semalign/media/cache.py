"""To go, once its callers have moved to `media.facts` and `media.reading`."""

from types import SimpleNamespace

from semalign.media import facts, reading
from semalign.media.reading import OnProgress  # noqa: F401


def facts_file():
    """Use `Cache`."""
    return facts._cache.path


def facts_of(paths, on_progress=None):
    """Use `reading.facts_of`."""
    return {
        path: SimpleNamespace(
            digest=one.digest,
            perceptual_hash=one.perceptual_hash,
            fault=one.fault,
            caption=one.metadata.caption,
            keywords="\n".join(one.metadata.keywords or ()),
            date=one.metadata.date,
        )
        for path, one in reading.facts_of(paths, on_progress).items()
    }
