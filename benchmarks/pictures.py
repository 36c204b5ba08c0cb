"""Public collections whose every object is known, each split into fitting and test pictures."""

import csv
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array, sample_rows

SHOWS, LACKS, UNCLEAR = 1, 0, -1
LEAST_SHARE = 0.01
"""A COCO object that covers less of its picture leaves it unclear whether the picture shows it."""
PASCAL_NAMES = {
    "diningtable": "dining table",
    "pottedplant": "potted plant",
    "tvmonitor": "tv monitor",
}


@dataclass(frozen=True, eq=False)
class PictureSet:
    """Pictures, and what they show.

    Attributes:
        truth: For each kind of object, (n,) of `SHOWS`, `LACKS` and `UNCLEAR`.
        classes: (n,) the one class that each picture is filed under, or "".
        is_for_fitting: (n,) whether the model's numbers are fitted on the picture.
    """

    paths: Array
    captions: list[tuple[str, ...]]
    truth: dict[str, Array]
    classes: Array
    is_for_fitting: Array

    def __len__(self) -> int:
        return len(self.paths)

    def only(self, mask: Array) -> "PictureSet":
        """Some of the pictures."""
        return replace(
            self,
            paths=self.paths[mask],
            captions=[self.captions[row] for row in np.flatnonzero(mask)],
            truth={name: shows[mask] for name, shows in self.truth.items()},
            classes=self.classes[mask],
            is_for_fitting=self.is_for_fitting[mask],
        )


@cache
def coco(data: Path, most_share: float = 1) -> PictureSet:
    """1,426 pictures with 80 kinds of object. A random half is for fitting.

    Args:
        most_share: An object that covers more leaves its picture unclear, as a tiny one does.
    """
    folder = data / "coco-objects"
    captions = defaultdict(list)
    for line in read_table(folder / "captions.csv"):
        captions[line["image"]].append(line["text"])
    rows = {image: row for row, image in enumerate(sorted(captions))}
    truth = defaultdict(lambda: np.full(len(rows), LACKS))
    for line in sorted(read_table(folder / "objects.csv"), key=lambda line: float(line["share"])):
        counts = LEAST_SHARE <= float(line["share"]) <= most_share
        truth[line["object"]][rows[line["image"]]] = SHOWS if counts else UNCLEAR
    return PictureSet(
        paths=np.array([str(folder / image) for image in rows]),
        captions=[tuple(captions[image]) for image in rows],
        truth=dict(sorted(truth.items())),
        classes=np.full(len(rows), ""),
        is_for_fitting=_random_mask(len(rows), len(rows) // 2),
    )


@cache
def pascal(data: Path) -> PictureSet:
    """1,000 pictures with 20 kinds of object. A random 700 are for fitting."""
    lines = read_table(data / "pascal-multilabel.csv")
    page = (data / "pascal-sentences/index.html").read_text(encoding="utf-8")
    captions = {
        name: [caption.strip() for caption in re.findall(r"<td>([^<]+)</td>", table)]
        for name, table in re.findall(r'<img src="[^"]+/(.+?)">(.*?)</table>', page, re.DOTALL)
    }
    objects = [
        [PASCAL_NAMES.get(name, name) for name in line["label"].split("|")] for line in lines
    ]
    folders = [Path(line["image"]).parent.name for line in lines]
    classes = np.array([PASCAL_NAMES.get(name, name) for name in folders])
    return PictureSet(
        paths=np.array([str(data / line["image"]) for line in lines]),
        captions=[tuple(captions[Path(line["image"]).name]) for line in lines],
        truth={
            name: np.array([SHOWS if name in shown else LACKS for shown in objects])
            for name in sorted(set(classes.tolist()))
        },
        classes=classes,
        is_for_fitting=_random_mask(len(lines), 700),
    )


@cache
def groceries(data: Path) -> PictureSet:
    """1,296 pictures of 81 products. The 810 training pictures are for fitting."""
    paths = sorted((data / "groceries").glob("*/*/*.jpg"))
    classes = np.array([path.parent.name.replace("-", " ").lower() for path in paths])
    return PictureSet(
        paths=np.array([str(path) for path in paths]),
        captions=[()] * len(paths),
        truth={
            name: np.where(classes == name, SHOWS, LACKS) for name in sorted(set(classes.tolist()))
        },
        classes=classes,
        is_for_fitting=np.array([path.parts[-3] == "train" for path in paths]),
    )


def read_table(path: Path) -> list[dict[str, str]]:
    """The rows of a CSV file."""
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _random_mask(count: int, chosen: int) -> Array:
    return np.isin(np.arange(count), sample_rows(count, chosen, seed=0))
