"""The stages `own@NAME`."""

from semalign.lab.evaluation.protocol import Protocol
from semalign.lab.pipeline.own import own_method
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import evaluate_method, fit_method


def main(params: Params, name: str) -> None:
    """Fit a researcher's own class and score it. It is never stored, so it may hold anything."""
    method = own_method(params, name)
    fit_method(name, method)
    evaluate_method(name, method, params.build(Protocol, "evaluate"))
