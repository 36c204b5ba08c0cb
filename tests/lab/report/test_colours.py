from semalign.core.registry import METHODS
from semalign.lab.report.colours import COLOURS, line_looks, look_of
from semalign.lab.report.figures import precision_recall


def curves(**levels):
    return [
        {"task": "image_to_text", "method": method, "recall": recall, "precision": level}
        for method, level in levels.items()
        for recall in (0, 1)
    ]


def test_each_method_has_its_own_colour_in_any_company():
    names = [*list(METHODS)[: len(COLOURS)], "mine"]
    assert len({look_of(name)["color"] for name in names}) == len(names)
    figures = [precision_recall(rows) for rows in (curves(sm=0.5), curves(cca=0.2, sm=0.5))]
    assert len({figure.axes[0].lines[-1].get_color() for figure in figures}) == 1


def test_a_curve_is_wider_than_those_that_lie_on_it():
    looks = line_looks(curves(a=0.5, b=0.2, c=0.501, d=0.5), "precision")
    widths = {name: look["linewidth"] for name, look in looks.items()}
    assert looks["a"]["zorder"] < looks["c"]["zorder"] < looks["d"]["zorder"]
    assert widths["a"] > widths["c"] > widths["d"] == widths["b"]
