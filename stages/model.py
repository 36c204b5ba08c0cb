"""The stage `model`."""

from semalign.index.stored_model import write_model_record
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import is_fitted
from semalign.lab.pipeline.matrices import read_matrices
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import remove_dropped
from semalign.sources.options import SourceOptions


def main(params: Params) -> None:
    """Complete the model with model.json, which lists its parts and their digests."""
    remove_dropped(paths.METHODS_FOLDER, params.fitted_methods)
    classes = read_matrices(paths.TRAINING, "classes")["classes"].tolist()
    methods = [name for name in params.fitted_methods if is_fitted(paths.method(name))]
    options = params.build(SourceOptions, "ingest").get_params()
    write_model_record(paths.MODEL, classes, methods, options)
