"""The HTML report: one file, with its figures and pictures inside it."""

import io
import logging
from base64 import b64encode
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure
from ruamel.yaml import YAML

from semalign.core.errors import InputError
from semalign.core.terminal import shortened
from semalign.lab.methods.descriptions import DESCRIPTIONS
from semalign.lab.report.colours import plot_styles
from semalign.lab.report.examples import ExampleQuery, ItemDetails
from semalign.lab.report.figures import map_bars, precision_recall
from semalign.lab.report.provenance import used_parameters
from semalign.lab.report.results import RunResults
from semalign.lab.report.rows import Row, column, task_title
from semalign.lab.report.studies.study import Study
from semalign.lab.report.style import render
from semalign.lab.report.tables import Bold
from semalign.media.decoding import decode, jpeg_of

logger = logging.getLogger(__name__)

EXAMPLE_SIDE = 200


def render_page(
    run: RunResults,
    curves: list[Row],
    details: ItemDetails,
    examples: list[ExampleQuery],
    studies: list[Study],
    parameters: dict[str, Any],
) -> str:
    """The whole page. Of `parameters`, it shows those that had a part in the results."""
    methods = _methods(run, studies)
    environment = Environment(
        loader=PackageLoader("semalign.lab.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "figure_address": _figure_address,
        "picture_address": cache(_picture_address),
        "shortened": shortened,
        "task_title": task_title,
    }
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    return environment.get_template("report.html").render(
        run=run,
        bars=map_bars(run.results),
        curves=precision_recall(curves) if curves else None,
        details=details,
        examples=examples,
        studies=studies,
        parameters=_yaml(used_parameters(parameters, run.protocol, methods)),
        own=parameters.get("own") or {},
        methods={name: DESCRIPTIONS.get(name) for name in methods},
        styles=plot_styles(methods),
        tasks=set(column(run.results, "task")),
    )


def _methods(run: RunResults, studies: list[Study]) -> list[str]:
    """Those of the run, and then those that only the studies fit."""
    rows = (row for study in studies for rows in study.data.values() for row in rows)
    studied = (row["method"] for row in rows if row.get("method") in DESCRIPTIONS)
    return [*column(run.results, "method"), *studied]


def _yaml(values: dict[str, Any]) -> str:
    writer = YAML()
    writer.default_flow_style = None
    text = io.StringIO()
    writer.dump(values, text)
    return text.getvalue()


def _figure_address(figure: Figure) -> str:
    return _data_address("svg+xml", render(figure, "svg"))


def _picture_address(path: str) -> str:
    """Empty for an item without a picture, or whose picture has gone since the run."""
    try:
        return path and _data_address("jpeg", jpeg_of(decode(path, EXAMPLE_SIDE)))
    except InputError as error:
        logger.warning(f"{error}; the report shows its id instead")
        return ""


def _data_address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"
