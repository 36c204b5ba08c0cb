"""The stage `captions`."""

import numpy as np

from semalign.encoders.encoder import TextEncoder
from semalign.lab.evaluation.protocol import Protocol, caption_ids
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import (
    feature_matrices,
    is_fitted,
    read_catalogue,
    read_features,
)
from semalign.lab.pipeline.matrices import read_matrices, write_matrices
from semalign.lab.pipeline.params import Params
from semalign.lab.semantics.classifier import Classifier


def main(params: Params) -> None:
    """For the caption protocol, give each held-out caption its own features and SMN."""
    if not params.build(Protocol, "evaluate").captions:
        write_matrices(paths.CAPTION_SMNS, {})
        return
    texts = read_matrices(paths.smn("text"))
    queries = read_matrices(paths.HELD_OUT)["query_rows"]
    rows = queries[texts["present"][queries]]
    if len(rows) and is_fitted(paths.encoder("text")):
        items = read_catalogue()
        captions = [caption for row in rows for caption in items[row].captions]
        rows = np.repeat(rows, [len(items[row].captions) for row in rows])
        features = TextEncoder.load(paths.encoder("text")).transform(captions)
    else:  # Precomputed features count as one caption for each picture.
        features = read_features("text")[rows]
    smn = texts["smn"][rows]
    if is_fitted(paths.classifier("text")):
        smn = Classifier.load(paths.classifier("text")).transform(features)
    members = {
        "id": caption_ids(rows, texts["id"].tolist()),
        "rows": rows,
        "classes": texts["classes"],
        "smn": smn,
    }
    write_matrices(paths.CAPTION_SMNS, members | feature_matrices(features))
