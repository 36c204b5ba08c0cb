"""The stage `image_features`."""

from semalign.core.errors import InputError
from semalign.core.files import read_json
from semalign.encoders.neural import NeuralImageEncoder
from semalign.lab.features.codebook import Codebook
from semalign.lab.features.sift import DenseSift
from semalign.lab.features.visual_words import VisualWords
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import is_fitted, use_precomputed_features, write_features
from semalign.lab.pipeline.params import Params


def main(params: Params) -> None:
    """Give every image a histogram of visual words, or a pretrained network's vector."""
    images = read_json(paths.IMAGES)
    if use_precomputed_features("image", images["id"]):
        return
    encoder: NeuralImageEncoder | VisualWords
    if params.image_encoder == "neural":
        encoder = params.build(NeuralImageEncoder, "neural_image").pinned()
    else:
        encoder = visual_words(params)
    write_features("image", images["id"], encoder.transform(images["path"]), params.image_encoder)
    encoder.save(paths.encoder("image"))


def visual_words(params: Params) -> VisualWords:
    """The encoder that counts the codebook's words among an image's SIFT descriptors."""
    if not is_fitted(paths.CODEBOOK):
        raise InputError("no training item has an image")
    sift = params.build(DenseSift, "descriptors")
    pooling = params.build(VisualWords, "image_features").get_params()
    return VisualWords.of(sift, Codebook.load(paths.CODEBOOK), **pooling)
