"""RIS, Figures 5 and 6: the ways to weigh the operators, with all texts and with few."""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from semalign.core.progress import progress
from semalign.lab.methods.method import Method
from semalign.lab.methods.tasks import Task
from semalign.lab.report.colours import MARKERS, look_of
from semalign.lab.report.rows import Row, column, grouped
from semalign.lab.report.studies.bench import Bench, Study
from semalign.lab.report.style import INK, legend_below, panels, styled

WEIGHTS = ("logistic", "gp", "svm", "smn")
STRATEGIES = ("interpolation", "classification")
SHARES, DRAWS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0), 5
CURVES = {
    **{f"{weights} (image)": (weights, "image") for weights in WEIGHTS},
    "logistic (nearest)": ("logistic", "nearest"),
    "logistic (unregularised)": ("logistic", "unregularised"),
}
"""The values of `weights` and `missing_text` behind each line of Figure 6."""


def configurations(bench: Bench) -> Study:
    rows: list[Row] = []
    study = Study(
        "Configurations (RIS, Figure 5)",
        "Each strategy with each source of weights, where gallery images keep all their texts. "
        "The dashed line is qbse, which does not regularise.",
        {"ris_configurations": rows},
    )
    for strategy, weights in product(STRATEGIES, WEIGHTS):
        with study.trying(f"ris with {weights} weights"):
            # The strategy plays no part in fitting.
            ris = copy(_ris(bench, weights, "image")).set_params(strategy=strategy)
            for value in bench.maps(ris).values():
                rows.append(
                    {"method": "ris", "strategy": strategy, "weights": weights, "map": value}
                )
    if rows:
        plain = bench.maps(bench.fit("qbse"))[Task.IMAGE_TO_IMAGE]
        study.figure = _bars(rows, plain)
        rows.append({"method": "qbse", "map": plain})
    return study


def missing_text(bench: Bench) -> Study:
    rows: list[Row] = []
    study = Study(
        "Missing text (RIS, Figure 6)",
        f"Interpolation, where a share of gallery images keep their text: the mean and range of "
        f"{DRAWS} draws. Each ris line names its weights and, in brackets, how it treats an image "
        "without text: by its own SMN, by the text of the nearest training image, or not at all.",
        {"ris_missing_text": rows},
    )
    for name in progress([*CURVES, "text_swap", "qbse"], "missing text"):
        with study.trying(name):
            method = _ris(bench, *CURVES[name]) if name in CURVES else bench.fit(name)
            rows += [{"method": name} | row for row in _draws(bench, method)]
    if rows:
        study.figure = _lines(rows)
    return study


def _ris(bench: Bench, weights: str, missing_text: str) -> Method:
    return bench.fit("ris", strategy="interpolation", weights=weights, missing_text=missing_text)


def _draws(bench: Bench, method: Method) -> Iterator[Row]:
    for share in SHARES:
        for draw in range(DRAWS if 0 < share < 1 else 1):
            seed = (bench.protocol.seed + draw) % 2**32
            for value in bench.maps(method, text_fraction=share, seed=seed).values():
                yield {"text_fraction": share, "seed": seed, "map": value}


def _ris_looks(variants: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Shades of the blue of ris, so that no variant takes another method's colour."""
    shades = look_of("ris")["color"], "#0b2545", "#4a9fd4", "#41607a", "#94c6e8", "#6e8fb0"
    looks = zip(variants, shades, MARKERS, strict=False)
    return {name: {"color": shade, "marker": marker} for name, shade, marker in looks}


@styled()
def _bars(rows: list[Row], plain: float) -> Figure:
    figure, [axes] = panels(1, 3.8, 7)
    for number, (weights, look) in enumerate(_ris_looks(WEIGHTS).items()):
        found = [row for row in rows if row["weights"] == weights]
        places = [STRATEGIES.index(row["strategy"]) + 0.2 * (number - 1.5) for row in found]
        bars = axes.bar(places, column(found, "map"), 0.18, color=look["color"], alpha=0.85)
        axes.bar_label(bars, [f"{weights}\n{row['map']:.3f}" for row in found], padding=2)
    axes.axhline(plain, color=look_of("qbse")["color"], linestyle="--", linewidth=1)
    axes.text(1.01, plain, f"qbse\n{plain:.3f}", transform=axes.get_yaxis_transform(), va="center")
    axes.set_xticks(range(len(STRATEGIES)), STRATEGIES, color=INK)
    axes.set_ylabel("mAP")
    axes.margins(y=0.15)
    return figure


@styled()
def _lines(rows: list[Row]) -> Figure:
    figure, [axes] = panels(1, 4.8, 7)
    look = {name: look_of(name) for name in ("text_swap", "qbse")} | _ris_looks(CURVES)
    for name, points in grouped(rows, "method").items():
        draws = {
            share: column(found, "map") for share, found in grouped(points, "text_fraction").items()
        }
        percent = 100 * np.array(list(draws))
        low, middle, high = (
            [f(maps) for maps in draws.values()] for f in (np.min, np.mean, np.max)
        )
        axes.fill_between(percent, low, high, color=look[name]["color"], alpha=0.12, linewidth=0)
        axes.plot(percent, middle, label=name, **look[name])
    axes.set(xlabel="Gallery images that keep their text (%)", ylabel="mAP")
    axes.grid()
    legend_below(axes, columns=4)
    return figure
