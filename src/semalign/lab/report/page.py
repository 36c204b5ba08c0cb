"""The HTML report: one file, with its figures and pictures inside it."""

import io
import logging
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure
from ruamel.yaml import YAML

from semalign.core.errors import InputError
from semalign.core.outputs import require_free, write_output
from semalign.core.terminal import shortened
from semalign.lab.methods.descriptions import DESCRIPTIONS
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import read_yaml
from semalign.lab.report.colours import plot_styles
from semalign.lab.report.examples import ExampleQuery, ItemDetails, choose_examples
from semalign.lab.report.figures import map_bars, precision_recall
from semalign.lab.report.last_run import last_run, read_run_results
from semalign.lab.report.provenance import used_parameters
from semalign.lab.report.rows import column, read_rows, task_title
from semalign.lab.report.run_results import RunResults
from semalign.lab.report.studies.registry import STUDIES_FOLDER, run_studies
from semalign.lab.report.studies.study import Study
from semalign.lab.report.style import render
from semalign.lab.report.tables import Bold
from semalign.media.decoding import decode, jpeg_of

logger = logging.getLogger(__name__)

EXAMPLE_SIDE = 200


def write_report(path: Path, study_names: list[str]) -> list[Path]:
    """Run the named studies and write the page. Returns the places that it wrote to."""
    require_free(path)
    with last_run(path.parent) as (params, run):
        examples = list(choose_examples())
        studies = run_studies(study_names, params, run)
        write_output(path, _render(read_run_results(params), examples, studies), run)
    return [STUDIES_FOLDER, path] if studies else [path]


def _render(run: RunResults, examples: list[ExampleQuery], studies: list[Study]) -> str:
    methods = _methods(run, studies)
    curves = read_rows(paths.CURVES)
    parameters = read_yaml(paths.PARAMS)
    environment = Environment(
        loader=PackageLoader("semalign.lab.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "figure_url": _figure_url,
        "picture_url": cache(_picture_url),
        "shortened": shortened,
        "task_title": task_title,
    }
    environment.tests["bold"] = lambda cell: isinstance(cell, Bold)
    return environment.get_template("report.html").render(
        run=run,
        bars=map_bars(run.results),
        curves=precision_recall(curves) if curves else None,
        details=ItemDetails(),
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


def _figure_url(figure: Figure) -> str:
    return _data_url("svg+xml", render(figure, "svg"))


def _picture_url(path: str) -> str:
    """Empty for an item without a picture, or whose picture has gone since the run."""
    try:
        return path and _data_url("jpeg", jpeg_of(decode(path, EXAMPLE_SIDE)))
    except InputError as error:
        logger.warning(f"{error}; the report shows its id instead")
        return ""


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"
