"""`python -m benchmarks.results DATASET SOURCE`: the papers' tables, and what each part adds."""

import argparse
import json
from pathlib import Path

from benchmarks.harness import ROOT, publish
from benchmarks.runs import Runs
from semalign.lab.methods.tasks import ITEM_TASKS, Task
from semalign.lab.pipeline.params import flat, read_yaml
from semalign.lab.pipeline.paths import PROTOCOLS
from semalign.lab.report.published import PAPERS

DATASETS = {"wikipedia": "Wikipedia", "pascal": "Pascal Sentences", "multilabel": ""}
"""Each with its name among the published figures."""
AS_WRITTEN = "sharpening=1 ris.text_pull=0"
"""Takes our two additions out of the RIS paper's protocol."""
SHARPENED = ("ris", "tti", "mmdt", "qbse")

ABLATED = ["qbse", "ris", "posterior"]
STEPS = [
    "",
    "similarity=kl",
    "out_of_fold=false",
    "text_fraction=0.5",
    "text_fraction=0",
    "classifier=kernel",
]
WORDS = "classifier=kernel text_encoder=tfidf"
COLOURS = f"{WORDS} image_features.bands=3 image_features.colour=0.25"
STEPS_BY_DATASET = {
    "wikipedia": STEPS,
    "pascal": [*STEPS, WORDS, COLOURS, f"{COLOURS} kernel.soft_targets=0.5"],
    "multilabel": [""],
}


def code(options: str) -> str:
    """Options as a table's cell."""
    return f"`{options}`" if options else "Defaults"


def protocol_options(paper: str) -> str:
    """A paper's parameter file, as the options that `Runs` takes."""
    values = flat(read_yaml(PROTOCOLS / f"{paper}.yaml"))
    del values["baselines"]
    return " ".join(f"{key}={_typed(value)}" for key, value in values.items())


def _typed(value: object) -> str:
    # PyYAML would read 1e-06 as a string.
    return f"{value:f}" if isinstance(value, float) else json.dumps(value, separators=(",", ":"))


def publish_ris(dataset: str, runs: Runs) -> None:
    """The RIS paper's table: under its protocol with and without our additions, and by default."""
    task = Task.IMAGE_TO_IMAGE
    paper = PAPERS["ris"]
    protocol = protocol_options("ris")
    rows = []
    for method, published in zip(
        paper.methods, paper.figures[DATASETS[dataset]][task], strict=True
    ):
        as_written = f"{protocol} {AS_WRITTEN}" if method in SHARPENED else protocol
        cells = [runs.cell(options, method, task) for options in (protocol, as_written, "")]
        rows.append([f"`{method}`", f"{published:.3f}", *cells])
    header = ["Method", "Published", "`reproduce`", "As written", "Defaults"]
    publish("results.md", f"ris on {dataset}", header, rows)


def publish_pfar(runs: Runs) -> None:
    """The PFAR paper's table. A cell is the image query's mAP, and then the text query's."""
    paper = PAPERS["pfar"]
    rows = []
    for position, method in enumerate(paper.methods):
        published = [f"{paper.figures['Wikipedia'][task][position]:.3f}" for task in paper.tasks]
        ours = [
            [runs.cell(options, method, task) for task in paper.tasks]
            for options in (protocol_options("pfar"), "")
        ]
        rows.append([f"`{method}`", *("/".join(cells) for cells in (published, *ours))])
    publish("results.md", "pfar", ["Method", "Published", "`reproduce`", "Defaults"], rows)


def publish_ablation(dataset: str, runs: Runs) -> None:
    """The mean mAP of three methods under each step's options."""
    rows = []
    for step in STEPS_BY_DATASET[dataset]:
        by_picture = [runs.values(step, method, Task.IMAGE_TO_IMAGE) for method in ABLATED]
        across = [runs.values(step, "posterior", task) for task in ITEM_TASKS if task.crosses]
        rows.append([code(step), *(f"{values.mean():.3f}" for values in by_picture + across)])
    header = ["Options", *(f"`{method}`" for method in ABLATED), "I→T", "T→I"]
    publish("results.md", f"{dataset} ablation", header, rows)


def command_line(description: str | None, datasets: list[str]) -> tuple[str, Path, Path]:
    """The dataset's name, its source, and the folder in which work resumes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("dataset", choices=datasets)
    parser.add_argument("source", type=Path)
    parser.add_argument(
        "--work", type=Path, default=ROOT / "data/benchmarks", help="delete it to start anew"
    )
    options = parser.parse_args()
    return options.dataset, options.source, options.work


def main() -> None:
    """Run one dataset under every setting, and rewrite its tables."""
    dataset, source, work = command_line(__doc__, list(DATASETS))
    runs = Runs(work / dataset, source, splits=1 if dataset == "wikipedia" else 3)
    plan = dict.fromkeys(STEPS_BY_DATASET[dataset], ABLATED)
    if DATASETS[dataset]:
        methods = list(PAPERS["ris"].methods)
        plan[""] = [*ABLATED, *methods]
        plan[protocol_options("ris")] = methods
        plan[f"{protocol_options('ris')} {AS_WRITTEN}"] = list(SHARPENED)
    runs.complete(plan)
    publish_ablation(dataset, runs)
    if DATASETS[dataset]:
        publish_ris(dataset, runs)
    if dataset == "wikipedia":
        publish_pfar(runs)


if __name__ == "__main__":
    main()
