"""The stage `topics`."""

import logging

from semalign.core.files import read_json
from semalign.core.registry import TEXT_ENCODERS
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import read_training_rows, write_unfitted
from semalign.lab.pipeline.params import Params


def main(params: Params) -> None:
    """Learn the vocabulary of the training texts, with LDA topics or TF-IDF weights."""
    texts = read_json(paths.TEXTS)["text"]
    if params.text_encoder == "neural" or not any(texts):
        write_unfitted(paths.TOPICS)
        return
    if params.transductive:
        logging.warning("transductive: the text encoder learns from test texts too")
    else:
        texts = [texts[row] for row in read_training_rows()]
    encoder = params.build(TEXT_ENCODERS[params.text_encoder].cls, params.text_encoder)
    encoder.fit(texts).save(paths.TOPICS)
