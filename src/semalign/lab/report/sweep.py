"""The figure of mAP against a swept parameter."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semalign.lab.report.colours import plot_styles
from semalign.lab.report.experiments import Series, is_number
from semalign.lab.report.rows import Row, column, grouped, shown, task_title
from semalign.lab.report.style import MUTED, legend_below, styled

LOG_RATIO = 50
"""Positive values that span this factor get a logarithmic axis."""


@styled()
def sweep_figure(sweeps: list[Series]) -> Figure:
    """A row of panels for each series, and a panel for each task that the parameter affects."""
    tasks = grouped((row for series in sweeps for row in series.rows), "task")
    affected = {task for series in sweeps for task in _affected_tasks(series)}
    tasks = {task: rows for task, rows in tasks.items() if task in affected} or tasks
    figure = Figure((1.5 + 3.8 * len(tasks), 4.4 * len(sweeps)), layout="constrained")
    strips = figure.subfigures(len(sweeps), squeeze=False)[:, 0]
    for strip, series in zip(strips, sweeps, strict=True):
        strip.suptitle(textwrap.fill(series.title, 50 * len(tasks)), color=MUTED)
        own = grouped(series.rows, "task")
        for axes, task in zip(strip.subplots(1, len(tasks), squeeze=False)[0], tasks, strict=True):
            draw_sweep(axes, own.get(task, []), series.parameter, series.values)
            axes.set_title(task_title(task))
    return figure


def draw_sweep(axes: Axes, rows: list[Row], name: str, values: list[Any]) -> None:
    """A line for each method of `rows`, through its `map` at each `value`.

    A method that the parameter moves also gets its 95% intervals, as a band.
    """
    position_of = dict(zip(values, _lay_out(axes, name, values), strict=True))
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


def _affected_tasks(series: Series) -> Iterator[str]:
    for task, rows in grouped(series.rows, "task").items():
        if len({(row["method"], row["map"]) for row in rows}) > len(grouped(rows, "method")):
            yield task


def _lay_out(axes: Axes, name: str, values: list[Any]) -> list[float]:
    """Label the horizontal axis, and give the place of each of the sorted values on it."""
    axes.set_xlabel(name)
    labels = [shown(value) for value in values]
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
    positions = [math.log10(value) for value in positive]
    if values[0] == 0:
        gap = (positions[-1] - positions[0]) / 5
        positions.insert(0, positions[0] - gap)
        # A white band cuts the lines and the axis, since 0 has no place on a log scale.
        cut = positions[0] + 0.4 * gap, positions[0] + 0.6 * gap
        axes.axvspan(*cut, ymin=-0.01, color="white", zorder=3, clip_on=False)
    axes.set_xticks(positions, labels)
    axes.set_xlabel(f"{name} (log scale)")
    return positions
