"""The stage `report`."""

import logging
from typing import Any

import numpy as np

from semalign.core.features import MODALITIES
from semalign.core.files import write_csv, write_json
from semalign.lab.datasets.splits import Splitter
from semalign.lab.evaluation import metrics
from semalign.lab.evaluation.protocol import Protocol
from semalign.lab.pipeline import paths, results
from semalign.lab.pipeline.matrices import read_matrices
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.template import running_version
from semalign.lab.report.colours import with_styles
from semalign.lab.report.figures import map_bars, precision_recall
from semalign.lab.report.run_results import why_nothing_is_scored
from semalign.lab.report.style import render

FIRST_COLUMNS = ["task", "method", "map", "r_precision", "map_low", "map_high", "queries"]
BAR_COLUMNS = ["task", "method", "map", "map_low", "map_high"]
CURVE_COLUMNS = ["task", "method", "recall", "precision", "colour", "dash"]
CLASS_COLUMNS = ["task", "method", "class", "map", "queries"]
PAIR_COLUMNS = [
    *("task", "method", "other"),
    *("difference", "p_value", "p_holm", "difference_low", "difference_high"),
]


def main(params: Params) -> None:
    """Gather the methods' scores into metrics, plot data and figures."""
    results.remove_dropped(paths.SCORES, params.methods)
    results.remove_dropped(paths.EMBEDDINGS, params.methods)
    scores = results.read_results(params.methods)
    rows = results.table_rows(scores, params.seed)
    record = describe_split(params) | describe_methods(params)
    warn(record, is_scored=bool(rows))

    columns = dict.fromkeys([*FIRST_COLUMNS, *(name for row in rows for name in row)])
    per_class = metrics.class_rows(scores, results.read_truth().labels, results.read_classes())
    write_json(paths.SUMMARY, metrics.summary(rows))
    write_json(paths.PROTOCOL, record)
    write_json(paths.TUNED, results.read_tuned(params.methods))
    write_csv(paths.RESULTS, list(columns), rows)
    write_csv(paths.PER_CLASS, CLASS_COLUMNS, per_class)
    write_csv(paths.COMPARISONS, PAIR_COLUMNS, metrics.comparison_rows(scores, params.seed))

    curves = list(with_styles(list(metrics.curve_rows(scores))))
    write_csv(paths.BARS, BAR_COLUMNS, rows)
    write_csv(paths.CURVES, CURVE_COLUMNS, curves)
    paths.BARS_FIGURE.write_bytes(render(map_bars(rows)))
    paths.CURVES_FIGURE.write_bytes(render(precision_recall(curves)))


def describe_split(params: Params) -> dict[str, Any]:
    """The data and the split, which a reader must know to compare these figures with others."""
    items = read_matrices(paths.ITEMS, "group", "given_split")
    classes = results.read_classes()
    training = read_matrices(paths.TRAINING, "group")["group"]
    queries = items["group"][read_matrices(paths.HELD_OUT)["query_rows"]]
    splitter = params.build(Splitter, "split")
    max_queries = params.build(Protocol, "evaluate").max_queries
    return {
        "dataset": params.source.resolve().name,
        "seed": params.seed,
        "evaluate_on": params.evaluate_on,
        "gallery": splitter.gallery,
        "held_out_items": len(queries),
        "sampled_queries": max_queries if max_queries < len(queries) else None,
        "training_items": len(training),
        "split": "given" if splitter.follows(items["given_split"]) else "drawn",
        "relevance": "label" if classes else "picture",
        "unseen_classes": splitter.unseen(classes),
        "pictures_on_both_sides": len(np.intersect1d(queries, training)),
        "resampled": "pictures",
    }


def describe_methods(params: Params) -> dict[str, Any]:
    """What really ran, as the stages' files tell. A source's own features overrule params.yaml."""
    features: dict[str, Any] = {}
    classifier = None
    for modality in MODALITIES:
        about = read_matrices(paths.features(modality), "encoder", "columns", "model")
        features[modality] = {"model": None} | about if about["encoder"] else None
        classifier = read_matrices(paths.smn(modality), "classifier").get("classifier", classifier)
    learned_from_texts = features["text"] and features["text"]["encoder"] in ("lda", "tfidf")
    return {
        "features": features,
        "transductive": bool(params.transductive and learned_from_texts),
        "classifier": classifier,
        "similarity": params.similarity,
        "left_out": results.left_out(params.methods),
        "version": running_version(),
    }


def warn(record: dict[str, Any], is_scored: bool) -> None:
    """Say what was left out, or scored only in part."""
    if record["left_out"]:
        logging.warning(record["left_out"])
    if not is_scored and record["evaluate_on"] != "none":
        logging.warning(why_nothing_is_scored(record))
    if record["sampled_queries"]:
        logging.warning(
            f"scores are those of a sample of {record['sampled_queries']:,} "
            f"out of {record['held_out_items']:,} queries"
        )
