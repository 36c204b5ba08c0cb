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
    from semalign.lab.report.exports import export_trec

    if options.depth is not None and options.depth < 1:
        raise InputError(f"--depth should be at least 1, but is {options.depth}")
    for path in export_trec(options.out, options.methods, options.depth):
        print(path)


def _tables(options: argparse.Namespace) -> None:
    from semalign.lab.report.exports import export_tables

    print(*export_tables(options.out), sep="\n")


def _data(options: argparse.Namespace) -> None:
    from semalign.lab.report.exports import export_data

    export_data(_npz(options.out))
    print(options.out)


def _embeddings(options: argparse.Namespace) -> None:
    from semalign.lab.report.exports import export_embeddings

    path = _npz(options.out or Path(f"report/embeddings/{options.method}.npz"))
    export_embeddings(options.method, path)
    print(path)


def _npz(path: Path) -> Path:
    if path.suffix != ".npz":
        raise InputError(f"{path} should end in .npz")
    return path
