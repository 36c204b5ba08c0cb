"""The command `report`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semalign.lab.pipeline.params import Params
    from semalign.lab.report.examples import Catalogue
    from semalign.lab.report.studies.bench import Study

STUDIES_FOLDER = Path("report/studies")
EXAMPLE_METHODS = ("ris", "pfar", "posterior", "qbse")


def add_commands(commands: Any) -> None:
    report = commands.add_parser(
        "report",
        help="write the last run's results as one HTML page",
        description=f"The studies' numbers and figures also go to {STUDIES_FOLDER}.",
    )
    report.add_argument(
        "--out",
        type=Path,
        default=Path("report/report.html"),
        metavar="FILE",
        help="default: %(default)s",
    )
    report.add_argument(
        "--no-studies", action="store_true", help="skip the papers' studies, which fit more methods"
    )
    report.set_defaults(run=_report)


def _report(options: argparse.Namespace) -> None:
    from semalign.cli.last_run import embeddings_of, last_run, read_findings, scored_methods
    from semalign.core.errors import InputError
    from semalign.core.outputs import require_free, write_output
    from semalign.lab.pipeline import paths
    from semalign.lab.pipeline.results import read_results
    from semalign.lab.report.examples import choose_examples
    from semalign.lab.report.page import render_page
    from semalign.lab.report.rows import read_rows

    if options.out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{options.out} should end in .html")
    require_free(options.out)
    with last_run(options.out.parent, strict=True) as (params, run):
        findings, catalogue, scored = read_findings(params), _catalogue(), scored_methods()
        usual = [name for name in EXAMPLE_METHODS if name in scored] or scored
        shown = [
            name for name in dict.fromkeys([*usual, *(params.outside or {})]) if name in scored
        ]
        page = render_page(
            params.source.name,
            findings,
            read_rows(paths.CURVES),
            catalogue,
            list(choose_examples(embeddings_of(shown), read_results(shown), catalogue.truth)),
            [] if options.no_studies or not catalogue.classes else _run_studies(params, run),
            Path("params.yaml").read_text(encoding="utf-8"),
        )
        write_output(options.out, page, run)
    print(options.out)


def _catalogue() -> "Catalogue":
    from semalign.core.features import MODALITIES
    from semalign.core.files import read_json, read_tree
    from semalign.lab.pipeline import paths
    from semalign.lab.pipeline.results import read_classes, read_truth
    from semalign.lab.report.examples import Catalogue

    table, images = read_json(paths.TABLE), read_json(paths.IMAGES)["paths"]
    ids, texts = table["columns"]["id"], table["columns"]["text"]
    smns = {modality: read_tree(paths.smn(modality))["all"] for modality in MODALITIES}
    return Catalogue(ids, images, texts, read_classes(), read_truth(), smns, table["credit"])


def _run_studies(params: "Params", run: str) -> "list[Study]":
    from semalign.core.outputs import require_free
    from semalign.core.progress import progress
    from semalign.lab.evaluation.protocol import Protocol
    from semalign.lab.methods.method import load_method
    from semalign.lab.pipeline import inputs, paths, results
    from semalign.lab.report.studies.bench import Bench
    from semalign.lab.report.studies.registry import FILES, STUDIES

    require_free(*(STUDIES_FOLDER / f"{name}.{kind}" for name in FILES for kind in ("csv", "svg")))
    bench = Bench(
        inputs.read_training(),
        inputs.read_items(),
        results.read_held_out(),
        results.read_truth(),
        results.read_classes(),
        params.build(Protocol, "evaluate"),
        params.method,
        [load_method(paths.METHODS, name) for name in results.read_results(params.fitted_methods)],
        results.read_results(params.outside or {}),
    )
    studies = [study(bench) for study in progress(STUDIES, "studies")]
    for study in studies:
        study.write(STUDIES_FOLDER, run)
    print(STUDIES_FOLDER)
    return studies
