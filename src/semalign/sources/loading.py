"""Reading a source: as a `Collection` of items for search, or as a `Dataset` for the pipeline."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from semalign.core.errors import InputError
from semalign.media.facts import Facts
from semalign.media.formats import VIDEO_SUFFIXES
from semalign.media.reading import facts_of
from semalign.sources.companions import with_live_videos_joined
from semalign.sources.context import SourceContext, count_suffixes
from semalign.sources.dataset import Dataset
from semalign.sources.entries import Listing, by_picture
from semalign.sources.items import Collection, Problem
from semalign.sources.labels import choose_classes
from semalign.sources.layouts import feature_files, folders, manifest, pascal, wikipedia
from semalign.sources.layouts.discovery import with_usual_options
from semalign.sources.options import SourceOptions
from semalign.sources.screening import locate_files, with_facts
from semalign.sources.signature import watch
from semalign.sources.text import read_text, valid_unicode
from semalign.sources.tree import resolves_inside, suffix_of

log = logging.getLogger(__name__)

LAYOUTS = (manifest.read, pascal.read, wikipedia.read, feature_files.read, folders.read)
"""Each gives a `Listing`, or None. The first that recognises a source reads it."""

ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar")


class Inventory:
    """What a source lists, before any picture is decoded.

    Attributes:
        paths: The files to read, each once, with videos last.
        has_features: It holds precomputed features, in place of pictures and texts.
    """

    def __init__(self, context: SourceContext) -> None:
        self._context = context
        self._listing = _recognise(context)
        self._credit = _credit(context)
        locate_files(context, self._listing)
        entries = self._listing.entries
        paths = dict.fromkeys(entry.path for entry in entries if entry.path and not entry.fault)
        self.paths = sorted(paths, key=lambda path: suffix_of(path) in VIDEO_SUFFIXES)
        self.has_features = bool(self._listing.features)

    def collection(self, facts: Mapping[str, Facts]) -> Collection:
        """The items whose files have facts. It may be called again, as more facts come."""
        dataset = self.dataset(facts)
        classes = set(dataset.classes)
        pictures = by_picture(dataset.entries)
        for picture in pictures:
            if picture.image:  # `top_classes` may leave some labels out.
                picture.labels = [label for label in picture.labels if label in classes]
        items = [picture.to_item() for picture in pictures]
        decided = self._context.decided
        return Collection(items, dataset.skipped, dataset.credit, decided, dataset.notes)

    def dataset(self, facts: Mapping[str, Facts]) -> Dataset:
        """The usable rows whose files have facts. The faulty rows are in its `skipped`."""
        context = self._context
        notes = list(context.notes)
        screened = with_facts(self._listing.entries, facts, context.options, notes)
        entries = with_live_videos_joined([entry for entry in screened if not entry.fault], facts)
        is_good = np.array([not entry.fault for entry in screened])
        features = {
            modality: rows if is_good.all() else rows[is_good]
            for modality, rows in self._listing.features.items()
        }
        pictures = by_picture([entry for entry in entries if entry.image] or entries)
        classes = choose_classes(pictures, context.options, notes)
        problems = context.problems + [Problem(e.where, e.fault) for e in screened if e.fault]
        return Dataset(
            entries=entries,
            classes=classes,
            features=features,
            skipped=[Problem(valid_unicode(p.where), valid_unicode(p.reason)) for p in problems],
            notes=list(map(valid_unicode, notes)),
            credit=self._credit,
            source=str(context.path),
        )


def load_dataset(path: str | Path, **options: Any) -> Dataset:
    """Read a manifest, a folder of pictures, a published benchmark or feature files.

    Args:
        path: The file or folder. Its layout is recognised from its files.
        options: The fields of `SourceOptions`, such as `label_column="category"`.

    Raises:
        InputError: The source cannot be read, or has a bad item and `on_bad_item` is "fail".
    """
    settings = SourceOptions.from_params(options)
    dataset = read_dataset(Path(path), settings)
    for note in dataset.notes:
        log.warning("%s", note)
    if dataset.skipped:
        first = dataset.skipped[0]
        count = len(dataset.skipped)
        if settings.on_bad_item == "fail" or not len(dataset):
            advice = "`semalign check` lists all, " if count > 1 else ""
            advice += "on_bad_item: skip leaves them out" if len(dataset) else "no item is usable"
            raise InputError(f"{first} [bad items: {count:,}; {advice}]")
        log.warning("bad items skipped: %d; the first is %s", count, first)
    return dataset


def read_dataset(source: Path, options: SourceOptions) -> Dataset:
    """A source's rows. Bad ones are listed, and never fatal."""
    inventory = Inventory(SourceContext(source, options))
    return inventory.dataset(facts_of(inventory.paths))


