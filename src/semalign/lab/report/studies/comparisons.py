"""Each paper's method against its baselines, as curves and as a table."""

from statistics import mean

from semalign.core.progress import progress
from semalign.lab.evaluation.metrics import Results, curve_rows, result_rows
from semalign.lab.report.figures import precision_recall
from semalign.lab.report.published import PAPERS
from semalign.lab.report.rows import Row, column, grouped, task_title
from semalign.lab.report.studies.study import Study, StudyContext
from semalign.lab.report.tables import ResultTable, score_cells


def ris_comparison(context: StudyContext) -> Study:
    """RIS, Figure 7 and Table 3: the regularisers, in search by picture."""
    study = Study(
        "RIS and other regularisers (RIS, Figure 7 and Table 3)",
        "Gallery images keep all their texts. The gain is that of ris over each method.",
    )
    rows = _compare(study, context, "ris")
    if rows:
        ris = next((row["map"] for row in rows if row["method"] == "ris"), None)
        columns = {
            "Method": column(rows, "method"),
            "mAP": score_cells(column(rows, "map")),
            "Gain": [
                f"{ris / row['map'] - 1:+.0%}" if ris and row["method"] != "ris" else ""
                for row in rows
            ],
            "R-precision": score_cells(column(rows, "r_precision")),
        }
        study.table = ResultTable.from_columns("Image to image", columns)
    return study


def pfar_comparison(context: StudyContext) -> Study:
    """PFAR, Figure 5 and Table 2: the shared spaces, in both directions."""
    study = Study(
        "PFAR and other shared spaces (PFAR, Figure 5 and Table 2)",
        "Images search texts, and texts search images.",
    )
    rows = _compare(study, context, "pfar")
    if rows:
        methods = grouped(rows, "method")
        maps = [{row["task"]: row["map"] for row in found} for found in methods.values()]
        columns = {"Method": list(methods)}
        for task in grouped(rows, "task"):
            columns[task_title(task)] = score_cells([found.get(task) for found in maps])
        averages = [mean(found.values()) if len(found) > 1 else None for found in maps]
        columns["Average"] = score_cells(averages)
        study.table = ResultTable.from_columns("mAP", columns)
    return study


def _compare(study: Study, context: StudyContext, paper: str) -> list[Row]:
    """Give the study its curves and data, and return a row per task and method."""
    scored: Results = {}
    for name in progress(PAPERS[paper].methods, f"baselines of {paper}"):
        with study.trying(name):
            scored[name] = context.score(context.fit(name))
    results = {
        name: {task: found[task] for task in PAPERS[paper].tasks if task in found}
        for name, found in (scored | context.outside).items()
    }
    rows = list(result_rows(results, context.protocol.seed))
    curves = list(curve_rows(results))
    study.data = {f"{paper}_curves": curves, f"{paper}_table": rows}
    if rows:
        study.figure = precision_recall(curves)
    return rows
