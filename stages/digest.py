"""The stage `digest`, which runs every time, for the files that DVC does not watch or copy."""

import os
import shutil
from pathlib import Path

from semalign.core.digests import short_digest
from semalign.core.errors import InputError
from semalign.core.files import write_json
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params
from semalign.media.reading import facts_of
from semalign.sources.items import Item
from semalign.sources.loading import list_source
from semalign.sources.options import SourceOptions

FEATURE_SUFFIXES = (".mat", ".npz")


def main(params: Params) -> None:
    """Write a digest of the source's files outside `source`, so that a change reruns `ingest`."""
    for name, entry in (params.own or {}).items():
        bring_from_workspace(f"own.{name}.file", Path(entry["file"]))
    for name, path in (params.outside or {}).items():
        bring_from_workspace(f"outside.{name}", path)
    contents = [
        (item.id, item.digest, item.captions, item.labels, sorted(item.columns.items()))
        for item in unwatched_items(params)
    ]
    write_json(paths.DIGEST, {"items": len(contents), "digest": short_digest(contents)})


def unwatched_items(params: Params) -> list[Item]:
    """The source's items, with what their side files say, if any picture lies outside it."""
    if params.source.suffix.lower() in FEATURE_SUFFIXES:
        return []
    options = params.build(SourceOptions, "ingest")
    try:
        inventory = list_source(params.source, options)
    except InputError:  # A source of features has no pictures, and `ingest` reports any fault.
        return []
    watched = f"{params.source.resolve()}{os.sep}"
    if all(os.path.realpath(path).startswith(watched) for path in inventory.paths):
        return []
    facts = facts_of(inventory.paths)  # Reads only the files whose size or time has changed.
    return inventory.collection(facts).items


def bring_from_workspace(key: str, path: Path) -> None:
    """Copy a method's file into a queued experiment, which has only what Git tracks."""
    workspace = Path(os.environ.get("DVC_ROOT", ".")).resolve()
    original = workspace / path
    is_tracked = path.exists() and path.resolve().is_relative_to(Path.cwd())
    if is_tracked or not original.exists() or original.resolve() == path.resolve():
        return
    if not path.resolve().is_relative_to(workspace / ".dvc/tmp"):
        raise InputError(f"{key}: a queued experiment cannot reach {path}: make it absolute")
    shutil.rmtree(path, ignore_errors=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    copy = shutil.copytree if original.is_dir() else shutil.copyfile
    copy(original, path)
