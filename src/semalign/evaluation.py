"""The public measures. docs/api.md describes them."""

from semalign.core.ranking import average_precision

__all__ = ["average_precision"]
