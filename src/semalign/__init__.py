"""Image-text retrieval. docs/api.md lists the public names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semalign.core.errors import SemalignError
    from semalign.lab.methods.pfar.alignment import PFAR
    from semalign.lab.methods.ris.regulariser import RIS
    from semalign.lab.pipeline.run import load_run
    from semalign.search.searcher import Searcher
    from semalign.sources.loading import load_dataset

__all__ = ["PFAR", "RIS", "Searcher", "SemalignError", "load_dataset", "load_run"]

# Imported on first use, so that a stage pays only for the libraries that it needs.
_MODULES = {
    "PFAR": "lab.methods.pfar.alignment",
    "RIS": "lab.methods.ris.regulariser",
    "Searcher": "search.searcher",
    "SemalignError": "core.errors",
    "load_dataset": "sources.loading",
    "load_run": "lab.pipeline.run",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'semalign' has no attribute {name!r}")
    return getattr(import_module(f"semalign.{_MODULES[name]}"), name)
