"""A run's results as tables, with the notes that a reader needs to compare them with others."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from semalign.lab.evaluation.statistics import P_FLOOR
from semalign.lab.report.rows import Row, column, grouped, task_title
from semalign.lab.report.tables import Bold, Table, from_columns, scores

MEASURE_TITLES = {
    r"recall_at_(\d+)": r"R@\1",
    r"r_precision": "R-precision",
    r"precision_at_(\d+)": r"P@\1",
    r"map_at_(\d+)_over_(\w+)": r"mAP@\1 (over \2)",
    r"ndcg_at_(\d+)": r"NDCG@\1",
    r"mrr": "MRR",
    r"median_rank": "Median rank",
    r"own_pair_at_(\d+)": r"Own pair@\1",
}


@dataclass(frozen=True)
class Findings:
    """The rows of the pipeline's tables, and its description of the protocol."""

    protocol: dict[str, Any]
    results: list[Row]
    comparisons: list[Row]
    per_class: list[Row]

    def notes(self) -> list[str]:
        return [*_split_notes(self.protocol), *self._task_notes(), *_measure_notes(self.protocol)]

    def result_tables(self) -> list[Table]:
        return [_results(task, rows) for task, rows in grouped(self.results, "task").items()]

    def comparison_tables(self) -> list[Table]:
        return [_tests(task, rows) for task, rows in grouped(self.comparisons, "task").items()]

    def class_tables(self) -> list[Table]:
        return [_classes(task, rows) for task, rows in grouped(self.per_class, "task").items()]

    def _task_notes(self) -> Iterator[str]:
        for task, (first, *_) in grouped(self.results, "task").items():
            if count := first.get("left_out"):
                yield f"{task_title(task)}: queries left out, with nothing relevant: {count:,.0f}."


def why_nothing_is_scored(protocol: dict[str, Any]) -> str:
    if protocol["evaluate_on"] == "none":
        return "nothing was scored: set evaluate_on to test or validation, and run `dvc repro`"
    if not protocol["held_out_items"]:
        return "there is nothing to score, as the source has neither labels nor captions"
    return "there is nothing to score, as no method's queries have a right answer in the gallery"


def measure_title(name: str) -> str:
    """The name that people use for a column of the results; "" for one that is no measure."""
    if name == "map":
        return "mAP"
    matches = ((re.fullmatch(pattern, name), title) for pattern, title in MEASURE_TITLES.items())
    return next((match.expand(title) for match, title in matches if match), "")


def _split_notes(protocol: dict[str, Any]) -> Iterator[str]:
    part, gallery, count = protocol["evaluate_on"], protocol["gallery"], protocol["held_out_items"]
    searched = "each other" if gallery == "test" else f"the {gallery} split"
    origin = {"given": "the source's own", "drawn": "a random"}.get(
        protocol.get("split", ""), "the"
    )
    yield f"Scored on {origin} {part} split, whose {count:,} items search {searched}."
    if shared := protocol.get("pictures_on_both_sides"):
        yield (
            f"Warning: the split has pictures on both sides ({shared:,}). Methods learned from "
            "them and were scored on them, which flatters the scores."
        )
    if part == "validation":
        yield "These figures are for choosing settings. They are not test results."
    if unseen := protocol.get("unseen_classes"):
        yield f"Only classes that were held out from training are scored: {', '.join(unseen)}."
    if protocol["transductive"]:
        yield "Transductive: the text encoder also learned from the texts of held-out items."
    if sampled := protocol["sampled_queries"]:
        yield f"The queries are a random sample of {sampled:,} of those items."
    if (share := protocol.get("text_fraction", 1)) < 1:
        yield (
            f"In image to image search, about {share:.0%} of gallery images keep their text. "
            "Outside methods are not held to that."
        )


def _measure_notes(protocol: dict[str, Any]) -> Iterator[str]:
    if left_out := protocol.get("left_out"):
        yield f"Methods {left_out}."
    if protocol.get("relevance") == "picture":
        yield "The source has no labels, so only a query's own pair is relevant."
    else:
        yield "An item is relevant when it shares a label with the query."
    if protocol.get("joined_captions"):
        yield "A picture's captions are joined. To score each alone too, set evaluate.captions."
    resampled = (
        "pictures, as queries and as gallery at once"
        if "resampled" in protocol
        else "only queries, which makes them too sure: run `semalign upgrade`"
    )
    yield (
        f"mAP covers the whole ranking. Intervals and paired tests resample {resampled}. They "
        "leave out the variation between training sets, which several splits would show."
    )


def _results(task: str, rows: list[Row]) -> Table:
    rows = sorted(rows, key=lambda row: -row["map"])
    columns = {"Method": column(rows, "method"), "mAP": scores(column(rows, "map"))}
    columns |= _intervals(rows, "map", ".3f")
    for pattern in MEASURE_TITLES:
        for name in rows[0]:
            if re.fullmatch(pattern, name):
                values = [row.get(name) for row in rows]
                cells = (
                    [f"{round(v or 0, 1):g}" for v in values]
                    if name == "median_rank"
                    else scores(values)
                )
                columns[measure_title(name)] = cells
    return from_columns(f"{task_title(task)}: {rows[0]['queries']:,.0f} queries", columns)


def _tests(task: str, rows: list[Row]) -> Table:
    def p_value(row: Row, name: str) -> str:
        return f"{'< ' if row['p_value'] <= P_FLOOR else ''}{row[name]:.4f}"

    columns = {
        "Method": column(rows, "method"),
        "Against": column(rows, "other"),
        "Difference in mAP": [f"{row['difference']:+.3f}" for row in rows],
        **_intervals(rows, "difference", "+.3f"),
        "p": [p_value(row, "p_value") for row in rows],
        "p (Holm)": [(Bold if r["p_holm"] < 0.05 else str)(p_value(r, "p_holm")) for r in rows],
    }
    return from_columns(f"{task_title(task)}: paired randomisation tests", columns, names=2)


def _intervals(rows: list[Row], name: str, style: str) -> dict[str, list[str]]:
    if not all(f"{name}_low" in row for row in rows):
        return {}
    ends = ((row[f"{name}_low"], row[f"{name}_high"]) for row in rows)
    return {"95% interval": [f"{low:{style}} to {high:{style}}" for low, high in ends]}


def _classes(task: str, rows: list[Row]) -> Table:
    lines = [
        [name, f"{results[0]['queries']:,.0f}", *scores(column(results, "map"))]
        for name, results in grouped(rows, "class").items()
    ]
    header = ["Class", "Queries", *grouped(rows, "method")]
    return Table(f"{task_title(task)}: mean AP of each class's queries", header, lines)
