"""The stage `codebook`."""

from semalign.core.files import read_json
from semalign.lab.features.codebook import Codebook
from semalign.lab.features.sift import DenseSift
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import read_training_rows, write_unfitted
from semalign.lab.pipeline.matrices import write_matrices
from semalign.lab.pipeline.params import Params


def main(params: Params) -> None:
    """Sample the SIFT descriptors of the training images, and cluster them into visual words."""
    files = read_json(paths.IMAGES)["path"]
    training = [files[row] for row in read_training_rows() if files[row]]
    if params.image_encoder != "sift" or not training:
        write_matrices(paths.DESCRIPTORS, {})
        write_unfitted(paths.CODEBOOK)
        return
    codebook = params.build(Codebook, "codebook")
    descriptors = params.build(DenseSift, "descriptors").sample(training)
    write_matrices(paths.DESCRIPTORS, {"descriptors": descriptors})
    codebook.fit(descriptors).save(paths.CODEBOOK)
