"""How each method is drawn: its colour, marker and dashes."""

from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import Any

from semalign.lab.report.rows import Row, column

PlotStyle = dict[str, Any]
"""Keyword arguments of matplotlib's `plot`."""

SOLID = (1, 0)
DASHED = (4, 1.5)
DOTTED = (1, 1.5)
DASH_DOT = (5, 1.5, 1, 1.5)

BUILT_IN = {
    "ris": ("#0072b2", "o", SOLID),
    "pfar": ("#d55e00", "s", SOLID),
    "posterior": ("#009e73", "D", SOLID),
    "match": ("#004b2d", "o", SOLID),
    "random": ("#9aa5b1", "", DASHED),
    "zero_shot": ("#222222", "x", DOTTED),
    "qbse": ("#cc79a7", "^", DASHED),
    "text_swap": ("#e69f00", "v", DASH_DOT),
    "tti": ("#780f1e", "s", DASHED),
    "mmdt": ("#87c300", "<", DASH_DOT),
    "gfk": ("#006978", ">", DOTTED),
    "dt_symm": ("#5a5a00", "p", DASH_DOT),
    "dt_asymm": ("#b4b4ff", "+", DOTTED),
    "cca": ("#5d3a9b", "^", DASHED),
    "sm": ("#00c3f0", "v", DOTTED),
    "scm": ("#874b0f", "<", DASH_DOT),
    "ma": ("#0078ff", "o", DASHED),
    "mcu": ("#e1a578", ">", DASH_DOT),
    "dcca": ("#ff7878", "p", DOTTED),
    "acmr": ("#b4c369", "+", DASHED),
    "dscmr": ("#0f7800", "h", DASH_DOT),
    "clip4cmr": ("#87005a", "d", DOTTED),
    "mlp": ("#d200a5", "1", DASHED),
}
"""The colours are Okabe and Ito's, extended by those furthest from them in CIELAB. Markers and
dashes tell the methods of a task apart in grey print."""
SPARE_COLOURS = ("#ff0069", "#00d25a", "#e187ff", "#c3001e", "#4b3c69", "#d9c400", "#8a7f76")
SPARE_MARKERS = "*PXH8"


def plot_styles(names: Iterable[str]) -> dict[str, PlotStyle]:
    """A style for each name. A built-in method has the same one in every figure.

    Other names, such as a researcher's own methods, take the spare colours in sorted order.
    """
    names = list(dict.fromkeys(names))
    others = sorted(name for name in names if name not in BUILT_IN)
    spare = zip(cycle(SPARE_COLOURS), cycle(SPARE_MARKERS), cycle([SOLID]))
    styles = BUILT_IN | dict(zip(others, spare, strict=False))
    return {
        name: dict(zip(("color", "marker", "dashes"), styles[name], strict=True)) for name in names
    }


def with_styles(curves: list[Row]) -> Iterator[Row]:
    """The rows with their method's `colour` and `dash`, for the template of `dvc plots`."""
    styles = plot_styles(column(curves, "method"))
    for point in curves:
        style = styles[point["method"]]
        dash = " ".join(f"{2 * length:g}" for length in style["dashes"])
        yield point | {"colour": style["color"], "dash": dash}
