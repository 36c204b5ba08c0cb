"""Encode one modality with a pretrained network. Nothing here depends on seed or split."""

from semalign.core.features import Modality
from semalign.core.files import read_json, write_tree
from semalign.encoders.neural import NeuralImageEncoder, NeuralTextEncoder
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params


def main(params: Params, modality: Modality) -> None:
    encoder: NeuralImageEncoder | NeuralTextEncoder
    if modality == "image":
        wanted, inputs = params.image_encoder == "neural", read_json(paths.IMAGES)["paths"]
        encoder = params.build(NeuralImageEncoder, "neural_image")
    else:
        wanted, inputs = params.text_encoder == "neural", read_json(paths.TEXTS)
        encoder = params.build(NeuralTextEncoder, "neural_text")
    if wanted and any(inputs):
        encoder = encoder.pinned()
        encoder.transform(inputs).save(paths.neural_features(modality))
        encoder.save(paths.neural_encoder(modality))
    else:
        write_tree(paths.neural_features(modality), None)
        write_tree(paths.neural_encoder(modality), None)
