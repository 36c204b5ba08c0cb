"""Turn every image into a histogram of visual words, unless it already has features."""

from semalign.core.errors import InputError
from semalign.core.files import read_json, read_tree
from semalign.lab.features.codebook import Codebook
from semalign.lab.features.sift import DenseSift
from semalign.lab.features.visual_words import VisualWords
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.ready_features import pass_on_ready_features


def main(params: Params) -> None:
    if pass_on_ready_features("image"):
        return
    if read_tree(paths.CODEBOOK) is None:
        raise InputError("no training item has an image")
    sift, pooling = (
        params.build(DenseSift, "descriptors"),
        params.build(VisualWords, "image_features"),
    )
    encoder = VisualWords.of(sift, Codebook.load(paths.CODEBOOK), **pooling.get_params())
    encoder.transform(read_json(paths.IMAGES)["paths"]).save(paths.features("image"))
    encoder.save(paths.encoder("image"))
