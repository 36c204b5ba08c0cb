"""What every figure shares. Nothing here uses pyplot, so no window or backend is needed."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from semalign.core.outputs import guarded

INK = "#1f2933"
MUTED = "#616e7c"
FAINT = "#e4e7eb"

FIGURE_FORMATS: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
"""Each format, with the metadata to drop so that the same figure gives the same bytes."""

MATPLOTLIB_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # A class may be called "$5 to $10".
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": "#9aa5b1",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "lines.linewidth": 1.1,
    "lines.markersize": 4.5,
    "lines.markerfacecolor": "none",  # Open markers show those beneath them.
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",  # The viewer's fonts cover more scripts than matplotlib's.
    "svg.hashsalt": "semalign",
}


@contextmanager
def styled() -> Iterator[None]:
    """Our settings in place of the user's matplotlibrc. It decorates what draws or saves."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(MATPLOTLIB_SETTINGS)
        yield


def panels(
    count: int, height: float, width: float = 4.0, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A new figure with a row of axes. Sizes are in inches."""
    figure = Figure((width * count, height), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False, **shared)[0])


def legend_below(axes: Axes) -> None:
    """Under the axis label, where it can hide no line."""
    below = axes.transAxes + ScaledTranslation(0, -0.45, axes.figure.dpi_scale_trans)
    axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=3,
        columnspacing=1.2,
    )


@styled()
def notice(text: str) -> Figure:
    """A figure that only says why there is nothing to draw."""
    figure = Figure((6, 1))
    figure.text(0.5, 0.5, text, ha="center", va="center", color=MUTED)
    return figure


@styled()
def render(figure: Figure, kind: str = "png") -> bytes:
    """The figure as a file of one of `FIGURE_FORMATS`. The same figure gives the same bytes."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(buffer, format=kind, metadata=FIGURE_FORMATS[kind])
    return buffer.getvalue()


def save(figure: Figure, path: Path, run: str | None = None) -> None:
    """Write the figure in the format that the path names, but never over a user's file."""
    with guarded(path, run) as temporary:
        temporary.write_bytes(render(figure, path.suffix[1:].lower()))
