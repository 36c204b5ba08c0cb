"""The stages `baseline@NAME`."""

from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import evaluate_stored, fit_and_store


def main(params: Params, name: str) -> None:
    """Fit one baseline and score it. It is one stage because DVC's time grows with their number."""
    fit_and_store(name, params.method(name))
    evaluate_stored(name, params)
