"""Stands in for the discontinued package of this name.

A project that semalign 0.2 made runs its own copy of that release until `semalign upgrade`, and
that copy imports this function.
"""

from pillow_heif import register_heif_opener

__all__ = ["register_heif_opener"]
