"""RIS, Figure 4: image SMNs before and after regularisation."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semalign.core.arrays import Array, sample_rows, shares
from semalign.core.terminal import shortened
from semalign.lab.methods.families import Regulariser
from semalign.lab.methods.tasks import Task
from semalign.lab.report.rows import Row, column, grouped
from semalign.lab.report.studies.study import Study, StudyContext
from semalign.lab.report.style import MUTED, panels, styled

CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
MAX_POINTS = 450
CLASS_COLOURS = ("#0072b2", "#e69f00", "#222222")


def simplex(context: StudyContext) -> Study:
    """The SMNs of three classes' gallery images on a triangle, before and after RIS."""
    study = Study(
        "The simplex before and after (RIS, Figure 4)",
        "Gallery images of the three commonest classes, placed by their probabilities of those "
        "classes, scaled to sum to one. An image that carries two of them is not shown.",
        {"ris_simplex": []},
    )
    gallery = context.protocol.rows(context.held_out, Task.IMAGE_TO_IMAGE)[1]
    labels = context.truth.labels[gallery]
    chosen = np.argsort(-labels.sum(axis=0), kind="stable")[:3]
    rows = gallery[labels[:, chosen].sum(axis=1) == 1]
    rows = rows[sample_rows(len(rows), MAX_POINTS, context.protocol.seed)]
    with study.trying("ris"):
        ris = cast(Regulariser, context.fit("ris"))
        items = context.items[rows]
        for stage, smn in {"before": items.image.smn, "after": ris.regularise(items)}.items():
            study.data["ris_simplex"] += _points(context, stage, rows, chosen, smn)
    points = study.data["ris_simplex"]
    if points:
        study.figure = _figure(points, [context.classes[label] for label in chosen])
    return study


def _points(context: StudyContext, stage: str, rows: Array, chosen: Array, smn: Array) -> list[Row]:
    names = [context.classes[label] for label in chosen]
    return [
        {
            "stage": stage,
            "id": context.held_out.ids[row],
            "class": names[context.truth.labels[row, chosen].argmax()],
            **{f"p({name})": share for name, share in zip(names, point, strict=True)},
        }
        for row, point in zip(rows, shares(smn[:, chosen].astype(float)).round(6), strict=True)
    ]


@styled()
def _figure(points: list[Row], classes: list[str]) -> Figure:
    figure, row = panels(2, 4.3, 4.8)
    columns = [f"p({name})" for name in classes]
    for axes, (stage, staged) in zip(row, grouped(points, "stage").items(), strict=True):
        _outline(axes, classes)
        positions = (
            np.column_stack([column(staged, name) for name in columns]) @ CORNERS[: len(classes)]
        )
        if len(classes) == 2:  # The simplex is a line, so spread its points upward.
            positions[:, 1] = np.linspace(0.03, 0.8, len(positions))
        for name, colour, marker in zip(classes, CLASS_COLOURS, "os^", strict=False):
            x, y = positions[[point["class"] == name for point in staged]].T
            axes.scatter(x, y, s=16, alpha=0.7, linewidths=0, color=colour, marker=marker)
        axes.set_title(f"{stage.capitalize()} regularisation", pad=18)
    names = [shortened(name, 30) for name in classes]
    figure.legend(row[0].collections, names, loc="outside lower center", ncols=3, markerscale=1.8)
    return figure


def _outline(axes: Axes, classes: list[str]) -> None:
    corners = CORNERS[: len(classes)]
    axes.fill(*corners.T, fill=False, edgecolor=MUTED, linewidth=0.8)
    for name, (x, y), side in zip(classes, corners, ("left", "right", "center"), strict=False):
        axes.text(x, y + (0.03 if y else -0.07), shortened(name, 24), ha=side)
    axes.set(aspect="equal", xlim=(-0.03, 1.03), ylim=(-0.1, 0.9))
    axes.set_axis_off()
