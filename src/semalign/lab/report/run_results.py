"""A run's results as an answer and tables, with the notes that a reader needs to judge them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from semalign.lab.evaluation.statistics import P_FLOOR, SIGNIFICANCE
from semalign.lab.report.published import PAPERS
from semalign.lab.report.rows import Row, column, format_values, grouped, task_title
from semalign.lab.report.tables import Bold, ResultTable, score_cells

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
class RunResults:
    """What one run wrote under `metrics/`.

    Attributes:
        tuned: By method or classifier, the values that training folds chose.
        dataset: Which of the papers' datasets the source is, if any.
        provenance: What ran, as each table's caption states it.
    """

    protocol: dict[str, Any]
    results: list[Row]
    comparisons: list[Row]
    per_class: list[Row]
    tuned: dict[str, dict[str, Any]] = field(default_factory=dict)
    dataset: str | None = None
    provenance: str = ""

    def answers(self) -> dict[str, str]:
        """By task: which method leads, by how much, and how surely."""
        comparisons = grouped(self.comparisons, "task")
        return {
            task: _answer(rows, comparisons.get(task, []))
            for task, rows in grouped(self.results, "task").items()
        }

    def notes(self) -> list[str]:
        """Sentences on the split and the measures, of which some start with "Warning"."""
        notes = list(_split_notes(self.protocol))
        for task, rows in grouped(self.results, "task").items():
            if rows[0].get("left_out"):
                count = f"{rows[0]['left_out']:,.0f}"
                notes.append(
                    f"{task_title(task)}: queries left out, with nothing relevant: {count}."
                )
        return [*notes, *_measure_notes(self.protocol)]

    def result_tables(self) -> list[ResultTable]:
        """For each task, every method's measures, best first."""
        tasks = grouped(self.results, "task")
        return [_result_table(task, rows, self.provenance) for task, rows in tasks.items()]

    def comparison_tables(self) -> list[ResultTable]:
        """For each task, the paired test of every two methods."""
        tasks = grouped(self.comparisons, "task")
        return [_test_table(task, rows, self.provenance) for task, rows in tasks.items()]

    def class_tables(self) -> list[ResultTable]:
        """For each task, every method's mAP on each class's queries."""
        tasks = grouped(self.per_class, "task")
        return [_class_table(task, rows, self.provenance) for task, rows in tasks.items()]

    def tuned_tables(self) -> list[ResultTable]:
        """The table of what training folds chose, if they chose anything."""
        rows = [[name, format_values(values)] for name, values in self.tuned.items()]
        title = "Values chosen on training folds"
        return [ResultTable(title, ["Of", "Values"], rows, 2, self.provenance)] if rows else []

    def published_tables(self) -> list[ResultTable]:
        """Our figures beside those of each paper that used this dataset."""
        tables = []
        for paper in PAPERS.values():
            rows = paper.rows(self.results, self.dataset)
            if rows and self.dataset in paper.figures:
                differences = paper.differences(self.protocol, self.dataset)
                note = " ".join([self.provenance, "Against the paper:", *differences])
                tables.append(paper.table(rows, note.removesuffix(" Against the paper:")))
        return tables


def why_nothing_is_scored(protocol: dict[str, Any]) -> str:
    """The message for a run without results."""
    if protocol["evaluate_on"] == "none":
        return "nothing was scored: set evaluate_on to test or validation, and run `dvc repro`"
    if not protocol["held_out_items"]:
        return "there is nothing to score, as the source has neither labels nor captions"
    return "there is nothing to score, as no method's queries have a right answer in the gallery"


def measure_title(name: str) -> str:
    """The name that people use for a column of the results; "" for one that is no measure."""
    if name == "map":
        return "mAP"
    for pattern, title in MEASURE_TITLES.items():
        match = re.fullmatch(pattern, name)
        if match:
            return match.expand(title)
    return ""


def _answer(rows: list[Row], comparisons: list[Row]) -> str:
    best, *others = sorted(rows, key=lambda row: -row["map"])
    name = best["method"]
    if not others:
        return f"{name} is the only method, with mAP {best['map']:.3f}."
    second = others[0]["method"]
    lead = best["map"] - others[0]["map"]
    if round(lead, 3):
        answer = f"{name} leads with mAP {best['map']:.3f}, ahead of {second} by {lead:.3f}"
    else:
        answer = f"{name} and {second} are level in the lead, with mAP {best['map']:.3f}"
    tests = {row["other"]: row for row in comparisons if row["method"] == name}
    if second not in tests:
        return f"{answer}."
    test = tests[second]
    p_value = _p_value(test, "p_holm")
    if not p_value.startswith("<"):
        p_value = f"= {p_value}"
    interval = _interval(test, "difference", "+.3f")
    answer += f" (95% interval of the difference {interval}; Holm's p {p_value})."
    close = [other for other, row in tests.items() if row["p_holm"] >= SIGNIFICANCE]
    if close:
        return f"{answer} Its lead is not significant over {', '.join(close)}."
    return f"{answer} Its lead over every other method is significant."


