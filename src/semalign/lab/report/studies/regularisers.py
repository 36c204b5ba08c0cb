"""RIS, Figures 5 and 6: the ways to weigh the operators, with all texts and with few."""

from collections.abc import Iterator
from copy import copy
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semalign.core.progress import progress
from semalign.lab.methods.method import Method
from semalign.lab.methods.tasks import Task
from semalign.lab.report.colours import PlotStyle, plot_styles
from semalign.lab.report.rows import Row, column, grouped
from semalign.lab.report.studies.study import Study, StudyContext
from semalign.lab.report.style import INK, MUTED, panels, styled

WEIGHT_NAMES = ("logistic", "gp", "svm", "smn")
STRATEGIES = ("interpolation", "classification")
TEXT_FRACTIONS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
DRAWS = 5
REFERENCES = ("text_swap", "qbse")
VARIANTS = {
    **{f"{weights} (image)": (weights, "image") for weights in WEIGHT_NAMES},
    "logistic (nearest)": ("logistic", "nearest"),
    "logistic (unregularised)": ("logistic", "unregularised"),
}
"""The values of `weights` and `missing_text` behind each line of Figure 6."""


def configurations(context: StudyContext) -> Study:
    """RIS, Figure 5: the mAP of each strategy with each function for the weights."""
    rows: list[Row] = []
    study = Study(
        "Configurations (RIS, Figure 5)",
        "Each strategy with each source of weights, where gallery images keep all their texts. "
        "The dashed line is qbse, which does not regularise.",
        {"ris_configurations": rows},
    )
    for strategy, weights in product(STRATEGIES, WEIGHT_NAMES):
        with study.trying(f"ris with {weights} weights"):
            # The strategy plays no part in fitting.
            ris = copy(_fit_ris(context, weights, "image")).set_params(strategy=strategy)
            for value in context.maps(ris).values():
                rows.append(
                    {"method": "ris", "strategy": strategy, "weights": weights, "map": value}
                )
    if rows:
        plain = context.maps(context.fit("qbse"))[Task.IMAGE_TO_IMAGE]
        study.figure = _bars(rows, plain)
        rows.append({"method": "qbse", "map": plain})
    return study


def missing_text(context: StudyContext) -> Study:
    """RIS, Figure 6: the mAP against the share of gallery images that have a text."""
    rows: list[Row] = []
    study = Study(
        "Missing text (RIS, Figure 6)",
        f"Interpolation, where a share of gallery images keep their text: the mean and range of "
        f"{DRAWS} draws. Each panel names ris's weights and, in brackets, how it treats an image "
        "without text: by its own SMN, by the text of the nearest training image, or not at all.",
        {"ris_missing_text": rows},
    )
    for name in progress([*VARIANTS, *REFERENCES], "missing text"):
        with study.trying(name):
            method = _fit_ris(context, *VARIANTS[name]) if name in VARIANTS else context.fit(name)
            rows += [{"method": name} | row for row in _score_text_fractions(context, method)]
    if rows:
        study.figure = _lines(rows)
    return study


def _fit_ris(context: StudyContext, weights: str, missing_text: str) -> Method:
    return context.fit("ris", strategy="interpolation", weights=weights, missing_text=missing_text)


def _score_text_fractions(context: StudyContext, method: Method) -> Iterator[Row]:
    for share in TEXT_FRACTIONS:
        for draw in range(DRAWS if 0 < share < 1 else 1):
            seed = (context.protocol.seed + draw) % 2**32
            for value in context.maps(method, text_fraction=share, seed=seed).values():
                yield {"text_fraction": share, "seed": seed, "map": value}


@styled()
def _bars(rows: list[Row], plain: float) -> Figure:
    figure, [axes] = panels(1, 3.8, 7)
    styles = plot_styles(["ris", "qbse"])
    for number, weights in enumerate(WEIGHT_NAMES):
        found = [row for row in rows if row["weights"] == weights]
        positions = [STRATEGIES.index(row["strategy"]) + 0.2 * (number - 1.5) for row in found]
        bars = axes.bar(
            positions, column(found, "map"), 0.18, color=styles["ris"]["color"], alpha=0.85
        )
        axes.bar_label(bars, [f"{weights}\n{row['map']:.3f}" for row in found], padding=2)
    axes.axhline(plain, color=styles["qbse"]["color"], linestyle="--", linewidth=1)
    axes.text(1.01, plain, f"qbse\n{plain:.3f}", transform=axes.get_yaxis_transform(), va="center")
    axes.set_xticks(range(len(STRATEGIES)), STRATEGIES, color=INK)
    axes.set_ylabel("mAP")
    axes.margins(y=0.15)
    return figure


@styled()
def _lines(rows: list[Row]) -> Figure:
    """A panel for each variant of RIS, since most of their curves would hide each other."""
    curves = grouped(rows, "method")
    styles = plot_styles(["ris", *REFERENCES])
    figure = Figure((9, 5.6), layout="constrained")
    grid = figure.subplots(2, 3, sharex=True, sharey=True)
    for axes, variant in zip(grid.flat, VARIANTS, strict=True):
        for method, name in {"ris": variant, **{name: name for name in REFERENCES}}.items():
            if name in curves:
                _draw_mean_and_range(axes, curves[name], method, styles[method])
        axes.set_title(variant)
        axes.grid()
    figure.supxlabel("Gallery images that keep their text (%)", color=MUTED, fontsize=9)
    figure.supylabel("mAP", color=MUTED, fontsize=9)
    grid[0, 0].legend(loc="upper left")
    return figure


def _draw_mean_and_range(axes: Axes, points: list[Row], label: str, style: PlotStyle) -> None:
    """The mean of the draws at each share as a line, and their range as a band."""
    by_share = grouped(points, "text_fraction")
    percent = [100 * share for share in by_share]
    draws = [column(found, "map") for found in by_share.values()]
    low, high = list(map(min, draws)), list(map(max, draws))
    axes.fill_between(percent, low, high, color=style["color"], alpha=0.12, linewidth=0)
    axes.plot(percent, list(map(np.mean, draws)), label=label, **style)
