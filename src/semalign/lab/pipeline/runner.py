"""The stages of dvc.yaml, run in this process. DVC itself spends seconds on each run."""

import hashlib
import json
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from semalign.core.errors import InputError
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.outputs import OUTPUTS, listed
from semalign.lab.pipeline.params import Params, read_yaml, value_at

COMMAND = ["python", "-m", "stages"]


@dataclass(frozen=True)
class Stage:
    """A stage of dvc.yaml, with its variables filled in."""

    name: str
    command: str
    deps: list[str]
    params: list[str]
    outs: list[str]
    is_always_changed: bool

    def reads_from(self, other: "Stage") -> bool:
        """Whether a dependency is, holds or lies in one of the other stage's outputs."""
        pairs = ((f"{dep}/", f"{out}/") for dep in self.deps for out in other.outs)
        return any(dep.startswith(out) or out.startswith(dep) for dep, out in pairs)


class StageInputs(NamedTuple):
    """All that decides a stage's outputs, as dvc.lock records it."""

    command: str
    digests: dict[str, str | None]
    params: dict[str, Any]


def read_stages(values: dict[str, Any]) -> Iterator[Stage]:
    """The stages under these parameters, each after those that it reads from."""
    values = {"source": paths.EMOJI.as_posix()} | values
    for name, definition in _definitions().items():
        if "foreach" not in definition:
            yield _filled_stage(name, definition, values)
            continue
        items = definition["foreach"]
        if isinstance(items, str):
            items = value_at(values, items.removeprefix("${").removesuffix("}")) or []
        for key in items:
            item = items[key] if isinstance(items, dict) else key
            variables = values | {"key": key, "item": item}
            yield _filled_stage(f"{name}@{key}", definition["do"], variables)


class Runner:
    """Runs stages in a folder that holds a params.yaml, and again only if their inputs change.

    It takes the code and the source to stay as they are while it lives.

    Args:
        project: A DVC project whose outputs are copied, where it made them from the same inputs.
    """

    def __init__(self, folder: Path, project: Path | None = None) -> None:
        self.folder = folder.absolute()
        self._project = (project or folder).absolute()
        self._locked = read_yaml(project / paths.LOCK).get("stages", {}) if project else {}
        self._project_digest = cache(lambda name: _digest(self._project / name))
        self._last_inputs: dict[str, StageInputs] = {}

    def run(self, target: str | None = None, with_target: bool = True) -> None:
        """Bring every stage up to date, or only `target` and those that it reads from."""
        with chdir(self.folder):
            values = read_yaml(paths.PARAMS)
            params = Params.of(values)
            stages = list(read_stages(values))
            if target:
                stages = _upstream(stages, target)
            if not with_target:
                stages.pop()
            for stage in stages:
                inputs = self._inputs(stage, values)
                if self._last_inputs.pop(stage.name, None) != inputs:
                    _remove(stage.outs)
                    if not self._copy_from_project(stage, inputs):
                        _call(stage, params)
                self._last_inputs[stage.name] = inputs

    def _inputs(self, stage: Stage, values: dict[str, Any]) -> StageInputs:
        digests = {}
        for name in stage.deps:
            is_made_here = Path(name).is_relative_to(paths.DATA)
            digests[name] = _digest(Path(name)) if is_made_here else self._project_digest(name)
        params = {key: value_at(values, key) for key in stage.params}
        return StageInputs(stage.command, digests, params)

    def _copy_from_project(self, stage: Stage, inputs: StageInputs) -> bool:
        locked = self._locked.get(stage.name)
        if locked is None or stage.is_always_changed:
            return False
        locked_params = locked.get("params", {}).get(paths.PARAMS.name, {})
        if inputs != StageInputs(locked["cmd"], _locked_digests(locked, "deps"), locked_params):
            return False
        if _locked_digests(locked, "outs") != {o: self._project_digest(o) for o in stage.outs}:
            return False
        for output in map(Path, stage.outs):
            original = self._project / output
            output.parent.mkdir(parents=True, exist_ok=True)
            copy = shutil.copytree if original.is_dir() else shutil.copyfile
            copy(original, output)
        return True


@cache
def _definitions() -> dict[str, Any]:
    return read_yaml(paths.TEMPLATE / "dvc.yaml")["stages"]


def _filled_stage(name: str, definition: dict[str, Any], variables: dict[str, Any]) -> Stage:
    def filled(text: str) -> str:
        return re.sub(r"\$\{([\w.]+)\}", lambda match: str(value_at(variables, match[1])), text)

    return Stage(
        name=name,
        command=filled(str(definition["cmd"])),
        deps=[filled(text) for text in listed(definition, "deps")],
        params=[filled(text) for text in listed(definition, "params")],
        outs=[filled(text) for text in listed(definition, *OUTPUTS)],
        is_always_changed=definition.get("always_changed", False),
    )


def _upstream(stages: list[Stage], target: str) -> list[Stage]:
    """The stages that the target needs, in order, and then the target."""
    needed: list[Stage] = []
    for stage in reversed(stages):
        if stage.name == target or any(later.reads_from(stage) for later in needed):
            needed.insert(0, stage)
    return needed


def _call(stage: Stage, params: Params) -> None:
    words = stage.command.split()
    if words[:3] != COMMAND:
        raise InputError(f"only DVC can run the stage {stage.name}: queue experiments instead")
    if str(paths.TEMPLATE) not in sys.path:
        sys.path.insert(0, str(paths.TEMPLATE))
    script, *arguments = words[3:]
    import_module(f"stages.{script}").main(params, *arguments)


def _remove(outputs: list[str]) -> None:
    for path in map(Path, outputs):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _locked_digests(locked: dict[str, Any], section: str) -> dict[str, str | None]:
    return {file["path"]: file.get("md5") for file in locked.get(section, ())}


def _digest(path: Path) -> str | None:
    """The MD5 that DVC gives a file or folder. Where the two differ, a stage reruns needlessly."""
    if path.is_file():
        status = path.stat()
        return _file_digest(path.absolute(), status.st_ino, status.st_mtime_ns, status.st_size)
    if not path.is_dir():
        return None
    files = (file for file in path.rglob("*") if file.is_file() and file.suffix != ".pyc")
    names = sorted(file.relative_to(path).as_posix() for file in files)
    listing = [{"md5": _digest(path / name), "relpath": name} for name in names]
    return hashlib.md5(json.dumps(listing).encode()).hexdigest() + ".dir"


@cache
def _file_digest(path: Path, *stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest()
