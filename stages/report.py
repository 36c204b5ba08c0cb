"""Gather the methods' scores into metrics, plot data and figures."""

import logging
from typing import Any

import numpy as np

from semalign.core.files import read_tree, write_csv, write_json
from semalign.lab.datasets.splits import Splitter
from semalign.lab.evaluation import tables
from semalign.lab.evaluation.protocol import Protocol
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import left_out
from semalign.lab.pipeline.params import Params
from semalign.lab.pipeline.results import read_classes, read_results, read_truth, table_rows
from semalign.lab.report.colours import painted
from semalign.lab.report.figures import map_bars, precision_recall
from semalign.lab.report.results import why_nothing_is_scored
from semalign.lab.report.style import render

FIRST_COLUMNS = ["task", "method", "map", "r_precision", "map_low", "map_high", "queries"]
PAIR_COLUMNS = ["difference", "p_value", "p_holm", "difference_low", "difference_high"]


def main(params: Params) -> None:
    results = read_results(params.methods)
    rows = table_rows(results, params.seed)
    curves = list(painted(list(tables.curve_rows(results))))
    columns = dict.fromkeys([*FIRST_COLUMNS, *(name for row in rows for name in row)])
    protocol = describe_protocol(params)
    protocol["left_out"] = left_out(params) if set(params.fitted_methods) - set(results) else ""
    warn(protocol, scored=bool(rows))
    write_json(paths.SUMMARY, tables.summary(rows, list(params.outside or {})))
    write_json(paths.PROTOCOL, protocol)
    write_csv(paths.RESULTS, list(columns), rows)
    write_csv(paths.BARS, ["task", "method", "map", "map_low", "map_high"], rows)
    write_csv(paths.CURVES, ["task", "method", "recall", "precision", "colour", "width"], curves)
    write_csv(
        paths.PER_CLASS,
        ["task", "method", "class", "map", "queries"],
        tables.class_rows(results, read_truth().labels, read_classes()),
    )
    write_csv(
        paths.COMPARISONS,
        ["task", "method", "other", *PAIR_COLUMNS],
        tables.comparison_rows(results, params.seed),
    )
    paths.CURVES_FIGURE.write_bytes(render(precision_recall(curves)))
    paths.BARS_FIGURE.write_bytes(render(map_bars(rows)))


def describe_protocol(params: Params) -> dict[str, Any]:
    """What a reader must know to compare these figures with others."""
    items, classes = read_tree(paths.ITEMS), read_classes()
    training, queries = read_tree(paths.TRAINING), read_tree(paths.HELD_OUT)["queries"]
    splitter, limit = (
        params.build(Splitter, "split"),
        params.build(Protocol, "evaluate").max_queries,
    )
    return {
        "evaluate_on": params.evaluate_on,
        "gallery": splitter.gallery,
        "transductive": params.transductive,
        "held_out_items": len(queries),
        "sampled_queries": limit if limit < len(queries) else None,
        "training_items": len(training["rows"]),
        "split": "given" if splitter.follows(np.array(items["split"])) else "drawn",
        "relevance": "label" if classes else "picture",
        "unseen_classes": splitter.unseen(classes),
        "pictures_on_both_sides": len(np.intersect1d(items["groups"][queries], training["groups"])),
        "resampled": "pictures",
    }


def warn(protocol: dict[str, Any], scored: bool) -> None:
    if protocol["left_out"]:
        logging.warning(protocol["left_out"])
    if not scored and protocol["evaluate_on"] != "none":
        logging.warning(why_nothing_is_scored(protocol))
    if asked := protocol["sampled_queries"]:
        total = protocol["held_out_items"]
        logging.warning(f"scores are those of a sample of {asked:,} out of {total:,} queries")
