"""Complete the model, by naming each of its parts' contents."""

from semalign.core.files import read_tree
from semalign.index.manifest import Manifest
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params
from semalign.sources.options import SourceOptions


def main(params: Params) -> None:
    classes, options = read_tree(paths.LABELS)["classes"], params.build(SourceOptions, "ingest")
    methods = [name for name in params.fitted_methods if read_tree(paths.method(name))]
    Manifest.of(paths.MODEL, classes, methods, options.get_params()).write(paths.MODEL)
