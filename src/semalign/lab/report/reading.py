"""Reading a finished run, in the current folder, into what reports and tables show."""

import subprocess

from semalign.core.features import MODALITIES
from semalign.core.files import read_json
from semalign.lab.evaluation.tables import class_rows
from semalign.lab.methods.tasks import CAPTION_TASKS
from semalign.lab.pipeline import inputs, paths
from semalign.lab.pipeline.params import Params, flat, read_yaml
from semalign.lab.pipeline.results import read_classes, read_results, read_truth
from semalign.lab.report.examples import ItemDetails
from semalign.lab.report.provenance import describe_run, describe_similarities
from semalign.lab.report.published import recognise_dataset
from semalign.lab.report.results import RunResults
from semalign.lab.report.rows import column, read_rows


def read_run_results(params: Params) -> RunResults:
    """The run's tables and protocol."""
    results = read_rows(paths.RESULTS)
    labels, classes = read_truth().labels, read_classes()
    has_several_captions = any(len(item.captions) > 1 for item in inputs.read_catalogue())
    scored_captions = any(row["task"] in CAPTION_TASKS for row in results)
    protocol = read_json(paths.PROTOCOL) | {
        "text_fraction": params.text_fraction,
        "joined_captions": has_several_captions and not scored_captions,
    }
    # per_class.csv is not read, since it guards class names against spreadsheets.
    per_class = class_rows(read_results(params.methods), labels, classes)
    tuned = read_json(paths.TUNED)
    parameters = flat(read_yaml(paths.PARAMS))
    similarities = describe_similarities(column(results, "method"), parameters, tuned)
    return RunResults(
        protocol,
        results,
        read_rows(paths.COMPARISONS),
        list(per_class),
        tuned,
        recognise_dataset(labels, classes),
        describe_run(protocol, similarities, _workspace_commit()),
    )


def read_item_details() -> ItemDetails:
    """What the report's examples can show of each item."""
    smns = {modality: inputs.read_smn(modality) for modality in MODALITIES}
    items = inputs.read_catalogue()
    return ItemDetails(items, read_classes(), read_truth(), smns, inputs.read_credit())


def _workspace_commit() -> str:
    """The checked-out commit, marked if tracked files differ from it; "" outside Git."""
    command = ["git", "describe", "--always", "--exclude=*", "--dirty= with uncommitted changes"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return ""
