"""The base of everything that has checked parameters or fitted state."""

import dataclasses
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Self,
    dataclass_transform,
    get_type_hints,
)

from pydantic import Field, TypeAdapter, ValidationError

from semalign.core.errors import InputError, NotFittedError
from semalign.core.files import read_tree, write_tree
from semalign.core.registry import tag_of, tagged

Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]
PositiveGrid = Positive | Annotated[tuple[Positive, ...], Field(min_length=1)]
CountGrid = Count | Annotated[tuple[Count, ...], Field(min_length=1)]


@dataclass_transform(kw_only_default=True, eq_default=False)
class Settings:
    """Keyword arguments, declared as in a dataclass and checked against their annotations."""

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(kw_only=True, eq=False)(cls)

    def __post_init__(self) -> None:
        self.set_params(**self.get_params())

    @classmethod
    def parameter_names(cls) -> list[str]:
        """The keywords that the class takes."""
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> Self:
        """Build from a mapping, refusing unknown keys by name."""
        return cls().set_params(**{str(name): value for name, value in params.items()})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name, as in scikit-learn."""
        return {name: getattr(self, name) for name in self.parameter_names()}

    def set_params(self, /, **params: Any) -> Self:
        """Check and set some parameters, as in scikit-learn."""
        for name, value in params.items():
            if name not in self.parameter_names():
                choices = ", ".join(self.parameter_names()) or "none"
                raise InputError(f"{name}: no such parameter; the choices are {choices}")
            setattr(self, name, _checked(type(self), name, value))
        return self


class Estimator(Settings):
    """Settings, plus the state that fitting leaves in attributes whose names end in `_`.

    That state is arrays, JSON values and other estimators, so saving it needs no pickle. The
    names of parameters and fitted attributes, and the tag in the registry, are part of the
    stored format.
    """

    if not TYPE_CHECKING:  # Type checkers would then accept any attribute.

        def __getattr__(self, name):
            if name.endswith("_") and not name.startswith("_"):
                raise NotFittedError(
                    f"this {type(self).__name__} has no {name}: it is not fitted, "
                    "or its file is damaged"
                )
            return object.__getattribute__(self, name)

    def __sklearn_tags__(self) -> Any:
        """What scikit-learn's model selection asks of an estimator, without inheriting from it."""
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=True))

    def save(self, path: str | Path) -> None:
        """Write parameters and fitted state to one `.npz` file."""
        write_tree(Path(path), _pack(self))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        tree = read_tree(Path(path))
        try:
            estimator = _unpack(tree)
        except (KeyError, AttributeError, TypeError):
            estimator = None
        if not isinstance(estimator, cls):
            raise InputError(f"{path} is damaged, or does not hold a {cls.__name__}")
        return estimator


@cache
def _adapter(owner: type, name: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(owner, include_extras=True)[name])


def _checked(owner: type, name: str, value: Any) -> Any:
    try:
        parsed = _adapter(owner, name).validate_python(value)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Input ").removeprefix("Value error, ")
        raise InputError(f"{name}: {reason}, but is {value!r}") from None
    if isinstance(value, bool) and not isinstance(parsed, bool):
        raise InputError(f"{name}: should be a number, but is {value!r}")
    # scikit-learn's `clone` expects to get back the very objects that it passed.
    return value if type(parsed) is type(value) and parsed == value else parsed


def _pack(value: Any) -> Any:
    if isinstance(value, Estimator):
        state = {name: item for name, item in vars(value).items() if name.endswith("_")}
        params = value.get_params()
        return {"$estimator": tag_of(type(value)), "params": params, "state": _pack(state)}
    if isinstance(value, dict):
        return {key: _pack(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_pack(item) for item in value]
    return value


def _unpack(value: Any) -> Any:
    if isinstance(value, list):
        return [_unpack(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "$estimator" not in value:
        return {key: _unpack(item) for key, item in value.items()}
    estimator = tagged(value["$estimator"]).from_params(value["params"])
    state = _unpack(value["state"])
    vars(estimator).update({name: item for name, item in state.items() if name.endswith("_")})
    return estimator
