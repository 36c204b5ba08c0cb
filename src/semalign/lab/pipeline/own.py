"""A researcher's own method: a class in their own file, named under `own` in params.yaml."""

import inspect
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from semalign.core.errors import InputError
from semalign.lab.methods.custom import CustomMethod
from semalign.lab.methods.method import Method
from semalign.lab.pipeline.params import Params


def own_method(params: Params, name: str) -> Method:
    """Import the class and give it its parameters, and the run's `seed` if it takes one."""
    arguments = dict((params.own or {})[name])
    file = Path(arguments.pop("file"))
    class_name = arguments.pop("class")
    cls = getattr(_import_file(file, name), class_name, None)
    if not inspect.isclass(cls):
        raise InputError(f"own.{name}.class: {file} has no class {class_name!r}")
    signature = inspect.signature(cls)
    if "seed" in signature.parameters:
        arguments.setdefault("seed", params.seed)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise InputError(f"own.{name}: {class_name} {error}") from None
    estimator = cls(**arguments)
    return estimator if isinstance(estimator, Method) else CustomMethod.wrapping(estimator)


def _import_file(path: Path, name: str) -> ModuleType:
    """Import a Python file, or a package's folder, from wherever it lies."""
    script = path / "__init__.py" if path.is_dir() else path
    spec = spec_from_file_location(f"semalign_own_{name}", script.absolute())
    if not (script.is_file() and spec and spec.loader):
        raise InputError(f"own.{name}.file: there is no Python file {script}")
    module = module_from_spec(spec)
    sys.modules[spec.name] = module
    try:
        spec.loader.exec_module(module)
    except ModuleNotFoundError as error:
        neighbour = script.parent / str(error.name)
        if not (neighbour.is_dir() or neighbour.with_suffix(".py").is_file()):
            raise
        raise InputError(
            f"own.{name}: {script} imports {error.name}, in which DVC would miss a change. Keep "
            f"both in a folder with an __init__.py, name that folder as `file`, and write "
            f"`from . import {error.name}`"
        ) from None
    return module
