"""A paper's own protocol, run through the pipeline's stages and set beside its figures."""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from semalign.core.errors import InputError
from semalign.core.files import read_json, write_json
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import flat, read_yaml
from semalign.lab.pipeline.results import read_classes, read_truth
from semalign.lab.pipeline.runner import Runner
from semalign.lab.report.provenance import describe_run, describe_similarities
from semalign.lab.report.published import PAPERS, recognise_dataset
from semalign.lab.report.rows import Row, read_rows, shown_values
from semalign.lab.report.tables import ResultTable

DEPARTURES = {
    "ris": "Methods: the sharpening of image SMNs and RIS's text_pull are ours, not the paper's. "
    "The baselines are our implementations.",
    "pfar": "Methods: the paper does not give PFAR's targets, and we take the labels. "
    "The baselines are our implementations.",
}


class Reproduction(NamedTuple):
    """Rows of task, method, map and published; those as a table; and lines on what differs."""

    rows: list[Row]
    table: ResultTable
    notes: list[str]


def reproduce(name: str, source: Path, seed: int = 0) -> Reproduction:
    """Run the protocol of the paper "ris" or "pfar" in a temporary folder."""
    if not source.exists():
        raise InputError(f"--source: there is no {source}")
    paper = PAPERS[name]
    values = read_yaml(paths.PROTOCOLS / f"{name}.yaml") | {
        "source": str(source.resolve()),
        "seed": seed,
    }
    with TemporaryDirectory(prefix="semalign-reproduce-") as folder, chdir(folder):
        write_json(paths.PARAMS, values)  # JSON is YAML.
        Runner(Path(folder)).run("report")
        protocol = read_json(paths.PROTOCOL)
        tuned = read_json(paths.TUNED)
        dataset = recognise_dataset(read_truth().labels, read_classes())
        rows = paper.rows(read_rows(paths.RESULTS), dataset)
    if not any(row["method"] == name for row in rows):
        raise InputError(f"{name} cannot run on {source}: it needs pictures with texts and labels")

    notes = ["Against the paper:"]
    notes += [f"  {line}" for line in (*paper.differences(protocol, dataset), DEPARTURES[name])]
    notes.append("Chosen on training folds:")
    for method in paper.methods:
        if tuned.get(method):
            notes.append(f"  {method}: {shown_values(tuned[method])}")
    similarities = describe_similarities(paper.methods, flat(values), tuned)
    caption = f"{describe_run(protocol, similarities)} Seed {seed}."
    return Reproduction(rows, paper.table(rows, caption), notes)
