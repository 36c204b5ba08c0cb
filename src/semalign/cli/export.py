"""The command `export`, in each of its forms."""

import argparse
from pathlib import Path
from typing import Any

from semalign.cli import manifest
from semalign.core.errors import InputError


def add_commands(commands: Any) -> None:
    """Add `export` and its forms."""
    export = commands.add_parser("export", help="write the last run's results for other tools")
    forms = export.add_subparsers(title="forms", metavar="FORM", required=True)

    trec = forms.add_parser("trec", help="runs and relevance judgments, for trec_eval")
    trec.add_argument("methods", nargs="*", metavar="METHOD", help="default: ris pfar posterior")
    trec.add_argument(
        "--depth", type=int, metavar="K", help="results per query; default: the whole gallery"
    )
    _add_out(trec, "DIR", "report/trec")
    trec.set_defaults(run=_trec)

    tables = forms.add_parser("tables", help="the result tables, as Markdown and LaTeX")
    _add_out(tables, "DIR", "report")
    tables.set_defaults(run=_tables)

    data = forms.add_parser("data", help="ids, splits, labels, features and SMNs")
    _add_out(data, "FILE", "report/data.npz")
    data.set_defaults(run=_data)

    embeddings = forms.add_parser("embeddings", help="a method's vectors, as `outside` reads them")
    embeddings.add_argument("method", metavar="METHOD")
    embeddings.add_argument(
        "--out", type=Path, metavar="FILE", help="default: report/embeddings/METHOD.npz"
    )
    embeddings.set_defaults(run=_embeddings)

    manifest.add_form(forms)


def _add_out(parser: argparse.ArgumentParser, kind: str, default: str) -> None:
    parser.add_argument(
        "--out", type=Path, default=default, metavar=kind, help=f"default: {default}"
    )


def _trec(options: argparse.Namespace) -> None:
    from semalign.cli.last_run import embeddings_of, last_run, scored_methods
    from semalign.core.registry import MAIN_METHODS
    from semalign.lab.pipeline.results import read_held_out, read_truth
    from semalign.lab.report.exports import write_trec

    if options.depth is not None and options.depth < 1:
        raise InputError(f"--depth should be at least 1, but is {options.depth}")
    with last_run(options.out) as (_, run):
        scored = scored_methods()
        usual = [name for name in MAIN_METHODS if name in scored] or scored
        methods = embeddings_of(options.methods or usual)
        ids = read_held_out().ids
        for path in write_trec(options.out, methods, read_truth(), ids, options.depth, run):
            print(path)


def _tables(options: argparse.Namespace) -> None:
    from semalign.cli.last_run import last_run
    from semalign.lab.report.exports import write_tables
    from semalign.lab.report.reading import read_run_results

    with last_run(options.out) as (params, run):
        print(*write_tables(options.out, read_run_results(params), run), sep="\n")


def _data(options: argparse.Namespace) -> None:
    from semalign.cli.last_run import data_name, last_run
    from semalign.core.features import MODALITIES
    from semalign.lab.pipeline import inputs
    from semalign.lab.pipeline.results import read_classes, read_held_out, read_truth
    from semalign.lab.report.exports import data_arrays, write_arrays

    # The methods need not have run, since an outside one may still lack its file.
    with last_run(_npz(options.out).parent, needs_scores=False):
        features = {modality: inputs.read_features(modality) for modality in MODALITIES}
        smns = {modality: inputs.read_smn(modality) for modality in MODALITIES}
        train = inputs.read_training_rows()
        arrays = data_arrays(features, smns, train, read_held_out(), read_truth(), read_classes())
        write_arrays(options.out, arrays, data_name())
    print(options.out)


def _embeddings(options: argparse.Namespace) -> None:
    from semalign.cli.last_run import embeddings_of, last_run
    from semalign.lab.pipeline.results import read_held_out
    from semalign.lab.report.exports import embedding_arrays, write_arrays

    path = _npz(options.out or Path(f"report/embeddings/{options.method}.npz"))
    with last_run(path.parent) as (_, run):
        [embeddings] = embeddings_of([options.method]).values()
        write_arrays(path, embedding_arrays(embeddings, read_held_out().ids), run)
    print(path)


def _npz(path: Path) -> Path:
    if path.suffix != ".npz":
        raise InputError(f"{path} should end in .npz")
    return path
