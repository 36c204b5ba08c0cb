"""The command `report`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semalign.core.errors import InputError

if TYPE_CHECKING:
    from semalign.lab.pipeline.params import Params
    from semalign.lab.report.studies.study import Study

STUDIES_FOLDER = Path("report/studies")
EXAMPLE_METHODS = ("ris", "pfar", "posterior", "qbse")


def add_commands(commands: Any) -> None:
    """Add `report`."""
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
    studies = report.add_mutually_exclusive_group()
    studies.add_argument(
        "--studies",
        metavar="A,B,…",
        help="only these, of simplex, configurations, missing_text, ris_comparison, "
        "pfar_comparison and labelled_share; default: all",
    )
    studies.add_argument(
        "--no-studies", action="store_true", help="skip the papers' studies, which fit more methods"
    )
    report.set_defaults(run=_report)


def _report(options: argparse.Namespace) -> None:
    from semalign.cli.last_run import embeddings_of, last_run, scored_methods
    from semalign.core.outputs import require_free, write_output
    from semalign.core.registry import METHODS
    from semalign.lab.pipeline import paths
    from semalign.lab.pipeline.params import read_yaml
    from semalign.lab.pipeline.results import read_results
    from semalign.lab.report.examples import choose_examples
    from semalign.lab.report.page import render_page
    from semalign.lab.report.reading import read_item_details, read_run_results
    from semalign.lab.report.rows import read_rows

    if options.out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{options.out} should end in .html")
    study_names = [] if options.no_studies else _study_names(options.studies)
    require_free(options.out)
    with last_run(options.out.parent) as (params, run):
        scored = scored_methods()
        details = read_item_details()
        shown = [name for name in EXAMPLE_METHODS if name in scored]
        shown = [*shown, *(name for name in scored if name not in METHODS)] if shown else scored
        examples = choose_examples(embeddings_of(shown), read_results(shown), details.truth)
        studies = _run_studies(study_names, params, run) if study_names and details.classes else []
        page = render_page(
            read_run_results(params),
            read_rows(paths.CURVES),
            details,
            list(examples),
            studies,
            read_yaml(paths.PARAMS),
        )
        write_output(options.out, page, run)
    print(options.out)


def _study_names(text: str | None) -> list[str]:
    from semalign.lab.report.studies.registry import STUDIES

    if text is None:
        return list(STUDIES)
    names = list(dict.fromkeys(name.strip() for name in text.split(",")))
    for name in names:
        if name not in STUDIES:
            raise InputError(f"--studies: {name!r} is none of {', '.join(STUDIES)}")
    return names


def _run_studies(names: list[str], params: "Params", run: str) -> "list[Study]":
    from semalign.core.outputs import require_free
    from semalign.core.progress import progress
    from semalign.lab.evaluation.protocol import Protocol
    from semalign.lab.methods.method import Method
    from semalign.lab.pipeline import inputs, paths, results
    from semalign.lab.report.studies.registry import STUDIES
    from semalign.lab.report.studies.study import StudyContext

    stems = [stem for name in names for stem in STUDIES[name][1]]
    require_free(*(STUDIES_FOLDER / f"{stem}.{kind}" for stem in stems for kind in ("csv", "svg")))
    built_in = results.read_results(params.fitted_methods)
    context = StudyContext(
        inputs.read_training(),
        inputs.read_items(),
        results.read_held_out(),
        results.read_truth(),
        results.read_classes(),
        params.build(Protocol, "evaluate"),
        params.method,
        [Method.load(paths.method(name)) for name in built_in],
        results.read_results(name for name in params.methods if name not in built_in),
    )
    studies = [STUDIES[name][0](context) for name in progress(names, "studies")]
    for study in studies:
        study.write(STUDIES_FOLDER, run)
    print(STUDIES_FOLDER)
    return studies
