"""Precision against recall, mAP with its interval, and mAP against a parameter.

Every experiment draws the first two, so their margins are fixed: a layout engine would draw twice.
"""

import textwrap
from math import ceil, log10
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semalign.core.terminal import shortened
from semalign.lab.report.colours import PlotStyle, plot_styles
from semalign.lab.report.rows import Row, column, format_value, grouped, is_number, task_title
from semalign.lab.report.style import INK, legend_below, notice, styled

NOTHING_SCORED = "Nothing was scored."
PANELS_ACROSS = 3
PANEL_WIDTH = 3.6
CURVE_HEIGHT = 2.8
CURVE_POINTS = np.linspace(0, 1, 201)
MARKER_SPACING = 60
MARKER_STAGGER = 23
"""In curve points. Each curve's markers start at another point, so that none hides another's."""
LONGEST_NAME = 24
LOG_RATIO = 50
"""Positive values of a parameter that span this factor get a logarithmic axis."""


@styled()
def precision_recall(rows: list[Row]) -> Figure:
    """A panel of curves for each task, from rows of task, method, recall and precision."""
    tasks = grouped(rows, "task")
    if not tasks:
        return notice(NOTHING_SCORED)
    styles = plot_styles(column(rows, "method"))
    legend_columns = 3 if max(map(len, styles)) <= 10 else 2
    most_methods = max(len(grouped(points, "method")) for points in tasks.values())
    below = 0.6 + 0.19 * ceil(most_methods / legend_columns)
    figure, panels = _panels(len(tasks), CURVE_HEIGHT, left=0.55, right=0.2, below=below)
    top = min(1.0, 1.05 * max(column(rows, "precision")))
    for axes, (task, points) in zip(panels, tasks.items(), strict=True):
        _draw_curves(axes, points, styles)
        axes.set(xlim=(0, 1), ylim=(0, top))
        _label(axes, task, "Recall", CURVE_HEIGHT)
        axes.grid()
        axes.legend(
            loc="upper center",
            bbox_to_anchor=(0.46, -0.16),
            ncols=legend_columns,
            columnspacing=0.8,
            handletextpad=0.4,
        )
    panels[0].set_ylabel("Interpolated precision")
    return figure


@styled()
def map_bars(rows: list[Row]) -> Figure:
    """A panel of bars for each task, from rows of task, method, map, map_low and map_high."""
    tasks = grouped(rows, "task")
    if not tasks:
        return notice(NOTHING_SCORED)
    styles = plot_styles(column(rows, "method"))
    most_methods = max(map(len, tasks.values()))
    height = 0.25 * (most_methods + 1)
    left = 0.25 + 0.07 * min(max(map(len, styles)), LONGEST_NAME)
    figure, panels = _panels(len(tasks), height, left=left, right=0.6, below=0.5)
    highest = max(column(rows, "map_high"))
    for axes, (task, results) in zip(panels, tasks.items(), strict=True):
        _draw_bars(axes, sorted(results, key=lambda result: -result["map"]), styles)
        axes.set(xlim=(0, 1.02 * highest or 1), ylim=(most_methods - 0.4, -0.6))
        axes.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
        _label(axes, task, "mAP, with 95% interval", height)
    return figure


def draw_sweep(axes: Axes, rows: list[Row], name: str, values: list[Any]) -> None:
    """A line for each method of `rows`, through its `map` at each `value`.

    A method that the parameter moves also gets its 95% intervals, as a band.
    """
    position_of = dict(zip(values, _parameter_axis(axes, name, values), strict=True))
    styles = plot_styles(column(rows, "method"))
    for method, points in grouped(rows, "method").items():
        positions = [position_of[value] for value in column(points, "value")]
        maps = column(points, "map")
        style = styles[method]
        if len(set(maps)) > 1 and all("map_low" in point for point in points):
            ends = column(points, "map_low"), column(points, "map_high")
            axes.fill_between(positions, *ends, color=style["color"], alpha=0.12, linewidth=0)
        axes.plot(positions, maps, label=method, **style)
    axes.set_ylabel("mAP, with 95% interval" if axes.collections else "mAP")
    axes.grid(axis="y")
    if rows:
        legend_below(axes)


