"""The HTML report: one file, with its figures and pictures inside it."""

import logging
from base64 import b64encode
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from semalign.core.errors import InputError
from semalign.core.registry import DESCRIBED
from semalign.core.terminal import shortened
from semalign.lab.report.colours import look_of
from semalign.lab.report.examples import Catalogue, Example
from semalign.lab.report.figures import map_bars, precision_recall
from semalign.lab.report.results import Findings
from semalign.lab.report.rows import Row, column, task_title
from semalign.lab.report.studies.bench import Study
from semalign.lab.report.style import render
from semalign.lab.report.tables import Bold
from semalign.media.decoding import thumbnail

logger = logging.getLogger(__name__)

THUMBNAIL_SIDE = 200


def render_page(
    title: str,
    findings: Findings,
    curves: list[Row],
    catalogue: Catalogue,
    examples: list[Example],
    studies: list[Study],
    parameters: str,
) -> str:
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
        "look": look_of,
        "shortened": shortened,
        "task_title": task_title,
    }
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    return environment.get_template("report.html").render(
        title=title,
        findings=findings,
        bars=map_bars(findings.results),
        curves=precision_recall(curves) if curves else None,
        catalogue=catalogue,
        examples=examples,
        studies=studies,
        parameters=parameters,
        methods={name: DESCRIBED.get(name) for name in _methods(findings, studies)},
        tasks=set(column(findings.results, "task")),
    )


def _methods(findings: Findings, studies: list[Study]) -> list[str]:
    """Those of the run, and then those that only the studies fit."""
    rows = (row for study in studies for rows in study.data.values() for row in rows)
    studied = (row["method"] for row in rows if row.get("method") in DESCRIBED)
    return [*column(findings.results, "method"), *studied]


def _figure_address(figure: Figure) -> str:
    return _data_address("svg+xml", render(figure, "svg"))


def _picture_address(path: str) -> str:
    """Empty for an item without a picture, or whose picture has gone since the run."""
    try:
        return path and _data_address("jpeg", thumbnail(path, THUMBNAIL_SIDE))
    except InputError as error:
        logger.warning(f"{error}; the report shows its id instead")
        return ""


def _data_address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"
