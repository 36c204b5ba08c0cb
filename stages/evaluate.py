"""The stages `evaluate@NAME`."""

from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import evaluate_stored


def main(params: Params, name: str) -> None:
    """Embed the held-out items with one fitted method, and score every query."""
    evaluate_stored(name, params)
