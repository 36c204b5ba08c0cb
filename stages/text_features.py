"""Turn every text into topic shares or weighted words, unless it already has features."""

import numpy as np

from semalign.core.features import Features
from semalign.core.files import read_json, read_tree, write_tree
from semalign.encoders.encoder import TextEncoder
from semalign.encoders.neural import NeuralImageEncoder
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.ready_features import pass_on_ready_features


def main(params: Params) -> None:
    if pass_on_ready_features("text"):
        return
    texts = read_json(paths.TEXTS)
    if not any(texts):
        Features.blank(np.zeros(len(texts), bool)).save(paths.features("text"))
        _write_text_half()
        return
    encoder = TextEncoder.load(paths.TOPICS)
    encoder.transform(texts).save(paths.features("text"))
    encoder.save(paths.encoder("text"))


def _write_text_half() -> None:
    """Words can still find pictures through the other half of a joint image encoder."""
    file = paths.neural_encoder("image")
    if read_tree(file) and (half := NeuralImageEncoder.load(file).text_half()):
        half.save(paths.encoder("text"))
    else:
        write_tree(paths.encoder("text"), None)
