"""The pipeline's two figures: precision against recall, and mAP with its interval.

Every experiment draws them, so their margins are fixed: a layout engine would draw each twice.
"""

from math import ceil

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semalign.lab.report.colours import line_looks, look_of
from semalign.lab.report.rows import Row, column, grouped, task_title
from semalign.lab.report.style import INK, notice, styled

NOTHING_SCORED = "Nothing was scored."
ACROSS, PANEL_WIDTH = 3, 3.6


@styled()
def precision_recall(rows: list[Row]) -> Figure:
    """From rows of task, method, recall and precision."""
    if not (tasks := grouped(rows, "task")):
        return notice(NOTHING_SCORED)
    legend_rows = ceil(max(len(grouped(points, "method")) for points in tasks.values()) / 3)
    figure, panels = _panels(len(tasks), 2.8, left=0.55, below=0.6 + 0.19 * legend_rows)
    top = min(1.0, 1.05 * max(column(rows, "precision")))
    for axes, (task, points) in zip(panels, tasks.items(), strict=True):
        looks = line_looks(points, "precision")
        for method, curve in grouped(points, "method").items():
            line = column(curve, "recall"), column(curve, "precision")
            axes.plot(*line, label=method, clip_on=False, **looks[method])
        axes.set(xlim=(0, 1), ylim=(0, top))
        _name(axes, task, "Recall", 2.8)
        axes.grid()
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=3, columnspacing=0.8)
    panels[0].set_ylabel("Interpolated precision")
    return figure


@styled()
def map_bars(rows: list[Row]) -> Figure:
    """From rows of task, method, map and, where there is an interval, map_low and map_high."""
    if not (tasks := grouped(rows, "task")):
        return notice(NOTHING_SCORED)
    most, longest = max(map(len, tasks.values())), max(map(len, column(rows, "method")))
    height = 0.25 * (most + 1)
    figure, panels = _panels(len(tasks), height, left=min(0.2 + 0.08 * longest, 2.2), below=0.5)
    right = 1.22 * max(row.get("map_high") or row["map"] for row in rows) or 1
    for axes, (task, results) in zip(panels, tasks.items(), strict=True):
        _bars(axes, sorted(results, key=lambda result: -result["map"]))
        axes.set(xlim=(0, right), ylim=(most - 0.4, -0.6))
        axes.locator_params("x", nbins=4 if right < 1.2 else 6, steps=[1, 2, 5, 10], prune="upper")
        _name(axes, task, "mAP, with 95% interval" if "map_low" in results[0] else "mAP", height)
    return figure


def _bars(axes: Axes, ranked: list[Row]) -> None:
    methods, maps = column(ranked, "method"), column(ranked, "map")
    colours = [look_of(method)["color"] for method in methods]
    axes.barh(range(len(ranked)), maps, 0.68, color=colours, alpha=0.85)
    beside = axes.get_yaxis_transform()
    for place, (result, value) in enumerate(zip(ranked, maps, strict=True)):
        if high := result.get("map_high"):
            axes.plot((result["map_low"], high), (place, place), color=INK, linewidth=1, marker="|")
        axes.text(high or value, place, f"  {value:.3f}", va="center")
        axes.text(-0.02, place, result["method"], transform=beside, ha="right", va="center")
    axes.set_yticks([])
    axes.grid(axis="x")


def _panels(count: int, height: float, left: float, below: float) -> tuple[Figure, list[Axes]]:
    """Sizes are in inches: of each panel's axes, and of the room to their left and below."""
    tall = height + below + 0.35
    wide, high = PANEL_WIDTH * min(count, ACROSS), tall * ceil(count / ACROSS)
    figure, size = Figure((wide, high)), ((PANEL_WIDTH - left - 0.2) / wide, height / high)
    corners = (
        ((across * PANEL_WIDTH + left) / wide, 1 - ((down + 1) * tall - below) / high)
        for down, across in (divmod(place, ACROSS) for place in range(count))
    )
    return figure, [figure.add_axes((*corner, *size)) for corner in corners]


def _name(axes: Axes, task: str, measure: str, height: float) -> None:
    # Given places spare matplotlib a search for free ones.
    axes.set_title(task_title(task), y=1)
    axes.set_xlabel(measure)
    axes.xaxis.set_label_coords(0.5, -0.28 / height)
