"""Bring an outside method's file into a queued experiment, which has only what Git tracks."""

import os
import shutil
from pathlib import Path

from semalign.core.errors import InputError
from semalign.core.files import write_text
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params


def main(params: Params, name: str) -> None:
    path = (params.outside or {})[name]
    workspace = Path(os.environ.get("DVC_ROOT", ".")).resolve()
    if not (original := workspace / path).exists() and not path.exists():
        raise InputError(f"outside.{name}: there is no {path}")
    is_tracked = path.exists() and path.resolve().is_relative_to(Path.cwd())
    if path.resolve() != original.resolve() and not is_tracked:
        if not path.resolve().is_relative_to(workspace / ".dvc/tmp"):
            raise InputError(
                f"outside.{name}: a queued experiment cannot reach {path}: make it absolute"
            )
        shutil.rmtree(path, ignore_errors=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if original.is_dir() else shutil.copyfile)(original, path)
    write_text(paths.DATA / "outside" / name, f"{path}\n")
