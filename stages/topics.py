"""Learn the vocabulary of the training texts, with LDA topics or TF-IDF weights."""

import logging

from semalign.core.files import read_json, read_tree, write_tree
from semalign.core.registry import TEXT_ENCODERS
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params


def main(params: Params) -> None:
    texts = read_json(paths.TEXTS)
    if params.text_encoder == "neural" or not any(texts):
        write_tree(paths.TOPICS, None)
        return
    if params.transductive:
        logging.warning("transductive: the text encoder learns from test texts too")
    else:
        texts = [texts[row] for row in read_tree(paths.TRAINING)["rows"]]
    encoder = params.build(TEXT_ENCODERS[params.text_encoder].cls, params.text_encoder)
    encoder.fit(texts).save(paths.TOPICS)
