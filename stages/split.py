"""The stage `split`."""

import logging

import numpy as np

from semalign.core.labels import is_multilabel
from semalign.lab.datasets.splits import Splitter
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.matrices import read_matrices, write_matrices
from semalign.lab.pipeline.params import Params


def main(params: Params) -> None:
    """Split the items. Stages that learn get the labels of training items, and no others."""
    items = read_matrices(paths.ITEMS)
    ids = items["id"]
    labels = items["labels"]
    groups = items["group"]
    splitter = params.build(Splitter, "split")
    split = splitter.split(
        labels, groups, items["given_split"], items["classes"].tolist(), items["paired"]
    )
    validation = splitter.validating(items["given_split"])[split.train]
    training = {
        "id": ids[split.train],
        "rows": split.train,
        "classes": items["classes"],
        "labels": labels[split.train],
        "group": groups[split.train],
        "multilabel": is_multilabel(labels[split.train]),
        "validation": validation if validation.any() else None,
    }
    held_out = {
        "query_id": ids[split.queries],
        "query_rows": split.queries,
        "gallery_id": ids[split.gallery],
        "gallery_rows": split.gallery,
    }
    write_matrices(paths.TRAINING, training)
    write_matrices(paths.HELD_OUT, held_out)

    seen = split.queries[np.isin(groups[split.queries], groups[split.train])]
    if len(seen):
        logging.warning(
            f"the source's split has pictures on both sides, which flatters the scores: "
            f"{len(np.unique(groups[seen])):,}, such as {str(ids[seen[0]])!r}; "
            "split.redraw=true draws a split without them"
        )
