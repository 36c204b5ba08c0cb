"""Reading a new source as a trained model's own was read, as far as the two are alike."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from semalign.core.errors import InputError
from semalign.sources.layouts.discovery import Found, find_tables
from semalign.sources.options import SourceOptions
from semalign.sources.source import Source
from semalign.sources.tables.columns import OPTIONS, cell_texts

_OTHERS = ("image_folder", "label_separator", "add_unlisted", "encoding", "no_label")


def adopt_usual(source: Source, usual: Mapping[str, Any]) -> SourceOptions:
    """The source's options, with those of `usual` that fit it and that were not given."""
    own, standard = source.options, SourceOptions().get_params()
    model = SourceOptions.from_params(usual).get_params()
    names = (*OPTIONS.values(), *_OTHERS)
    offered = {n: model[n] for n in names if getattr(own, n) == standard[n] != model[n]}
    # UTF-8 read as cp1252 would be garbled in silence, so the source's own encoding goes first.
    encodings = [own.encoding, offered.pop("encoding", own.encoding)] if offered else []
    for encoding in dict.fromkeys(encodings):
        options = replace(own, encoding=encoding)
        with suppress(InputError):  # The reading itself reports it.
            for found in find_tables(Source(source.path, replace(options, **offered))):
                return replace(options, **{n: v for n, v in offered.items() if _fits(n, v, found)})
    return own


def _fits(option: str, value: Any, found: Found) -> bool:
    if option in OPTIONS.values():
        return all(map(found.has, [value] if isinstance(value, str) else value or []))
    if option == "label_separator":
        cells = (text for _, cells in found.table.rows for text in cell_texts(list(cells)))
        return not any("|" in text for text in cells)
    return option != "image_folder" or (found.file.parent / value.replace("\\", "/")).is_dir()
