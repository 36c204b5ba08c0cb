"""Embed the held-out items with one method, and score every query."""

from semalign.core.files import read_tree
from semalign.lab.evaluation.outside import read_outside
from semalign.lab.evaluation.protocol import Protocol
from semalign.lab.methods.method import load_method
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import read_items
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import read_held_out, read_truth, write_evaluation


def main(params: Params, name: str) -> None:
    protocol, held_out = params.build(Protocol, "evaluate"), read_held_out()
    if params.outside and name in params.outside:
        embeddings = read_outside(params.outside[name], held_out, protocol, read_truth())
    elif read_tree(paths.method(name)) is None:
        embeddings = {}
    else:
        method = load_method(paths.METHODS, name)
        embeddings = protocol.embed(method, read_items(method.reads_features), held_out)
    write_evaluation(name, embeddings, protocol)
