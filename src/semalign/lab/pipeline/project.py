"""`semalign init`: a new DVC project, made from the installed package."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError, SemalignError
from semalign.core.files import write_text
from semalign.lab.pipeline import paths, template
from semalign.lab.pipeline.outputs import pipeline_outputs
from semalign.lab.pipeline.params import Params, override, parse_yaml, read_yaml
from semalign.sources.options import SourceOptions

PROJECT_FILES = ("dvc.yaml", "dvc.lock", "params.yaml", "stages", "plots", "src", ".dvc")
FALLBACK_AUTHOR = {"user.name": "semalign", "user.email": "semalign@localhost"}


def init_project(
    folder: Path,
    source: Path | None = None,
    options: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> None:
    """Copy the pipeline and the package into `folder`, and make the first commit.

    Args:
        options: How to read the source, as fields of `SourceOptions`.
        overrides: Parameters to write over the defaults of params.yaml.
    """
    folder = folder.resolve()
    source = source.resolve() if source else None
    _check(folder, source)
    write_text(folder / paths.PARAMS, _params_text(source, options or {}, overrides or {}))
    files = template.code_files()
    for name, content in files.items():
        template.write_bytes(folder / name, content)
    template.write_bookkeeping(folder, files)
    if source and source.is_relative_to(folder):
        pattern = re.sub(r"[][*?\\ ]", r"\\\g<0>", source.relative_to(folder).as_posix())
        template.add_lines(folder / ".gitignore", [f"/{pattern}"])
    _start_repository(folder)


def read_overrides(name: str) -> dict[str, Any]:
    """The parameters in a YAML file, or in the protocol of a paper such as "ris"."""
    protocols = {file.stem: file for file in sorted(paths.PROTOCOLS.glob("*.yaml"))}
    file = protocols.get(name, Path(name))
    if not file.is_file():
        raise InputError(f"--params: {name} is no file, and none of {', '.join(protocols)}")
    return read_yaml(file)


def run_tool(folder: Path, *command: str | Path) -> None:
    """Run Git or DVC quietly, and raise what it says if it fails."""
    environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        reason = " ".join(done.stderr.split())
        raise SemalignError(f"`{' '.join(map(str, command[:4]))}` failed in {folder}: {reason}")


def _check(folder: Path, source: Path | None) -> None:
    if shutil.which("git") is None:
        raise InputError("a project needs git, which is not on the PATH")
    for pattern in [*PROJECT_FILES, "metrics", *pipeline_outputs(paths.TEMPLATE / "dvc.yaml")]:
        taken = [path.relative_to(folder) for path in folder.glob(pattern)]
        if taken:
            raise InputError(f"{folder} already holds {taken[0]}: choose a new folder")
    if source and not source.exists():
        raise InputError(f"there is no {source}")
    if source and (folder / "data").is_relative_to(source):
        raise InputError(f"the project would lie inside its source, {source}: put it beside that")


def _params_text(
    source: Path | None, options: Mapping[str, Any], overrides: Mapping[str, Any]
) -> str:
    SourceOptions.from_params(options)
    values = template.editable_yaml(paths.TEMPLATE / paths.PARAMS)
    override(values, overrides)
    if source:
        values["source"] = str(source)
    for key, value in options.items():
        section = values if key in values else values["ingest"]
        section[key] = value
    text = template.yaml_text(values)
    if overrides:
        Params.of(parse_yaml(text, paths.PARAMS)).check_sections()
    return text


def _start_repository(folder: Path) -> None:
    """DVC's experiments need a commit to start from, and an author for their own commits."""
    run_tool(folder, "git", "init")
    for key, value in FALLBACK_AUTHOR.items():
        if not subprocess.run(["git", "config", key], cwd=folder, capture_output=True).stdout:
            run_tool(folder, "git", "config", key, value)
    run_tool(folder, sys.executable, "-m", "dvc", "init", "--quiet")
    settings = ["[core]", "    analytics = false", "    check_update = false"]
    template.add_lines(folder / ".dvc/config", settings)
    files = [*PROJECT_FILES, *template.IGNORED, paths.RELEASE.name]
    run_tool(folder, "git", "add", "--", *files)
    run_tool(folder, "git", "commit", "-m", "Start a semalign project", "--", *files)
