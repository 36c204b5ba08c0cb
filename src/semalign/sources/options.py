"""The parameters that say how to read a source."""

from dataclasses import field
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from semalign.core.estimator import Count, Settings
from semalign.core.features import FeatureKind

Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]
Variable = Literal[
    "I_tr", "T_tr", "L_tr", "I_te", "T_te", "L_te", "I_db", "T_db", "L_db", "I", "T", "L"
]


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError("should be an encoding such as utf-8, utf-16 or cp1252") from None
    return name


class SourceOptions(Settings):
    """Each layout reads the options that concern it. See docs/sources.md."""

    on_bad_item: Literal["fail", "skip"] = "fail"
    min_class_size: Count = 5
    top_classes: Count | None = None
    id_column: Name | None = "id"
    image_column: Name = "image"
    text_columns: tuple[Name, ...] | Name = ("text",)
    label_column: Name | None = "label"
    split_column: Name | None = "split"
    label_separator: Name = "|"
    no_label: tuple[Annotated[str, Field(coerce_numbers_to_str=True)], ...] | None = None
    image_folder: Name = "."
    add_unlisted: bool = False
    folder_labels: bool | None = None
    encoding: Annotated[str, AfterValidator(_text_encoding)] = "utf-8"
    variables: dict[Variable, Name] = field(default_factory=dict)
    image_kind: FeatureKind | None = None
    text_kind: FeatureKind | None = None
