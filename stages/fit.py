"""Train one method: the stages `ris`, `pfar`, `posterior` and `baseline`."""

from semalign.core.errors import InputError
from semalign.core.files import write_tree
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import read_training
from semalign.lab.pipeline.params import Params


def main(params: Params, name: str) -> None:
    method = params.method(name)
    training = read_training(method.reads_features)
    if method.unmet(training):
        write_tree(paths.method(name), None)
        return
    try:
        method.train(training)
    except InputError as error:
        raise InputError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from None
    method.save(paths.method(name))
