"""One colour and one marker for each method, whichever others stand beside it."""

import colorsys
import zlib
from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import Any

from semalign.core.registry import DESCRIBED
from semalign.lab.report.rows import Row, column, grouped

COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#8c510a"),
    *("#999933", "#882255", "#e6194b", "#2f3fd0", "#b060e0", "#00b8c4", "#c9a66b", "#7cc230"),
    *("#222222", "#f032b6", "#14524a", "#e0c800", "#ff8f80", "#7a8fd6", "#a31515", "#4d6b12"),
)
MARKERS = "osD^vPX<>phd"
GREY = "#9aa5b1"
WIDTH = 1.5
ALIKE = 0.004
"""Curves that are never further apart than this cannot be told apart by eye."""


def in_turn(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each name, so that lines differ in grey print too."""
    styles = ({"color": c, "marker": m} for c, m in zip(COLOURS, cycle(MARKERS)))
    return dict(zip(names, styles, strict=False))


def look_of(method: str) -> dict[str, Any]:
    if method == "random":
        return {"color": GREY, "linestyle": "--"}
    if look := in_turn(name for name in DESCRIBED if name != "random").get(method):
        return look
    shade = colorsys.hls_to_rgb(zlib.crc32(method.encode()) / 2**32, 0.35, 0.9)
    return {"color": "#" + bytes(round(255 * part) for part in shade).hex(), "marker": "*"}


def line_looks(rows: list[Row], measure: str) -> dict[str, dict[str, Any]]:
    """By method. A curve that others would hide is wider, and lies beneath them."""
    curves = {name: column(points, measure) for name, points in grouped(rows, "method").items()}
    widths: dict[str, float] = {}
    for name, curve in reversed(curves.items()):
        hiding = [
            width
            for other, width in widths.items()
            if all(abs(a - b) < ALIKE for a, b in zip(curve, curves[other], strict=False))
        ]
        widths[name] = max(hiding) + 2.5 if hiding else WIDTH
    return {
        name: look_of(name) | {"linewidth": width, "ms": width + 2.5, "zorder": 2 + 1 / width}
        for name, width in widths.items()
    }


def painted(curves: list[Row]) -> Iterator[Row]:
    """The points of precision against recall, widest line first, with its `colour` and `width`."""
    for points in grouped(curves, "task").values():
        looks = line_looks(points, "precision")
        for point in sorted(points, key=lambda point: looks[point["method"]]["zorder"]):
            look = looks[point["method"]]
            yield point | {"colour": look["color"], "width": look["linewidth"]}
