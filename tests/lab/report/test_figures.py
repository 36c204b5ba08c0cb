from itertools import combinations

import numpy as np
from matplotlib.colors import to_rgb

from semalign.core.registry import METHODS
from semalign.lab.report.colours import plot_styles
from semalign.lab.report.figures import map_bars, precision_recall


def curves(**levels):
    return [
        {"task": "image_to_text", "method": method, "recall": recall, "precision": level}
        for method, level in levels.items()
        for recall in (0, 1)
    ]


def test_each_method_has_its_own_colour_in_any_company():
    styles = plot_styles([*METHODS, "match", "mine", "yours", "theirs"])
    colours = np.array([to_rgb(style["color"]) for style in styles.values()])
    assert min(np.linalg.norm(a - b) for a, b in combinations(colours, 2)) > 0.12
    figures = [precision_recall(rows) for rows in (curves(sm=0.5), curves(cca=0.9, sm=0.5))]
    assert len({figure.axes[0].lines[-1].get_color() for figure in figures}) == 1


def test_equal_curves_stay_thin_and_have_their_markers_in_different_places():
    lines = precision_recall(curves(cca=0.5, sm=0.5, scm=0.501, ma=0.5)).axes[0].lines
    assert len({line.get_linewidth() for line in lines}) == 1
    assert len({line.get_marker() for line in lines}) == 4
    assert len({line.get_markevery()[0] for line in lines}) == 4


def test_a_bars_figure_stands_clear_of_its_whisker():
    row = {"task": "image_to_image", "method": "ris", "map": 0.324, "map_low": 0.3, "map_high": 0.4}
    figure = map_bars([row])
    figure.draw_without_rendering()
    [axes] = figure.axes
    [label] = [text for text in axes.texts if text.get_text() == "0.324"]
    box = label.get_window_extent()
    assert axes.get_window_extent().x1 < box.x0 < box.x1 < figure.bbox.x1