def list_source(
    source: Path,
    options: SourceOptions,
    usual: Mapping[str, Any] | None = None,
    is_forgiving: bool = False,
    decided: Mapping[str, Any] | None = None,
) -> Inventory:
    """List a source for search, with absolute paths.

    Args:
        usual: The options of a trained model's own source, which count where they fit.
        is_forgiving: A table or side file that cannot be read costs its words, not its pictures.
        decided: `Collection.decided` of the last scan.
    """
    path = source.absolute()
    options = with_usual_options(path, replace(options, min_class_size=1), usual or {})
    is_library = path.is_dir() and options.add_unlisted
    context = SourceContext(path, options, is_forgiving, dict(decided or {}), is_library)
    is_open = "folder_labels" not in context.decided and options.folder_labels is None
    inventory = Inventory(context)
    if inventory.has_features:
        raise InputError(f"{source} holds precomputed features: give pictures and texts")
    if is_open and context.decided.get("folder_labels"):
        context.notes.append(
            f"{path}: the subfolders' names are read as labels; --no-folder-labels changes that"
        )
    watch(path, context.watched)
    return inventory


def read_collection(source: Path, options: SourceOptions, is_forgiving: bool = False) -> Collection:
    """List a source, and read those of its files that are not in the cache."""
    inventory = list_source(source, options, is_forgiving=is_forgiving)
    return inventory.collection(facts_of(inventory.paths))


def _recognise(context: SourceContext) -> Listing:
    path = context.path
    if not path.exists():
        raise InputError(f"the source {path} does not exist")
    try:
        listing = next(filter(None, (read(context) for read in LAYOUTS)), None)
    except InputError as error:
        listing = folders.read(context) if context.is_forgiving else None
        if not listing:
            raise
        context.problems.append(Problem("a table", str(error)))
    if not listing:
        raise _unknown_layout(context)
    if not listing.entries:
        reasons = [*map(str, context.problems), *context.notes]
        raise InputError("; ".join([f"{path} lists no items", *reasons]))
    return listing


def _unknown_layout(context: SourceContext) -> InputError:
    path = context.path
    names = context.unused() if path.is_dir() else [path.name]
    holds = f" (it holds {count_suffixes(names) or 'no pictures'})" if path.is_dir() else ""
    unpack = "unpack it, or " if any(suffix_of(name) in ARCHIVES for name in names) else ""
    if context.is_forgiving and path.is_dir():
        advice = "unpack the archives there" if unpack else "put some there"
        return InputError(f"{path} holds no pictures or videos: {advice}, or name another folder")
    return InputError(
        f"{path} has no known layout{holds}: {unpack}give a folder of pictures, feature files "
        "(.mat, .npz), or a manifest (.csv, .tsv, .json, .jsonl, .parquet, .xlsx), such as a "
        "manifest.csv with the header `image,text,label` and rows like `photos/1.jpg,A cat,cat`"
    )


def _credit(context: SourceContext) -> str:
    file = context.folder / "CREDIT.txt"
    if not (file.is_file() and resolves_inside(file, context.folder)):
        return ""
    context.watched.append(str(file))
    try:
        return read_text(file, context.options.encoding).strip()
    except (InputError, OSError) as error:
        context.notes.append(f"{error}; no credit is shown")
        return ""
