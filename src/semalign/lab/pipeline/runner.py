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
from typing import Any

from semalign.core.errors import InputError
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.outputs import OUTPUTS, listed
from semalign.lab.pipeline.params import Params, read_yaml

COMMAND = ["python", "-m", "stages"]


@dataclass(frozen=True)
class Stage:
    name: str
    command: str
    deps: list[str]
    params: list[str]
    outs: list[str]

    def reads_from(self, other: "Stage") -> bool:
        pairs = ((f"{dep}/", f"{out}/") for dep in self.deps for out in other.outs)
        return any(dep.startswith(out) or out.startswith(dep) for dep, out in pairs)


def read_stages(values: dict[str, Any]) -> Iterator[Stage]:
    """The stages under these parameters. dvc.yaml lists each after those that it reads from."""
    for name, stage in read_yaml(paths.TEMPLATE / "dvc.yaml")["stages"].items():
        if "foreach" not in stage:
            yield _stage(name, stage, values)
            continue
        items = values[each[2:-1]] if isinstance(each := stage["foreach"], str) else each
        for key in items or ():
            item = items[key] if isinstance(items, dict) else key
            yield _stage(f"{name}@{key}", stage["do"], values | {"key": key, "item": item})


class Runner:
    """Runs stages in a folder that holds a params.yaml, and again only if their inputs change.

    Args:
        lender: A project whose outputs are copied, where DVC made them from the same inputs.
    """

    def __init__(self, folder: Path, lender: Path | None = None) -> None:
        self.folder, self.lender = folder.absolute(), (lender or folder).absolute()
        self._lock = read_yaml(lender / paths.LOCK).get("stages", {}) if lender else {}
        self._inputs: dict[str, Any] = {}

    def run(self, target: str | None = None, with_target: bool = True) -> None:
        """Bring `target`, or every stage, up to date."""
        with chdir(self.folder):
            values = read_yaml(paths.PARAMS)
            params, stages = Params.of(values), list(read_stages(values))
            for stage in _upstream(stages, target, with_target) if target else stages:
                deps = {d: _digest(self.folder / d) or _digest(self.lender / d) for d in stage.deps}
                inputs = stage.command, deps, {key: values.get(key) for key in stage.params}
                if self._inputs.pop(stage.name, None) != inputs:
                    _remove(stage.outs)
                    if not self._borrow(stage, inputs):
                        _call(stage, params)
                self._inputs[stage.name] = inputs

    def _borrow(self, stage: Stage, inputs: Any) -> bool:
        locked = self._lock.get(stage.name, {})
        deps, outs = (
            {file["path"]: file.get("md5") for file in locked.get(side, ())}
            for side in ("deps", "outs")
        )
        if inputs != (locked.get("cmd"), deps, locked.get("params", {}).get(paths.PARAMS.name, {})):
            return False
        if outs != {out: _digest(self.lender / out) for out in stage.outs}:
            return False
        for out in map(Path, stage.outs):
            out.parent.mkdir(parents=True, exist_ok=True)
            copy = shutil.copytree if (self.lender / out).is_dir() else shutil.copyfile
            copy(self.lender / out, out)
        return True


def _stage(name: str, stage: dict[str, Any], values: dict[str, Any]) -> Stage:
    def filled(text: str) -> str:
        return re.sub(r"\$\{(\w+)\}", lambda match: str(values[match[1]]), text)

    lists = listed(stage, "deps"), listed(stage, "params"), listed(stage, *OUTPUTS)
    return Stage(name, filled(str(stage["cmd"])), *(list(map(filled, names)) for names in lists))


def _upstream(stages: list[Stage], target: str, with_target: bool) -> list[Stage]:
    needed: list[Stage] = []
    for stage in reversed(stages):
        if stage.name == target or any(later.reads_from(stage) for later in needed):
            needed.insert(0, stage)
    return needed if with_target else needed[:-1]


def _call(stage: Stage, params: Params) -> None:
    if (words := stage.command.split())[:3] != COMMAND:
        raise InputError(f"only DVC can run the stage {stage.name}: queue experiments instead")
    if str(paths.TEMPLATE) not in sys.path:
        sys.path.insert(0, str(paths.TEMPLATE))
    import_module(f"stages.{words[3]}").main(params, *words[4:])


def _remove(outs: list[str]) -> None:
    for path in filter(Path.exists, map(Path, outs)):
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def _digest(path: Path) -> str | None:
    """As dvc.lock has it. Should the two ever differ, a stage runs that need not have."""
    if path.is_file():
        return _file_digest(path, (stat := path.stat()).st_mtime_ns, stat.st_size)
    if not path.is_dir():
        return None
    files = (file for file in path.rglob("*") if file.is_file() and file.suffix != ".pyc")
    names = sorted(file.relative_to(path).as_posix() for file in files)
    listing = [{"md5": _digest(path / name), "relpath": name} for name in names]
    return hashlib.md5(json.dumps(listing).encode()).hexdigest() + ".dir"


@cache
def _file_digest(path: Path, written: int, size: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest()
