"""The stages `outside@NAME`."""

from semalign.lab.evaluation.outside import read_outside
from semalign.lab.evaluation.protocol import Protocol, SplitMismatchError
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import (
    read_held_out,
    read_truth,
    write_evaluation,
    write_left_out,
)


def main(params: Params, name: str) -> None:
    """Score the file of a method that ran elsewhere, unless it was made for another split."""
    protocol = params.build(Protocol, "evaluate")
    path = (params.outside or {})[name]
    try:
        embeddings = read_outside(path, read_held_out(), protocol, read_truth())
    except SplitMismatchError as error:
        write_left_out(name, f"as its file does not fit this split ({error})")
    else:
        write_evaluation(name, embeddings, protocol, tuned={})
