"""Split the items. Stages that learn get the labels of training items, and no others."""

import logging

import numpy as np

from semalign.core.files import read_tree, write_tree
from semalign.core.labels import is_multilabel
from semalign.lab.datasets.splits import Splitter
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params


def main(params: Params) -> None:
    items, known = read_tree(paths.ITEMS), read_tree(paths.LABELS)
    labels, groups, given = known["labels"], items["groups"], np.array(items["split"])
    splitter = params.build(Splitter, "split")
    split = splitter.split(labels, groups, given, known["classes"], items["paired"])
    training = {
        "rows": split.train,
        "labels": labels[split.train],
        "groups": groups[split.train],
        "multilabel": is_multilabel(labels[split.train]),
    }
    if (validation := splitter.validating(given)[split.train]).any():
        training["validation"] = validation
    write_tree(paths.TRAINING, training)
    write_tree(paths.HELD_OUT, {"queries": split.queries, "gallery": split.gallery})
    if len(seen := split.queries[np.isin(groups[split.queries], groups[split.train])]):
        logging.warning(
            f"the source's split has pictures on both sides, which flatters the scores: "
            f"{len(np.unique(groups[seen])):,}, such as {items['ids'][seen[0]]!r}; "
            "split.redraw=true draws a split without them"
        )
