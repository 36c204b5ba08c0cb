"""A project's source, as its stages take it."""

from dataclasses import replace
from typing import Any

import numpy as np

from semalign.core.arrays import Array
from semalign.lab.datasets.splits import Splitter
from semalign.lab.pipeline.params import Params
from semalign.media.copies import PictureFile, copy_groups
from semalign.sources.dataset import Dataset
from semalign.sources.loading import load_dataset
from semalign.sources.options import SourceOptions


def read_source(params: Params) -> Dataset:
    """A row for each picture or lone text. A source with one class counts as having none."""
    options = params.build(SourceOptions, "ingest")
    dataset = load_dataset(params.source, **options.get_params())
    dataset.require_trainable()
    classes = dataset.classes if len(dataset.classes) > 1 else []
    return replace(dataset.pictures(), classes=classes)


def item_matrices(dataset: Dataset) -> dict[str, Any]:
    """The ids, the labels, and all else that decides an item's place in the split."""
    entries = dataset.entries
    is_paired = [bool(dataset.features or (entry.path and entry.texts)) for entry in entries]
    return {
        "id": [entry.id for entry in entries],
        "classes": dataset.classes,
        "labels": dataset.labels,
        "group": _groups(dataset),
        "given_split": np.array([entry.split for entry in entries], str),
        "paired": np.array(is_paired),
    }


def try_source(params: Params) -> None:
    """Raise the error with which reading or splitting the source would stop a run."""
    items = item_matrices(read_source(params))
    params.build(Splitter, "split").split(
        items["labels"], items["group"], items["given_split"], items["classes"], items["paired"]
    )


def _groups(dataset: Dataset) -> Array:
    """A number for each row, which identical pictures and re-saved or resized copies share."""
    items = dataset.to_items()
    rows = np.flatnonzero([bool(item.path) for item in items])
    files = [
        PictureFile(item.path, item.digest, item.perceptual_hash, item.kind)
        for item in items
        if item.path
    ]
    groups = dataset.groups.copy()
    for copies in copy_groups(files):
        groups[rows[copies]] = groups[rows[copies]].min()
    return groups
