"""Each paper's method against its baselines, as curves and as a table."""

from statistics import mean

from semalign.core.progress import progress
from semalign.lab.evaluation.tables import Results, curve_rows, result_rows
from semalign.lab.methods.tasks import Task
from semalign.lab.report.figures import precision_recall
from semalign.lab.report.rows import Row, column, grouped, task_title
from semalign.lab.report.studies.bench import Bench, Study
from semalign.lab.report.tables import from_columns, scores

RIS_METHODS = ("ris", "tti", "mmdt", "gfk", "dt_symm", "dt_asymm", "qbse", "random")
PFAR_METHODS = ("pfar", "ma", "mcu", "scm", "cca", "random")


def ris_comparison(bench: Bench) -> Study:
    study = Study(
        "RIS and other regularisers (RIS, Figure 7 and Table 3)",
        "Gallery images keep all their texts. The gain is that of ris over each method.",
    )
    rows = _compare(study, bench, "ris", RIS_METHODS, (Task.IMAGE_TO_IMAGE,))
    if rows:
        ris = next((row["map"] for row in rows if row["method"] == "ris"), None)
        columns = {
            "Method": column(rows, "method"),
            "mAP": scores(column(rows, "map")),
            "Gain": [
                f"{ris / row['map'] - 1:+.0%}" if ris and row["method"] != "ris" else ""
                for row in rows
            ],
            "R-precision": scores(column(rows, "r_precision")),
        }
        study.table = from_columns("Image to image", columns)
    return study


def pfar_comparison(bench: Bench) -> Study:
    study = Study(
        "PFAR and other shared spaces (PFAR, Figure 5 and Table 2)",
        "Images search texts, and texts search images.",
    )
    rows = _compare(study, bench, "pfar", PFAR_METHODS, (Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE))
    if rows:
        tasks, methods = grouped(rows, "task"), grouped(rows, "method")
        maps = [{row["task"]: row["map"] for row in found} for found in methods.values()]
        columns = {
            "Method": list(methods),
            **{task_title(task): scores([found.get(task) for found in maps]) for task in tasks},
            "Average": scores([mean(found.values()) if len(found) > 1 else None for found in maps]),
        }
        study.table = from_columns("mAP", columns)
    return study


def _compare(
    study: Study, bench: Bench, paper: str, methods: tuple[str, ...], tasks: tuple[Task, ...]
) -> list[Row]:
    """Give the study its curves and data, and return a row per task and method."""
    scored: Results = {}
    for name in progress(methods, f"baselines of {paper}"):
        with study.trying(name):
            scored[name] = bench.score(bench.fit(name))
    results = {
        name: {task: found[task] for task in tasks if task in found}
        for name, found in (scored | bench.outside).items()
    }
    rows, curves = list(result_rows(results, bench.protocol.seed)), list(curve_rows(results))
    study.data = {f"{paper}_curves": curves, f"{paper}_table": rows}
    if rows:
        study.figure = precision_recall(curves)
    return rows
