"""For the caption protocol, give each held-out caption its own features and SMN."""

import numpy as np

from semalign.core.files import read_json, read_tree, write_tree
from semalign.encoders.encoder import TextEncoder
from semalign.lab.evaluation.protocol import Protocol
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import read_items
from semalign.lab.pipeline.params import Params
from semalign.lab.semantics.classifier import Classifier


def main(params: Params) -> None:
    if not params.build(Protocol, "evaluate").captions:
        write_tree(paths.CAPTION_VIEWS, None)
        return
    owners, texts = read_tree(paths.HELD_OUT)["queries"], read_items().text
    owners = owners[texts.present[owners]]
    features, smn = texts.features[owners], texts.smn[owners]
    if len(owners) and read_tree(paths.encoder("text")) is not None:
        listed = read_json(paths.CAPTIONS)
        captions = [listed[row] for row in owners]
        owners = np.repeat(owners, list(map(len, captions)))
        encoder = TextEncoder.load(paths.encoder("text"))
        features = encoder.transform([caption for own in captions for caption in own])
        smn = texts.smn[owners]
        if read_tree(paths.classifier("text")) is not None:
            smn = Classifier.load(paths.classifier("text")).transform(features)
    write_tree(paths.CAPTION_VIEWS, {"owners": owners, "features": vars(features), "smn": smn})
