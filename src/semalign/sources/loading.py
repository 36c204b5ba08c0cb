"""Recognising a source's layout, and making a dataset of what its reader lists."""

import logging
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from semalign.core.errors import InputError
from semalign.media.cache import OnProgress, facts_of
from semalign.media.facts import Facts
from semalign.sources.classes import choose_classes, clean_labels
from semalign.sources.dataset import Dataset, Problem
from semalign.sources.files import printable, read_text
from semalign.sources.items import Collection, Item
from semalign.sources.layouts import feature_files, folders, manifest, pascal, wikipedia
from semalign.sources.layouts.usual import adopt_usual
from semalign.sources.listing import Entry, Listing, by_picture
from semalign.sources.options import SourceOptions
from semalign.sources.screening import image_paths, screen
from semalign.sources.signature import watch
from semalign.sources.source import Source, kinds

log = logging.getLogger(__name__)

READERS = (manifest.read, pascal.read, wikipedia.read, feature_files.read, folders.read)
"""The first that recognises a source reads it."""

ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar")


def load_dataset(path: str | Path, **options: Any) -> Dataset:
    """Read a manifest, a folder of pictures, a published benchmark or feature files.

    Args:
        path: The file or folder. Its layout is recognised from its files.
        options: The fields of `SourceOptions`, such as `label_column="category"`.

    Raises:
        InputError: The source cannot be read, or has a bad item and `on_bad_item` is "fail".
    """
    settings = SourceOptions.from_params(options)
    dataset = read_usable(Source(Path(path), settings))
    if dataset.skipped:
        first, count = dataset.skipped[0], len(dataset.skipped)
        if settings.on_bad_item == "fail" or not len(dataset):
            advice = "`semalign check` lists all, " if count > 1 else ""
            advice += "on_bad_item: skip leaves them out" if len(dataset) else "no item is usable"
            raise InputError(f"{first} [bad items: {count:,}; {advice}]")
        log.warning("bad items skipped: %d; the first is %s", count, first)
    return dataset


@dataclass(frozen=True)
class Inventory:
    """What a source lists, before any picture is opened.

    Attributes:
        paths: The absolute paths of the files to read, each once, with videos last.
    """

    paths: list[str]
    _source: Source
    _listing: Listing
    _path_of: dict[str, str]

    def collection(self, facts: Mapping[str, Facts]) -> Collection:
        """The items whose files have facts. It may be called again, as more facts come."""
        waiting = set(self.paths) - facts.keys()
        entries = [
            replace(entry)
            for entry in self._listing.entries
            if self._path_of.get(entry.image) not in waiting
        ]
        dataset = _usable(self._source, replace(self._listing, entries=entries), facts)
        classes = set(dataset.classes)
        items = [
            Item(
                id=entry.id,
                image=entry.image,
                path=entry.path,
                digest=entry.digest,
                perceptual_hash=entry.perceptual_hash,
                captions=tuple(entry.texts),
                labels=tuple(name for name in entry.labels if name in classes or not entry.image),
                split=entry.side,
                columns={name: cell for name, cell in entry.columns.items() if cell},
            )
            for entry in by_picture(dataset.entries)
        ]
        return Collection(items, dataset.skipped, dataset.credit)


def list_source(
    source: Path,
    options: SourceOptions,
    usual: Mapping[str, Any] | None = None,
    is_forgiving: bool = False,
    decided: Mapping[str, Any] | None = None,
) -> Inventory:
    """List a source for search, without opening a picture.

    Args:
        usual: The options of a trained model's own source, which count where they fit.
        is_forgiving: A table or side file that cannot be read costs its words, not its pictures.
        decided: `Collection.decided` of the last scan.
    """
    reading = Source(source.absolute(), replace(options, min_class_size=1), is_forgiving)
    reading.options = adopt_usual(reading, usual or {})
    listing = _recognise(reading)
    if listing.features:
        raise InputError(f"{source} holds precomputed features: give pictures and texts")
    path_of = {image: path for image, (path, _) in image_paths(listing).items()}
    watch(reading.path, [*reading.watched, *path_of.values()])
    paths = list(filter(os.path.isfile, dict.fromkeys(path_of.values())))
    return Inventory(paths, reading, listing, path_of)


def read_collection(
    source: Path,
    options: SourceOptions,
    on_progress: OnProgress | None = None,
    usual: Mapping[str, Any] | None = None,
    is_forgiving: bool = False,
) -> Collection:
    """List a source, and read the files that are not in the cache."""
    inventory = list_source(source, options, usual, is_forgiving)
    return inventory.collection(facts_of(inventory.paths, on_progress))


def read_usable(source: Source) -> Dataset:
    """The good rows of a source, even if there are none, with the others in `skipped`."""
    listing = _recognise(source)
    paths = dict.fromkeys(path for path, _ in image_paths(listing).values())
    return _usable(source, listing, facts_of(list(paths)))


def _usable(source: Source, listing: Listing, facts: Mapping[str, Facts]) -> Dataset:
    options = source.options
    screen(listing, options, facts)
    _number_repeated_ids(listing.entries)
    good = np.array([not entry.fault for entry in listing.entries])
    entries = [entry for entry in listing.entries if not entry.fault]
    features = {name: rows if good.all() else rows[good] for name, rows in listing.features.items()}
    clean_labels(entries, options.no_label)
    pictures = by_picture([entry for entry in entries if entry.image] or entries)
    faults = source.problems + [(e.where, e.fault) for e in listing.entries if e.fault]
    credit = source.folder / "CREDIT.txt"
    return Dataset(
        entries=entries,
        classes=choose_classes(pictures, options),
        features=features,
        skipped=[Problem(printable(where), printable(reason)) for where, reason in faults],
        credit=read_text(credit, options.encoding).strip() if credit.is_file() else "",
        source=str(source.path),
    )


def _recognise(source: Source) -> Listing:
    path = source.path
    if not path.exists():
        raise InputError(f"the source {path} does not exist")
    try:
        listing = next(filter(None, (read(source) for read in READERS)), None)
    except InputError as error:
        if not (source.is_forgiving and (listing := folders.read(source))):
            raise
        source.problems.append(("a table", str(error)))
    if listing:
        if not listing.entries:
            raise InputError(f"{path} lists no items")
        return listing
    names = source.unused() if path.is_dir() else [path.name]
    holds = f" (it holds {kinds(names) or 'no pictures'})" if path.is_dir() else ""
    unpack = "unpack it, or " if any(name.lower().endswith(ARCHIVES) for name in names) else ""
    raise InputError(
        f"{path} has no known layout{holds}: {unpack}give a folder of pictures, feature files "
        "(.mat, .npz), or a manifest (.csv, .tsv, .json, .jsonl, .parquet, .xlsx), such as a "
        "manifest.csv with the header `image,text,label` and rows like `photos/1.jpg,A cat,cat`"
    )


def _number_repeated_ids(entries: list[Entry]) -> None:
    """Call the further rows of an image `id#2`, `id#3` and so on."""
    taken = {entry.id for entry in entries}
    seen: Counter[str] = Counter()
    for entry in entries:
        name = entry.id
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}#{seen[name]}" in taken:
                seen[name] += 1
            entry.id = f"{name}#{seen[name]}"
