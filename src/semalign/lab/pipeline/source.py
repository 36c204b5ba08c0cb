"""A project's source, as its stages take it."""

from dataclasses import replace
from typing import Any

import numpy as np

from semalign.lab.datasets.splits import Splitter
from semalign.lab.pipeline.params import Params
from semalign.sources.dataset import Dataset
from semalign.sources.loading import load_dataset
from semalign.sources.options import SourceOptions


def read_pictures(params: Params) -> Dataset:
    """A row for each picture or lone text. One class alone is as good as none."""
    dataset = load_dataset(params.source, **params.build(SourceOptions, "ingest").get_params())
    dataset.require_trainable()
    return replace(dataset.pictures(), classes=dataset.classes if dataset.classes[1:] else [])


def split_facts(dataset: Dataset) -> dict[str, Any]:
    """What decides a row's place in the split, beside its labels."""
    paired = [bool(dataset.features or (row.path and row.texts)) for row in dataset.entries]
    given = [row.split for row in dataset.entries]
    return {"groups": dataset.groups, "split": given, "paired": np.array(paired)}


def try_source(params: Params) -> None:
    """Raise the error with which reading or splitting the source would stop a run."""
    facts = split_facts(dataset := read_pictures(params))
    params.build(Splitter, "split").split(
        dataset.labels, facts["groups"], np.array(facts["split"]), dataset.classes, facts["paired"]
    )
