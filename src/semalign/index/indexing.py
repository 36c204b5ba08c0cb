"""Making an index of a source, and keeping it up to date."""

import logging
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from semalign.core.digests import short_digest
from semalign.core.errors import DamagedError, InputError
from semalign.index.destination import claimed, tidy
from semalign.index.filling import OnProgress, fill
from semalign.index.format1 import OLD_FILE
from semalign.index.header import HEADER, Header, seen_from
from semalign.index.index import Index
from semalign.index.model import Model
from semalign.index.model_choice import last_header, model_for
from semalign.index.teaching import taught_model
from semalign.index.writer import Writer
from semalign.sources.items import Collection, Item
from semalign.sources.options import SourceOptions
from semalign.sources.signature import signature

log = logging.getLogger(__name__)

SKIPS_NAMED = 5


def update_index(
    source: Path,
    folder: Path,
    model_folder: Path | None = None,
    *,
    encoder: str | None = None,
    options: Mapping[str, Any] | None = None,
    on_progress: OnProgress | None = None,
) -> Counter[str]:
    """Make `folder` the index of `source`, and count what that took.

    Args:
        model_folder, encoder: A trained model, or the pretrained encoder of a model that learns
            from the source. With neither, the index keeps its model, or takes the default encoder.
        options: Fields of `SourceOptions`, which are added to those of earlier updates.
        on_progress: Told of the work so far, which can then be searched meanwhile.
    """
    if not source.exists():
        raise InputError(f"the source {source} does not exist")
    with claimed(folder):
        update = partial(_update, source, folder, model_folder, encoder, options, on_progress)
        try:
            return update(_earlier(folder))
        except DamagedError as error:
            if not any(folder.glob("segment-*")):
                raise InputError(f"{folder} holds other files: give --out a new folder") from None
            log.warning("%s is damaged, so the index is made again", error.path)
            return update(None)


def _update(
    source: Path,
    folder: Path,
    model_folder: Path | None,
    encoder: str | None,
    options: Mapping[str, Any] | None,
    on_progress: OnProgress | None,
    old: Index | None,
) -> Counter[str]:
    model = model_for(folder, model_folder, encoder)
    header = _header(source, folder, model, options)
    if old and (old.header.signature, old.header.model) == (header.signature, model.folder.name):
        _warn_of_skipped(old.header)
        return _counts(old, old.header, Counter(unchanged=len(old)))
    try:
        collection = read_for(source, model, header.options, on_progress)
    except InputError as error:
        if earlier := {key: header.options[key] for key in header.options - (options or {}).keys()}:
            advice = f"give other flags, or delete {folder} to forget these"
            raise InputError(f"{error} [earlier flags said {earlier}: {advice}]") from None
        raise
    header.credit, header.skipped = collection.credit, list(map(str, collection.skipped))
    writer = Writer(folder, _relative(collection.items, _root(source.absolute())), header)
    changes = fill(writer, old, model, _root(source.absolute()), on_progress)
    if not len(index := writer.draft(model)):
        raise InputError(f"{source} holds nothing usable: {header.skipped[0]}")
    if model.manifest.lesson is not None:
        model = taught_model(index)
    tidy(folder, writer.commit(model, old))
    _warn_of_skipped(header)
    return _counts(index, header, changes)


def _earlier(folder: Path) -> Index | None:
    if not any((folder / name).exists() for name in (HEADER, OLD_FILE)):
        return None
    return Index.read(folder)


def _header(source: Path, folder: Path, model: Model, options: Mapping[str, Any] | None) -> Header:
    place, last = seen_from(folder, source), last_header(folder)
    is_same = last and (folder / last.source).resolve() == source.resolve()
    options = {**(last.options if last and is_same else {}), **(options or {})}
    settings = SourceOptions.from_params(model.manifest.source_options | options)
    mark = short_digest([signature(source, settings), place, settings.get_params(), options])
    root = seen_from(folder, _root(source))
    return Header(source=place, root=root, options=options, signature=mark)


def read_for(
    source: Path, model: Model, options: Mapping[str, Any], on_progress: OnProgress | None = None
) -> Collection:
    """Read a source that a model is to be applied to."""
    from semalign.sources.loading import read_collection

    usual, is_trained = model.manifest.source_options, model.manifest.lesson is None
    is_folder = source.is_dir() and not is_trained
    # Naming a column says that a table is meant.
    is_forgiving = is_folder and not any("column" in name for name in options)
    if is_folder:
        options = {"add_unlisted": True, **options}  # A few captions must not hide the rest.
    report = on_progress and partial(on_progress, "reading")
    settings = SourceOptions.from_params(options)
    collection = read_collection(source, settings, report, usual, is_forgiving)
    on_bad_item = (usual | dict(options)).get("on_bad_item", "fail" if is_trained else "skip")
    if collection.skipped and on_bad_item == "fail":
        raise InputError(
            f"{collection.skipped[0]} [bad items: {len(collection.skipped):,}; `semalign check` "
            "lists all, and --on-bad-item skip leaves them out]"
        )
    return collection


def _root(source: Path) -> Path:
    return source if source.is_dir() else source.parent


def _relative(items: list[Item], root: Path) -> list[Item]:
    """With paths from `root`, so that a source that moves changes none of its items."""
    start = f"{root.as_posix()}/"
    return [replace(i, path=i.path.replace(os.sep, "/").removeprefix(start)) for i in items]


def _counts(index: Index, header: Header, changes: Counter[str]) -> Counter[str]:
    counts = Counter({kind: changes[kind] for kind in ("added", "updated", "removed", "unchanged")})
    pictures = int(index.images.present.sum())
    counts.update(pictures=pictures, skipped=len(header.skipped), encoded=changes["encoded"])
    return counts


def _warn_of_skipped(header: Header) -> None:
    for problem in header.skipped[:SKIPS_NAMED]:
        log.warning("skipped %s", problem)
    if (more := len(header.skipped) - SKIPS_NAMED) > 0:
        log.warning("skipped %d more, which `semalign check` lists", more)
