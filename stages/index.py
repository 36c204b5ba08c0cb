"""Index every item of the source for search. No method is needed for that."""

from pathlib import Path

import numpy as np

from semalign.core.features import MODALITIES, Features
from semalign.core.files import read_json, read_tree
from semalign.index.header import Header, seen_from
from semalign.index.manifest import Manifest
from semalign.index.model import Model
from semalign.index.rows import items_of
from semalign.index.writer import write_index
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params


def main(params: Params) -> None:
    table, images = read_json(paths.TABLE), read_json(paths.IMAGES)
    items = items_of(
        table["columns"],
        path=images["paths"],
        digest=images["digests"],
        perceptual_hash=list(map(bytes.fromhex, read_json(paths.LOOKS))),
        captions=list(map(tuple, read_json(paths.CAPTIONS))),
    )
    # A picture that its source puts in two splits has a row in each.
    rows = np.sort(np.unique([item.path or item.id for item in items], return_index=True)[1])
    image, text = (Features.load(paths.features(modality))[rows] for modality in MODALITIES)
    manifest = Manifest.of(paths.MODEL, read_tree(paths.LABELS)["classes"], [], {})
    header = Header(
        source=seen_from(paths.INDEX, params.source),
        root=seen_from(paths.INDEX, Path()),
        credit=table["credit"],
    )
    model = Model(paths.MODEL, manifest)
    write_index(paths.INDEX, [items[row] for row in rows], image, text, model, header)
