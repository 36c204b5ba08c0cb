"""The stage `words`: search by words, as `semalign search` does it, on held-out pictures."""

from typing import Any

import numpy as np

from semalign.core.arrays import Array, sample_rows
from semalign.core.features import Features
from semalign.core.files import write_json
from semalign.core.ranking import Hits
from semalign.index.encoders import Encoders
from semalign.lab.evaluation.protocol import Protocol
from semalign.lab.evaluation.statistics import interval, resampled_means
from semalign.lab.methods.tasks import Task
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import read_catalogue, read_features, read_training_rows
from semalign.lab.pipeline.matrices import read_matrices
from semalign.lab.pipeline.params import Params
from semalign.search.scoring import MAX_PICTURES, hold_out


def main(params: Params) -> None:
    """Learn from the training pictures' captions, and score the search of the others."""
    image = read_features("image")
    items = read_catalogue()
    captioned = [row for row in read_matrices(paths.HELD_OUT)["query_rows"] if items[row].captions]
    training = _some_pictures(read_training_rows(), image, params.seed)
    held_out = _some_pictures(np.array(captioned, int), image, params.seed)
    rows = np.concatenate([training, held_out])
    gallery = np.arange(len(training), len(rows))
    encoders = Encoders.open(paths.MODEL)
    outcome = hold_out([items[row] for row in rows], image[rows], encoders, gallery)
    hits = {method: outcome.hits(method) for method in outcome.scores} if outcome else {}
    write_json(paths.WORDS, [result_row(*found, params) for found in hits.items()])


def result_row(method: str, hits: Hits, params: Params) -> dict[str, Any]:
    """A row of metrics/results.csv. Its interval resamples the queries."""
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


def _some_pictures(rows: Array, image: Features, seed: int) -> Array:
    rows = rows[image.present[rows]]
    return rows[sample_rows(len(rows), MAX_PICTURES, seed)]
