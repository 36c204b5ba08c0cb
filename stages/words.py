"""Search the held-out pictures by the words of their hidden captions, as `semalign search` does."""

from typing import Any

import numpy as np

from semalign.core.arrays import sample_rows
from semalign.core.files import write_json
from semalign.core.ranking import Hits
from semalign.index.manifest import Manifest
from semalign.index.model import Model
from semalign.lab.evaluation.protocol import Protocol
from semalign.lab.evaluation.statistics import interval, resampled_means
from semalign.lab.methods.tasks import Task
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import read_catalogue, read_features, read_training_rows
from semalign.lab.pipeline.matrices import read_matrices
from semalign.lab.pipeline.params import Params
from semalign.search.scoring import MAX_PICTURES, hold_out


def main(params: Params) -> None:
    image = read_features("image")
    items = read_catalogue()
    held_out = read_matrices(paths.HELD_OUT)["query_rows"]
    held_out = held_out[np.array([bool(items[row].captions) for row in held_out], bool)]
    training, held_out = (
        rows[sample_rows(len(rows), MAX_PICTURES, params.seed)]
        for rows in (r[image.present[r]] for r in (read_training_rows(), held_out))
    )
    rows = np.concatenate([training, held_out])
    model = Model(paths.MODEL, Manifest.of(paths.MODEL, [], [], {}))
    gallery = np.arange(len(training), len(rows))
    outcome = hold_out([items[row] for row in rows], image[rows], model, gallery)
    hits = {method: outcome.hits(method) for method in outcome.scores} if outcome else {}
    write_json(paths.WORDS, [result_row(*found, params) for found in hits.items()])


def result_row(method: str, hits: Hits, params: Params) -> dict[str, Any]:
    """The interval resamples the queries."""
    depths = params.build(Protocol, "evaluate").precision_at
    measures = {
        "map": hits.average_precision(),
        "r_precision": hits.precision(hits.totals),
        **{f"precision_at_{k}": hits.precision(k) for k in depths},
    }
    low, high = interval(resampled_means(measures["map"], params.seed))
    return {
        "task": Task.WORD_TO_IMAGE,
        "method": method,
        **{name: round(float(values.mean()), 6) for name, values in measures.items()},
        "map_low": float(low),
        "map_high": float(high),
        "queries": len(hits.totals),
        "left_out": 0,
    }
