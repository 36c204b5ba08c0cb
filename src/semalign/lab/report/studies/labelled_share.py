"""What the parallel field is worth when few training items have labels."""

from itertools import product
from typing import cast

from matplotlib.figure import Figure

from semalign.core.progress import progress
from semalign.lab.methods.families import SharedSpace
from semalign.lab.report.figures import draw_sweep
from semalign.lab.report.rows import Row, grouped, task_title
from semalign.lab.report.studies.study import Study, StudyContext
from semalign.lab.report.style import panels, styled

ALIGNMENTS = ("pfar", "ma")
LABELLED_SHARES = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def labelled_share(context: StudyContext) -> Study:
    """The mAP of PFAR and of plain manifold alignment against the share of labelled items."""
    rows: list[Row] = []
    study = Study(
        "Few labels: pfar and ma",
        "A share of the labelled training items keep their labels, at least one of each class; "
        "the rest only shape the manifolds. Both methods see the same single draw.",
        {"pfar_labelled_share": rows},
    )
    for name, share in progress(list(product(ALIGNMENTS, LABELLED_SHARES)), "labelled share"):
        with study.trying(f"{name} at {share:g}"):
            # Folds of a few labels could not choose a distance, so that of all labels is kept.
            distance = cast(SharedSpace, context.fit(name)).setting("distance")
            method = context.fit(name, labelled_share=share, distance=distance)
            for task, value in context.maps(method).items():
                rows.append({"task": task, "method": name, "labelled_share": share, "map": value})
    if rows:
        study.figure = _figure(rows)
    return study


@styled()
def _figure(rows: list[Row]) -> Figure:
    tasks = grouped((row | {"value": row["labelled_share"]} for row in rows), "task")
    figure, row = panels(len(tasks), 3.8, sharey=True)
    for axes, (task, points) in zip(row, tasks.items(), strict=True):
        draw_sweep(axes, points, "Labelled share", list(LABELLED_SHARES))
        axes.set_title(task_title(task))
    return figure
