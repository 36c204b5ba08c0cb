"""params.yaml: typed top-level keys, and a section for each stage or method."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, Self, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from semalign.core.errors import InputError
from semalign.core.estimator import Count, NonNegative, Seed, Settings, Share
from semalign.core.registry import (
    BASELINES,
    IMAGE_ENCODERS,
    MAIN_METHODS,
    METHODS,
    TEXT_ENCODERS,
)
from semalign.lab.datasets.splits import EvaluateOn, TestFraction
from semalign.lab.methods.method import Method, method_class
from semalign.lab.semantics.classifier import ClassifierName
from semalign.lab.semantics.similarity import Floor, Similarities

S = TypeVar("S", bound=Settings)

ENCODERS = {"image_encoder": IMAGE_ENCODERS, "text_encoder": TEXT_ENCODERS}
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


class Params(Settings):
    """The top-level keys. docs/parameters.md describes each."""

    source: Path = Path("data/emoji")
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
    transductive: bool = False
    out_of_fold: bool = True
    baselines: tuple[str, ...] = ()
    outside: dict[str, Path] | None = None
    on_bad_item: Literal["fail", "skip"] = "fail"
    min_class_size: Count = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._sections: dict[str, Any] = {}

    @classmethod
    def read(cls, path: Path = Path("params.yaml")) -> Self:
        """Check the top level now, and each section when it is built."""
        if not path.is_file():
            raise InputError(f"there is no {path}: run this in a project, as `semalign init` makes")
        return cls.of(read_yaml(path))

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        values = dict(values)
        with _naming("params.yaml: "):
            sections = {name: values.pop(name, None) or {} for name in (*STAGE_SECTIONS, *METHODS)}
            params = cls.from_params(values)
            params._check_names()
        params._sections = sections
        return params

    @property
    def fitted_methods(self) -> list[str]:
        return [*MAIN_METHODS, *self.baselines]

    @property
    def methods(self) -> list[str]:
        return [*self.fitted_methods, *(self.outside or {})]

    def build(self, cls: type[S], section: str) -> S:
        """Make `cls` from a section, and from the top-level keys that it has fields for."""
        values = self._sections.get(section, {})
        if not isinstance(values, dict):
            raise InputError(f"params.yaml: {section} should hold keys and values")
        shared = {
            name: value for name, value in vars(self).items() if name in cls.parameter_names()
        }
        with _naming(f"params.yaml: {section}."):
            if misplaced := shared.keys() & values.keys():
                raise InputError(f"{min(misplaced)}: this key belongs at the top level")
            return cls.from_params(shared | values)

    def method(self, name: str) -> Method:
        return self.build(method_class(name), name)

    def check_sections(self) -> None:
        for section, location in STAGE_SECTIONS.items():
            self.build(resolve_name(f"semalign.{location}"), section)
        for name in self.fitted_methods:
            self.method(name)

    def _check_names(self) -> None:
        for key, choices in ENCODERS.items():
            if (name := getattr(self, key)) not in choices:
                raise InputError(f"{key}: {name!r} is none of {', '.join(choices)}")
        if unknown := [name for name in self.baselines if name not in BASELINES]:
            raise InputError(f"baselines: {unknown[0]!r} is none of {', '.join(BASELINES)}")
        for name in self.outside or {}:
            if name in METHODS or not re.fullmatch(r"[A-Za-z]\w*", name):
                raise InputError(
                    f"outside: {name!r} should be a new name, of letters, digits and underscores"
                )


def read_yaml(path: Path) -> dict[str, Any]:
    return parse_yaml(path.read_bytes(), path) if path.exists() else {}


def parse_yaml(text: str | bytes, origin: object) -> dict[str, Any]:
    """With DVC's parser, for which 1e-05 is a number."""
    try:
        values = YAML(typ="safe").load(text) or {}
    except YAMLError as error:
        raise InputError(f"{origin}: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise InputError(f"{origin}: should hold keys and values")
    return values


@contextmanager
def _naming(prefix: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None
