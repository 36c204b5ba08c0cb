"""params.yaml: typed top-level keys, and a section for each stage or method."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, Self, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from semalign.core.errors import InputError
from semalign.core.estimator import Count, NonNegative, PositiveGrid, Seed, Settings, Share
from semalign.core.registry import (
    BASELINES,
    IMAGE_ENCODERS,
    MAIN_METHODS,
    METHODS,
    TEXT_ENCODERS,
)
from semalign.lab.datasets.splits import EvaluateOn, TestFraction
from semalign.lab.methods.method import Method, method_class
from semalign.lab.pipeline import paths
from semalign.lab.semantics.classifier import ClassifierName
from semalign.lab.semantics.similarity import Floor, Similarities

S = TypeVar("S", bound=Settings)

STAGE_SECTIONS = {
    "ingest": "sources.options:SourceOptions",
    "split": "lab.datasets.splits:Splitter",
    "descriptors": "lab.features.sift:DenseSift",
    "codebook": "lab.features.codebook:Codebook",
    "image_features": "lab.features.visual_words:VisualWords",
    "lda": "lab.features.lda:LDA",
    "tfidf": "lab.features.tfidf:TfIdf",
    "neural_image": "encoders.neural:NeuralImageEncoder",
    "neural_text": "encoders.neural:NeuralTextEncoder",
    "logistic": "lab.semantics.logistic:LogisticClassifier",
    "kernel": "lab.semantics.kernel:KernelClassifier",
    "evaluate": "lab.evaluation.protocol:Protocol",
}
"""The class whose parameters each section holds. Every method has a section too."""


class Params(Settings):
    """The top-level keys. The comments in params.yaml give their choices."""

    source: Path = paths.EMOJI
    seed: Seed = 0
    test_fraction: TestFraction = 0.3
    evaluate_on: EvaluateOn = "test"
    rho: NonNegative = 0.01
    text_fraction: Share = 1.0
    image_encoder: str = "sift"
    text_encoder: str = "lda"
    classifier: ClassifierName = "logistic"
    class_names: bool = False
    similarity: Similarities = "dot"
    kl_floor: Floor = 1e-3
    sharpening: PositiveGrid = 1.0
    transductive: bool = False
    out_of_fold: bool = True
    baselines: tuple[str, ...] = ()
    own: dict[str, dict[str, Any]] | None = None
    outside: dict[str, Path] | None = None
    on_bad_item: Literal["fail", "skip"] = "fail"
    min_class_size: Count = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._sections: dict[str, Any] = {}

    @classmethod
    def read(cls, path: Path = paths.PARAMS) -> Self:
        """Read a project's parameters."""
        if not path.is_file():
            raise InputError(f"there is no {path}: run this in a project, as `semalign init` makes")
        return cls.of(read_yaml(path))

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Check the top level now. A section is checked when its class is imported and built."""
        top_level = dict(values)
        sections = {name: top_level.pop(name, None) or {} for name in (*STAGE_SECTIONS, *METHODS)}
        with _prefixing_errors("params.yaml: "):
            params = cls.from_params(top_level)
            params._check_choices()
            params._check_added_methods()
        params._sections = sections
        return params

    @property
    def fitted_methods(self) -> list[str]:
        """The methods that are stored in the project's model."""
        return [*MAIN_METHODS, *self.baselines]

    @property
    def methods(self) -> list[str]:
        """Every method that is scored."""
        return [*self.fitted_methods, *(self.own or {}), *(self.outside or {})]

    def build(self, cls: type[S], section: str) -> S:
        """Make `cls` from a section, and from the top-level keys that it has fields for."""
        values = self._sections.get(section, {})
        if not isinstance(values, dict):
            raise InputError(f"params.yaml: {section} should hold keys and values")
        fields = cls.parameter_names()
        shared = {name: value for name, value in self.get_params().items() if name in fields}
        misplaced = shared.keys() & values.keys()
        with _prefixing_errors(f"params.yaml: {section}."):
            if misplaced:
                raise InputError(f"{min(misplaced)}: this key belongs at the top level")
            return cls.from_params(shared | values)

    def method(self, name: str) -> Method:
        """One of `fitted_methods`, not yet fitted."""
        return self.build(method_class(name), name)

    def check_sections(self) -> None:
        """Raise the error that the first wrong key or value would stop a stage with."""
        for section, location in STAGE_SECTIONS.items():
            self.build(resolve_name(f"semalign.{location}"), section)
        for name in self.fitted_methods:
            self.method(name)

    def _check_choices(self) -> None:
        chosen = [
            ("image_encoder", self.image_encoder, IMAGE_ENCODERS),
            ("text_encoder", self.text_encoder, TEXT_ENCODERS),
            *(("baselines", name, BASELINES) for name in self.baselines),
        ]
        for key, name, choices in chosen:
            if name not in choices:
                raise InputError(f"{key}: {name!r} is none of {', '.join(choices)}")

    def _check_added_methods(self) -> None:
        taken = {*METHODS, "match"}
        for key in ("own", "outside"):
            for name in getattr(self, key) or {}:
                # Each has files of its name, and some file systems ignore letter case.
                if name.lower() in taken or not re.fullmatch(r"[A-Za-z]\w*", name):
                    raise InputError(
                        f"{key}: {name!r} should be a new name, of letters, digits and underscores"
                    )
                taken.add(name.lower())
        for name, entry in (self.own or {}).items():
            if not all(isinstance(entry.get(key), str) for key in ("file", "class")):
                raise InputError(f"own.{name}: should name a `file`, and a `class` in it")


def flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Parameters by dotted name, with tuples for lists."""
    found: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, dict):
            found |= flat(value, f"{prefix}{key}.")
        else:
            found[f"{prefix}{key}"] = _hashable(value)
    return found


def value_at(values: Mapping[str, Any], key: str) -> Any:
    """The value or section that a dotted name stands for, or None."""
    found: Any = values
    for part in key.split("."):
        found = found.get(part) if isinstance(found, Mapping) else None
    return found


def override(values: dict[str, Any], overrides: Mapping[str, Any]) -> None:
    """Write `overrides` over `values`. A section keeps the keys that they do not name."""
    for key, value in overrides.items():
        if isinstance(value, dict) and isinstance(values.get(key), dict):
            override(values[key], value)
        else:
            values[key] = value


def read_yaml(path: Path) -> dict[str, Any]:
    """A YAML file's keys and values; none if there is no such file."""
    return parse_yaml(path.read_bytes(), path) if path.exists() else {}


def parse_yaml(text: str | bytes, origin: object) -> dict[str, Any]:
    """Parse YAML as DVC does, for which 1e-05 is a number. Errors name the `origin`."""
    try:
        values = YAML(typ="safe").load(text) or {}
    except YAMLError as error:
        raise InputError(f"{origin}: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise InputError(f"{origin}: should hold keys and values")
    return values


def _hashable(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    return tuple(flat(value).items()) if isinstance(value, dict) else value


@contextmanager
def _prefixing_errors(prefix: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None
