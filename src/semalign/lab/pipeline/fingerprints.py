"""Digests of the code that a function or class can reach, so that a stage reruns for no other.

The unit is a module's top-level definition. Comments, docstrings, layout and the annotations of
functions do not count.
"""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from semalign.core.estimator import Estimator
from semalign.core.registry import CLASSIFIERS, IMAGE_ENCODERS, METHODS, TEXT_ENCODERS, Entry

WHOLE, ON_IMPORT = "*", ""
"""Names for all of a module, and for its statements that define nothing."""


class Symbol(NamedTuple):
    module: str
    name: str = WHOLE

    @classmethod
    def at(cls, location: str) -> "Symbol":
        return cls(*f"semalign.{location}".split(":"))


CATALOGUES = {
    *(Symbol.at(f"storage.registry:{name}") for name in ("MAIN_METHODS", "BASELINES", "ENTRIES")),
    *(Symbol.at(f"pipeline.params:{name}") for name in ("ENCODERS", "STAGE_SECTIONS")),
}
"""These list classes that a stage may never touch, so a new line in them reruns nothing."""


class Code:
    """The source of a project: its `stages`, and the package in the folder `src`."""

    def __init__(self, project: Path, src: Path) -> None:
        self._roots = {"stages": project, "semalign": src}
        self._module, self._reads = cache(self._parse), cache(self._read)

    def digest(self, *roots: Symbol) -> str:
        sources = (self._reads(symbol)[0] for symbol in sorted(self.reach(*roots)))
        return hashlib.sha256("".join(sources).encode()).hexdigest()

    def reach(self, *roots: Symbol) -> set[Symbol]:
        found, waiting = set(), list(roots)
        while waiting:
            if (symbol := waiting.pop()) not in found and symbol not in CATALOGUES:
                found.add(symbol)
                waiting += self._reads(symbol)[1]
        return found

    def _parse(self, module: str) -> "Module | None":
        if root := self._roots.get(module.partition(".")[0]):
            path = root.joinpath(*module.split("."))
            for file in (path / "__init__.py", path.with_suffix(".py")):
                if file.is_file():
                    return Module(module, file)
        return None

    def _read(self, symbol: Symbol) -> tuple[str, list[Symbol]]:
        """A symbol's own source, and the symbols that it uses."""
        if (module := self._module(symbol.module)) is None:
            return f"{symbol}\n", []
        if symbol.name == WHOLE:
            return "", [Symbol(symbol.module, name) for name in module.statements]
        statements = module.statements.get(symbol.name, [])
        used = [Symbol(symbol.module, ON_IMPORT), *self._imported(module, symbol.name)]
        used += [found for statement in statements for found in self._uses(module, statement)]
        return "".join(f"{ast.unparse(statement)}\n" for statement in statements), used

    def _imported(self, module: "Module", name: str) -> Iterator[Symbol]:
        for origin in module.imports.get(name, ()):
            yield Symbol(".".join(origin)) if self._module(".".join(origin)) else origin

    def _uses(self, module: "Module", node: ast.AST, is_base: bool = False) -> Iterator[Symbol]:
        match node:
            case ast.Attribute(ast.Name(owner), name) if modules := [
                found.module for found in self._imported(module, owner) if found.name == WHOLE
            ]:
                named = [Symbol(found, name) for found in modules]
            case ast.Name(name) if name in module.statements or name in module.imports:
                named = [Symbol(module.name, name), *self._imported(module, name)]
            case ast.Call(ast.Name(Entry.__name__), [_, ast.Constant(str(location)), *_]):
                named = [Symbol.at(location)]
            case ast.Constant(str(name)) if name in METHODS:
                named = [Symbol.at(METHODS[name].location)]
            case _:
                named, bases = [], getattr(node, "bases", ())
                for child in ast.iter_child_nodes(node):
                    yield from self._uses(module, child, child in bases)
        yield from named
        if not is_base:  # `TextEncoder.load` may give any of its subclasses.
            yield from (subclass for symbol in named for subclass in _subclasses().get(symbol, ()))


class Module:
    """A file's statements by the name that they define, and where its other names come from."""

    def __init__(self, name: str, file: Path) -> None:
        self.name = name
        self.statements: dict[str, list[ast.stmt]] = defaultdict(list)
        self.imports: dict[str, list[Symbol]] = defaultdict(list)
        tree = ast.parse(file.read_bytes(), file)
        package = name if file.stem == "__init__" else name.rpartition(".")[0]
        for node in ast.walk(tree):
            _strip(node)
            for alias, origin in _imports(node, package):
                self.imports[alias].append(origin)
        for statement in tree.body:
            match statement:
                case ast.FunctionDef(name) | ast.ClassDef(name):
                    self.statements[name].append(statement)
                case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                    self.statements[name].append(statement)
                case ast.Import() | ast.ImportFrom() | ast.If(ast.Name("TYPE_CHECKING")):
                    pass
                case _:
                    self.statements[ON_IMPORT].append(statement)


def _strip(node: ast.AST) -> None:
    if isinstance(node, ast.arg):
        node.annotation = None
    if isinstance(node, ast.FunctionDef):
        node.returns = None
    if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
        node.body = [
            statement
            for statement in node.body
            if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        ]


def _imports(node: ast.AST, package: str) -> Iterator[tuple[str, Symbol]]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield alias.asname or alias.name.partition(".")[0], Symbol(alias.name)
    if isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            name = ON_IMPORT if alias.name == WHOLE else alias.asname or alias.name
            yield name, Symbol(module, alias.name)


@cache
def _subclasses() -> dict[Symbol, list[Symbol]]:
    """The encoders and classifiers that extend each base. Methods have digests of their own."""
    subclasses = defaultdict(list)
    for entry in (*IMAGE_ENCODERS.values(), *TEXT_ENCODERS.values(), *CLASSIFIERS.values()):
        for base in entry.cls.__mro__:
            if base not in Estimator.__mro__:
                subclasses[Symbol(base.__module__, base.__name__)].append(Symbol.at(entry.location))
    return subclasses
