"""`semalign check`: what a source holds, and everything that is wrong with it."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from logging.handlers import BufferingHandler
from pathlib import Path
from sys import maxsize

import numpy as np

from semalign.core.errors import InputError
from semalign.lab.datasets.splits import Splitter
from semalign.sources.dataset import Dataset
from semalign.sources.files import fold, printable, some
from semalign.sources.listing import Entry, by_picture
from semalign.sources.loading import read_usable
from semalign.sources.options import SourceOptions
from semalign.sources.source import Source

_WORD = re.compile(r"[^\W_]+")


@dataclass
class Findings:
    """Classes and splits count pictures. Problems stop the pipeline, and cautions do not."""

    pictures: int = 0
    texts: int = 0
    classes: dict[str, int] = field(default_factory=dict)
    splits: dict[str, int] = field(default_factory=dict)
    details: dict[str, int | str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        splits = ", ".join(f"{name} {count:,}" for name, count in self.splits.items())
        facts = {"pictures": self.pictures, "texts": self.texts, **self.details}
        facts["splits"] = splits or "none given, so the pipeline draws one"
        facts["classes"] = len(self.classes)
        lines = [f"{name:<17}{v:{',' * isinstance(v, int)}}" for name, v in facts.items()]
        return lines + [f"  {size:>7,}  {name}" for name, size in self.classes.items()]


def check(source: Path, options: SourceOptions) -> Findings:
    """What the readers would warn of in a run is collected as cautions, and not printed."""
    logger, warnings = logging.getLogger("semalign.sources"), BufferingHandler(maxsize)
    logger.handlers, logger.propagate = [warnings], False
    try:
        findings = _examine(read_usable(Source(source, options)))
    except (InputError, OSError) as error:
        findings = Findings(problems=[str(error)])
    finally:
        logger.handlers, logger.propagate = [], True
    findings.cautions[:0] = [printable(record.getMessage()) for record in warnings.buffer]
    return findings


def _examine(dataset: Dataset) -> Findings:
    items = by_picture(dataset.entries)
    pictures = [item for item in items if item.image or dataset.features]
    sizes = Counter(label for picture in pictures for label in picture.labels)
    rows = dataset.pictures()
    sides = (row.side for row in rows.entries if row.side and (row.image or dataset.features))
    return Findings(
        pictures=len(pictures),
        texts=len(items) if dataset.features else sum(len(item.texts) for item in items),
        classes={name: sizes[name] for name in dataset.classes},
        splits=dict(Counter(sides)),
        details=_details(dataset, rows),
        problems=[*map(str, dataset.skipped), *_obstacles(rows)],
        cautions=[*_conflicting_copies(dataset), *_texts_that_are_labels(dataset), *_thin(rows)],
    )


def _details(dataset: Dataset, rows: Dataset) -> dict[str, int | str]:
    content: dict[str, int | str] = {
        f"{modality} features": f"{features.values.shape[1]:,} columns, {features.kind}"
        for modality, features in dataset.features.items()
    } or {
        "no image": sum(not row.image for row in rows.entries),
        "no text": sum(not row.texts for row in rows.entries),
    }
    splits = Counter(row.split for row in rows.entries)
    given = {"no split": splits[""] if len(splits) > 1 else 0, "validation": splits["validation"]}
    return {
        "items": len(dataset),
        **content,
        "no usable label": int((~rows.labels.any(axis=1)).sum()),
        "several labels": int((rows.labels.sum(axis=1) > 1).sum()),
        "repeated images": len(dataset) - len(np.unique(dataset.groups)),
        **{name: count for name, count in given.items() if count},
    }


def _obstacles(rows: Dataset) -> Iterator[str]:
    try:
        rows.require_trainable()
        if len(rows.classes) > 1:
            Splitter().split(rows.labels, rows.groups, np.array([r.side for r in rows.entries]))
    except InputError as error:
        yield str(error)


def _conflicting_copies(dataset: Dataset) -> Iterator[str]:
    copies: dict[int, list[Entry]] = {}
    for row in np.flatnonzero(np.bincount(dataset.groups)[dataset.groups] > 1):
        copies.setdefault(dataset.groups[row], []).append(dataset.entries[row])
    for rows in copies.values():
        where = some([row.where for row in rows])
        names = {row.side for row in rows if row.side}
        if "test" in names and len(names) > 1:
            yield f"{where}: the same image is in several splits ({', '.join(sorted(names))})"
        if len({frozenset(row.labels) for row in rows if row.labels}) > 1:
            yield f"{where}: the same image has different labels"


def _texts_that_are_labels(dataset: Dataset) -> Iterator[str]:
    for row in (row for row in dataset.entries if row.labels):
        words, allowed = (set(_WORD.findall(fold(t))) for t in (row.text, " ".join(row.labels)))
        if words and words <= allowed | {"a", "an", "the"}:
            yield f"{row.where}: the text {row.text[:60]!r} only repeats the label"


def _thin(rows: Dataset) -> Iterator[str]:
    """What leaves a class, or every method that needs labels, with nothing to learn from."""
    if len(rows.classes) < 2 and any(row.labels for row in rows.entries):
        yield "there are fewer than two usable classes: label more, or lower min_class_size"
    trains = np.array([row.side in ("train", "") for row in rows.entries], bool)
    for column in np.flatnonzero(~rows.labels[trains].any(axis=0)):
        yield f"the class {rows.classes[column]!r} has no training item"
