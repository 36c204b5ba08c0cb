"""The figures that the two papers publish, and how a run's data differ from theirs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from semalign.core.arrays import Array
from semalign.core.labels import is_multilabel
from semalign.lab.methods.tasks import Task
from semalign.lab.report.provenance import describe_features
from semalign.lab.report.rows import Row, task_title
from semalign.lab.report.tables import ResultTable, score_cells

SPLIT_SIZES = {"Wikipedia": (2173, 693), "Pascal Sentences": (700, 300), "TVGraz": (1558, 500)}
WIKIPEDIA_CLASS_SIZES = [172, 185, 236, 237, 267, 285, 333, 340, 360, 451]


@dataclass(frozen=True)
class Paper:
    """A paper's main table.

    Attributes:
        methods: Its rows, by their names here.
        features: The encoder and the number of columns that it used for each modality.
        figures: By dataset and task, the mAP of each of `methods`.
    """

    title: str
    tasks: tuple[Task, ...]
    methods: tuple[str, ...]
    features: dict[str, tuple[str, int]]
    figures: dict[str, dict[Task, tuple[float, ...]]]

    def rows(self, results: list[Row], dataset: str | None) -> list[Row]:
        """Our `map` and the `published` one, which may be None, for each method that we scored."""
        ours = {(row["task"], row["method"]): row["map"] for row in results}
        rows = []
        for task in self.tasks:
            figures = self.figures.get(dataset or "", {}).get(task, ())
            published = dict(zip(self.methods, figures, strict=False))
            for method in self.methods:
                if (task, method) in ours:
                    row = {"task": task, "method": method, "map": ours[task, method]}
                    rows.append(row | {"published": published.get(method)})
        return rows

    def table(self, rows: list[Row], note: str = "") -> ResultTable:
        """Those rows as a line for each method, with our mAP beside the paper's."""
        methods = list(dict.fromkeys(row["method"] for row in rows))
        found = {(row["task"], row["method"]): row for row in rows}
        columns = {"Method": methods}
        for task in self.tasks:
            for key, title in (("map", "ours"), ("published", "published")):
                values = [found.get((task, method), {}).get(key) for method in methods]
                if any(value is not None for value in values):
                    columns[f"{task_title(task)}, {title}"] = score_cells(values)
        return ResultTable.from_columns(f"{self.title}: mAP", columns, note=note)

    def differences(self, protocol: dict[str, Any], dataset: str | None) -> Iterator[str]:
        """Sentences on where a run's data, split, features and similarity are not the paper's."""
        if dataset not in self.figures:
            yield f"The paper has no figures for this source, only for {', '.join(self.figures)}."
            return
        sizes = protocol["training_items"], protocol["held_out_items"]
        if sizes != SPLIT_SIZES[dataset]:
            wanted = "{:,} and {:,}".format(*SPLIT_SIZES[dataset])
            yield f"Split: {sizes[0]:,} train and {sizes[1]:,} are scored; the paper has {wanted}."
        elif protocol["split"] != "given":
            yield "Split: a random one of the paper's size, which is not the paper's own."
        for modality, (encoder, columns) in self.features.items():
            ours = protocol["features"][modality]
            theirs = describe_features({"encoder": encoder, "columns": columns})
            title = f"{modality.capitalize()}s"
            if not ours:
                continue
            if ours["columns"] != columns or ours["encoder"] not in (encoder, "precomputed"):
                yield f"{title}: {describe_features(ours)}; the paper has {theirs}."
            elif ours["encoder"] == encoder:
                yield f"{title}: {theirs} as in the paper, but from our own code."
        if Task.IMAGE_TO_IMAGE in self.tasks and protocol["similarity"] != "kl":
            yield "Similarity: the published figures are under kl, and this run's are not."


PAPERS = {
    "ris": Paper(
        "Table 3 of the RIS paper (Costa Pereira and Vasconcelos, 2014)",
        (Task.IMAGE_TO_IMAGE,),
        ("ris", "tti", "mmdt", "gfk", "dt_symm", "dt_asymm", "qbse", "random"),
        {"image": ("sift", 1024), "text": ("lda", 100)},
        {
            "Wikipedia": {
                Task.IMAGE_TO_IMAGE: (0.356, 0.323, 0.155, 0.155, 0.153, 0.152, 0.155, 0.1)
            },
            "Pascal Sentences": {
                Task.IMAGE_TO_IMAGE: (0.224, 0.220, 0.115, 0.131, 0.101, 0.118, 0.114, 0.05)
            },
            "TVGraz": {Task.IMAGE_TO_IMAGE: (0.622, 0.531, 0.405, 0.384, 0.375, 0.425, 0.372, 0.1)},
        },
    ),
    "pfar": Paper(
        "Table 2 of the PFAR paper (Mao and others, 2013)",
        (Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE),
        ("pfar", "ma", "mcu", "scm", "cca", "random"),
        {"image": ("sift", 512), "text": ("lda", 10)},
        {
            "Wikipedia": {
                Task.IMAGE_TO_TEXT: (0.298, 0.262, 0.287, 0.274, 0.246, 0.118),
                Task.TEXT_TO_IMAGE: (0.273, 0.225, 0.224, 0.225, 0.196, 0.118),
            }
        },
    ),
}


def recognise_dataset(labels: Array, classes: Sequence[str]) -> str | None:
    """Which of the papers' datasets these labels are, by the sizes and names of their classes.

    It only selects the published figures to show, and never a setting.
    """
    if is_multilabel(labels):
        return None
    sizes = sorted(labels.sum(axis=0).tolist())
    names = {name.lower() for name in classes}
    if sizes == WIKIPEDIA_CLASS_SIZES:
        return "Wikipedia"
    if sizes == [50] * 20 and {"aeroplane", "sheep", "sofa"} <= names:
        return "Pascal Sentences"
    if len(sizes) == 10 and sum(sizes) == 2058 and {"brain", "harp"} <= names:
        return "TVGraz"
    return None
