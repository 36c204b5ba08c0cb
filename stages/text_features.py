"""The stage `text_features`."""

import numpy as np

from semalign.core.features import Features
from semalign.core.files import read_json
from semalign.encoders.encoder import TextEncoder
from semalign.encoders.neural import NeuralImageEncoder, NeuralTextEncoder
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import use_precomputed_features, write_features, write_unfitted
from semalign.lab.pipeline.params import Params


def main(params: Params) -> None:
    """Give every text its topic shares, its weighted words, or a pretrained network's vector."""
    stored = read_json(paths.TEXTS)
    ids = stored["id"]
    texts = stored["text"]
    if use_precomputed_features("text", ids):
        return
    if not any(texts):
        write_features("text", ids, Features.blank(np.zeros(len(ids), bool)), encoder="")
        store_query_encoder(params)
        return
    encoder: TextEncoder
    if params.text_encoder == "neural":
        encoder = params.build(NeuralTextEncoder, "neural_text").pinned()
    else:
        encoder = TextEncoder.load(paths.TOPICS)
    write_features("text", ids, encoder.transform(texts), params.text_encoder)
    encoder.save(paths.encoder("text"))


def store_query_encoder(params: Params) -> None:
    """Without any caption, words can still find pictures through a joint model's text half."""
    text_half = None
    if params.image_encoder == "neural":
        text_half = params.build(NeuralImageEncoder, "neural_image").pinned().text_half()
    if text_half:
        text_half.save(paths.encoder("text"))
    else:
        write_unfitted(paths.encoder("text"))
