"""A paper's own protocol, run through the pipeline's stages and set beside its figures."""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from semalign.core.errors import InputError
from semalign.core.files import write_json
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params, read_yaml
from semalign.lab.pipeline.runner import Runner
from semalign.lab.report.last_run import read_run_results
from semalign.lab.report.published import PAPERS
from semalign.lab.report.rows import Row, format_values
from semalign.lab.report.tables import ResultTable

DEPARTURES = {
    "ris": "Methods: the sharpening of image SMNs and RIS's text_pull are ours, not the paper's. "
    "The baselines are our implementations.",
    "pfar": "Methods: the paper does not give PFAR's targets, and we take the labels. "
    "The baselines are our implementations.",
}


def reproduce(name: str, source: Path, seed: int) -> tuple[list[Row], ResultTable, list[str]]:
    """Run the protocol of the paper "ris" or "pfar" in a temporary folder.

    Returns:
        Rows of task, method, map and published; those as a table; and lines on what differs.
    """
    if not source.exists():
        raise InputError(f"--source: there is no {source}")
    paper = PAPERS[name]
    values = read_yaml(paths.PROTOCOLS / f"{name}.yaml")
    values |= {"source": str(source.resolve()), "seed": seed}
    with TemporaryDirectory(prefix="semalign-reproduce-") as folder, chdir(folder):
        write_json(paths.PARAMS, values)  # JSON is YAML.
        Runner(Path(folder)).run("report")
        run = read_run_results(Params.of(values), paper.methods)
    rows = paper.rows(run.results, run.dataset)
    if not any(row["method"] == name for row in rows):
        raise InputError(f"{name} cannot run on {source}: it needs pictures with texts and labels")

    differences = [*paper.differences(run.protocol, run.dataset), DEPARTURES[name]]
    notes = ["Against the paper:", *(f"  {line}" for line in differences)]
    notes.append("Chosen on training folds:")
    for method in paper.methods:
        if method in run.tuned:
            notes.append(f"  {method}: {format_values(run.tuned[method])}")
    return rows, paper.table(rows, f"{run.provenance} Seed {seed}."), notes
