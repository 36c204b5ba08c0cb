"""The stages `ris`, `pfar` and `posterior`."""

from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import fit_and_store


def main(params: Params, name: str) -> None:
    """Fit one method on the training items."""
    fit_and_store(name, params.method(name))
