"""To go, once its caller has moved."""

from semalign.sources.text import normalised as fold

__all__ = ["fold"]