def _draw_curves(axes: Axes, points: list[Row], styles: dict[str, PlotStyle]) -> None:
    """Highest first, so that the legend reads in the order of the curves."""
    curves = grouped(points, "method")
    methods = sorted(curves, key=lambda method: -sum(column(curves[method], "precision")))
    for position, method in enumerate(methods):
        curve = curves[method]
        precision = np.interp(CURVE_POINTS, column(curve, "recall"), column(curve, "precision"))
        first_marker = (10 + MARKER_STAGGER * position) % MARKER_SPACING
        axes.plot(
            CURVE_POINTS,
            precision,
            label=shortened(method, LONGEST_NAME),
            markevery=(first_marker, MARKER_SPACING),
            clip_on=False,
            **styles[method],
        )


def _draw_bars(axes: Axes, ranked: list[Row], styles: dict[str, PlotStyle]) -> None:
    """The numbers stand in a column beside the axes, where no whisker can look like a minus."""
    colours = [styles[method]["color"] for method in column(ranked, "method")]
    axes.barh(range(len(ranked)), column(ranked, "map"), 0.68, color=colours, alpha=0.85)
    beside = axes.get_yaxis_transform()
    for y, result in enumerate(ranked):
        ends = result["map_low"], result["map_high"]
        axes.plot(ends, (y, y), color=INK, linewidth=1, marker="|")
        name = shortened(result["method"], LONGEST_NAME)
        axes.text(-0.02, y, name, transform=beside, ha="right", va="center")
        axes.text(1.08, y, f"{result['map']:.3f}", transform=beside, va="center")
    axes.set_yticks([])
    axes.grid(axis="x")


def _panels(
    count: int, height: float, left: float, right: float, below: float
) -> tuple[Figure, list[Axes]]:
    """Sizes are in inches: the height of each panel's axes, and the margins around them."""
    row_height = height + below + 0.35
    figure_width = PANEL_WIDTH * min(count, PANELS_ACROSS)
    figure_height = row_height * ceil(count / PANELS_ACROSS)
    figure = Figure((figure_width, figure_height))
    size = (PANEL_WIDTH - left - right) / figure_width, height / figure_height
    panels = []
    for position in range(count):
        down, across = divmod(position, PANELS_ACROSS)
        x = (across * PANEL_WIDTH + left) / figure_width
        y = 1 - ((down + 1) * row_height - below) / figure_height
        panels.append(figure.add_axes((x, y, *size)))
    return figure, panels


def _label(axes: Axes, task: str, measure: str, height: float) -> None:
    # Given positions spare matplotlib a search for free ones.
    axes.set_title(task_title(task), y=1)
    axes.set_xlabel(measure)
    axes.xaxis.set_label_coords(0.5, -0.28 / height)


def _parameter_axis(axes: Axes, name: str, values: list[Any]) -> list[float]:
    """Label the horizontal axis, and give the place of each of the sorted values on it."""
    axes.set_xlabel(name)
    labels = [format_value(value) for value in values]
    if not all(map(is_number, values)):
        length = max(48 // len(values), 4)
        axes.set_xticks(range(len(values)), [textwrap.fill(label, length) for label in labels])
        axes.margins(x=0.15)
        return list(range(len(values)))
    positive = [value for value in values if value > 0]
    if values[0] < 0 or not positive or positive[-1] < LOG_RATIO * positive[0]:
        if len(values) <= 6:
            axes.set_xticks(values, labels)
        return values
    positions = [log10(value) for value in positive]
    if values[0] == 0:
        gap = (positions[-1] - positions[0]) / 5
        positions.insert(0, positions[0] - gap)
        # A white band cuts the lines and the axis, since 0 has no place on a log scale.
        cut = positions[0] + 0.4 * gap, positions[0] + 0.6 * gap
        axes.axvspan(*cut, ymin=-0.01, color="white", zorder=3, clip_on=False)
    axes.set_xticks(positions, labels)
    axes.set_xlabel(f"{name} (log scale)")
    return positions
