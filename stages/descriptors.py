"""Sample the SIFT descriptors of training images, for the codebook."""

from semalign.core.files import read_json, read_tree, write_tree
from semalign.lab.features.sift import DenseSift
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params


def main(params: Params) -> None:
    files = read_json(paths.IMAGES)["paths"]
    training = [files[row] for row in read_tree(paths.TRAINING)["rows"] if files[row]]
    sample = None
    if params.image_encoder == "sift" and training:
        sample = params.build(DenseSift, "descriptors").sample(training)
    write_tree(paths.DESCRIPTORS, sample)