def _split_notes(protocol: dict[str, Any]) -> Iterator[str]:
    if protocol["gallery"] == "test":
        yield "The scored items search each other."
    else:
        yield f"The scored items search the {protocol['gallery']} split."
    if protocol["pictures_on_both_sides"]:
        yield (
            f"Warning: the split has pictures on both sides ({protocol['pictures_on_both_sides']:,}"
            "). Methods learned from them and were scored on them, which flatters the scores."
        )
    if protocol["evaluate_on"] == "validation":
        yield "These figures are for choosing settings. They are not test results."
    if protocol["unseen_classes"]:
        unseen = ", ".join(protocol["unseen_classes"])
        yield f"Only classes that were held out from training are scored: {unseen}."
    if protocol["sampled_queries"]:
        yield f"The queries are a random sample of {protocol['sampled_queries']:,} of those items."
    if protocol["text_fraction"] < 1:
        yield (
            f"In image to image search, about {protocol['text_fraction']:.0%} of gallery images "
            "keep their text. Outside methods are not held to that."
        )


def _measure_notes(protocol: dict[str, Any]) -> Iterator[str]:
    if protocol["left_out"]:
        yield f"Methods {protocol['left_out']}."
    if protocol["relevance"] == "picture":
        yield "The source has no labels, so only a query's own pair is relevant."
    else:
        yield "An item is relevant when it shares a label with the query."
    if protocol["joined_captions"]:
        yield "A picture's captions are joined. To score each alone too, set evaluate.captions."
    yield (
        "mAP covers the whole ranking. Intervals and paired tests resample pictures, as queries "
        "and as gallery at once. They leave out the variation between training sets, which "
        "several splits would show."
    )


def _result_table(task: str, rows: list[Row], note: str) -> ResultTable:
    rows = sorted(rows, key=lambda row: -row["map"])
    columns = {
        "Method": column(rows, "method"),
        "mAP": score_cells(column(rows, "map")),
        "95% interval": [_interval(row, "map", ".3f") for row in rows],
    }
    names = [name for pattern in MEASURE_TITLES for name in rows[0] if re.fullmatch(pattern, name)]
    for name in names:
        values = [row.get(name) for row in rows]
        if name == "median_rank":
            columns[measure_title(name)] = [f"{round(value or 0, 1):g}" for value in values]
        else:
            columns[measure_title(name)] = score_cells(values)
    title = f"{task_title(task)}: {rows[0]['queries']:,.0f} queries"
    return ResultTable.from_columns(title, columns, note=note)


def _test_table(task: str, rows: list[Row], note: str) -> ResultTable:
    def corrected(row: Row) -> str:
        cell = _p_value(row, "p_holm")
        return Bold(cell) if row["p_holm"] < SIGNIFICANCE else cell

    columns = {
        "Method": column(rows, "method"),
        "Against": column(rows, "other"),
        "Difference in mAP": [f"{row['difference']:+.3f}" for row in rows],
        "95% interval": [_interval(row, "difference", "+.3f") for row in rows],
        "p": [_p_value(row, "p_value") for row in rows],
        "p (Holm)": list(map(corrected, rows)),
    }
    title = f"{task_title(task)}: paired randomisation tests"
    return ResultTable.from_columns(title, columns, names=2, note=note)


def _p_value(test: Row, name: str) -> str:
    """With "<" before it if the test gave the smallest p-value that it can."""
    return f"{'< ' if test['p_value'] <= P_FLOOR else ''}{test[name]:.4f}"


def _interval(row: Row, name: str, style: str) -> str:
    return f"{row[f'{name}_low']:{style}} to {row[f'{name}_high']:{style}}"


def _class_table(task: str, rows: list[Row], note: str) -> ResultTable:
    lines = [
        [name, f"{results[0]['queries']:,.0f}", *score_cells(column(results, "map"))]
        for name, results in grouped(rows, "class").items()
    ]
    header = ["Class", "Queries", *grouped(rows, "method")]
    title = f"{task_title(task)}: mean AP of each class's queries"
    return ResultTable(title, header, lines, note=note)
