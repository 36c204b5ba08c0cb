"""`semalign check`: what a source holds, and everything that is wrong with it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from semalign.core.errors import InputError
from semalign.lab.datasets.splits import Splitter
from semalign.sources.dataset import Dataset
from semalign.sources.entries import by_picture
from semalign.sources.loading import read_dataset
from semalign.sources.options import SourceOptions
from semalign.sources.text import first_few, normalised, valid_unicode

_WORD = re.compile(r"[^\W_]+")


@dataclass
class CheckReport:
    """Classes and splits count pictures. Problems stop the pipeline, and cautions do not."""

    pictures: int = 0
    texts: int = 0
    classes: dict[str, int] = field(default_factory=dict)
    splits: dict[str, int] = field(default_factory=dict)
    details: dict[str, int | str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        """The counts, as lines to print."""
        splits = ", ".join(f"{name} {count:,}" for name, count in self.splits.items())
        figures = {"pictures": self.pictures, "texts": self.texts, **self.details}
        figures["splits"] = splits or "none given, so the pipeline draws one"
        figures["classes"] = len(self.classes)
        lines = [
            f"{name:<17}{value:,}" if isinstance(value, int) else f"{name:<17}{value}"
            for name, value in figures.items()
        ]
        return lines + [f"  {size:>7,}  {name}" for name, size in self.classes.items()]


def check(source: Path, options: SourceOptions) -> CheckReport:
    """Read a source as a run would. What a run would warn of is among the cautions."""
    try:
        dataset = read_dataset(source, options)
    except (InputError, OSError) as error:
        return CheckReport(problems=[valid_unicode(str(error))])
    items = by_picture(dataset.entries)
    pictures = [item for item in items if item.image or dataset.features]
    sizes = Counter(label for picture in pictures for label in picture.labels)
    rows = dataset.pictures()
    with_split = [row for row in rows.entries if row.split and (row.image or dataset.features)]
    cautions = [
        *dataset.notes,
        *_conflicting_copies(dataset),
        *_texts_that_are_labels(dataset),
        *_untrainable_classes(rows),
    ]
    return CheckReport(
        pictures=len(pictures),
        texts=len(items) if dataset.features else sum(len(item.texts) for item in items),
        classes={name: sizes[name] for name in dataset.classes},
        splits=dict(Counter(row.default_split for row in with_split)),
        details=_details(dataset, rows),
        problems=[*map(str, dataset.skipped), *_later_problems(rows)],
        cautions=list(map(valid_unicode, cautions)),
    )


def _details(dataset: Dataset, rows: Dataset) -> dict[str, int | str]:
    details: dict[str, int | str] = {"items": len(dataset)}
    for modality, features in dataset.features.items():
        details[f"{modality} features"] = f"{features.values.shape[1]:,} columns, {features.kind}"
    if not dataset.features:
        details["no image"] = sum(not row.image for row in rows.entries)
        details["no text"] = sum(not row.texts for row in rows.entries)
    details["no usable label"] = int((~rows.labels.any(axis=1)).sum())
    details["several labels"] = int((rows.labels.sum(axis=1) > 1).sum())
    details["repeated images"] = len(dataset) - len(np.unique(dataset.groups))
    splits = Counter(row.split for row in rows.entries)
    if_any = {
        "videos": sum(row.kind == "video" for row in rows.entries),
        "no split": splits[""] if len(splits) > 1 else 0,
        "validation": splits["validation"],
    }
    return details | {name: count for name, count in if_any.items() if count}


def _later_problems(rows: Dataset) -> Iterator[str]:
    """What would stop the pipeline after the reading."""
    try:
        rows.require_trainable()
        if len(rows.classes) > 1:
            given = np.array([row.default_split for row in rows.entries])
            Splitter().split(rows.labels, rows.groups, given)
    except InputError as error:
        yield str(error)


def _conflicting_copies(dataset: Dataset) -> Iterator[str]:
    copies = defaultdict(list)
    for row in np.flatnonzero(np.bincount(dataset.groups)[dataset.groups] > 1):
        copies[dataset.groups[row]].append(dataset.entries[row])
    for rows in copies.values():
        where = first_few([row.where for row in rows])
        names = {row.default_split for row in rows if row.split}
        if "test" in names and len(names) > 1:
            yield f"{where}: the same image is in several splits ({', '.join(sorted(names))})"
        if len({frozenset(row.labels) for row in rows if row.labels}) > 1:
            yield f"{where}: the same image has different labels"


def _texts_that_are_labels(dataset: Dataset) -> Iterator[str]:
    for row in dataset.entries:
        label_words = set(_WORD.findall(normalised(" ".join(row.labels))))
        words = set(_WORD.findall(normalised(row.text))) if label_words else set()
        if words and words <= label_words | {"a", "an", "the"}:
            yield f"{row.where}: the text {row.text[:60]!r} only repeats the label"


def _untrainable_classes(rows: Dataset) -> Iterator[str]:
    """What leaves a class, or every method that needs labels, with nothing to learn from."""
    if len(rows.classes) < 2 and any(row.labels for row in rows.entries):
        yield "there are fewer than two usable classes: label more, or lower min_class_size"
    trains = np.array([row.default_split in ("train", "") for row in rows.entries], bool)
    for column in np.flatnonzero(~rows.labels[trains].any(axis=0)):
        yield f"the class {rows.classes[column]!r} has no training item"
