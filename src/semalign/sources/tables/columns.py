"""Which column of a table holds what."""

from collections.abc import Sequence
from pathlib import Path

from semalign.core.errors import InputError
from semalign.sources.options import SourceOptions
from semalign.sources.text import first_few, normalised, option_name

COLUMN_OPTIONS = {
    "id": "id_column",
    "image": "image_column",
    "text": "text_columns",
    "label": "label_column",
    "split": "split_column",
}
"""The roles that a column can have, each with the option that names it."""

_FILE_NAMES = (
    *("file_name", "filename", "image_name", "image_path", "image_file", "file_path", "filepath"),
    *("image_file_name", "image_filename", "img", "img_path", "sourcefile", "path", "image_id"),
)
SYNONYMS = {
    "image": (*_FILE_NAMES, *(name.replace("_", " ") for name in _FILE_NAMES)),
    "text": ("caption", "captions", "sentence", "sentences"),
    "label": ("labels",),
}
"""What published layouts call a column. They count in a table that lacks the standard name."""

_TOOLS_SYNONYMS = (
    ("comment_number", "text", "comment"),  # Flickr30k
    ("sentids", "text", "raw"),
    ("annotation_id", "label", "choice"),  # Label Studio
)
"""Names that are synonyms only beside another column: that column, the role, and the name."""


def find_columns(
    path: Path, header: list[str], options: SourceOptions, notes: list[str]
) -> tuple[dict[str, list[int]], dict[str, int]]:
    """The positions of each role's columns, and the position of each other column by its name."""
    wanted = wanted_columns(options, header)
    roles = {
        role: [position for name in names for position in _positions(path, header, role, name)]
        for role, names in wanted.items()
    }
    taken = {position for positions in roles.values() for position in positions}
    others: dict[str, int] = {}
    for position, name in enumerate(header):
        if name and position not in taken:
            while name in roles or name in others:
                name += "_"
            others[name] = position
    for role in ("text", "label"):
        if others and wanted[role] and not roles[role]:
            notes.append(
                f"{path} has no column {role!r}; if one of {first_few(list(others), 12)} holds it, "
                f"set {option_name(COLUMN_OPTIONS[role])}"
            )
    return roles, others


def wanted_columns(options: SourceOptions, header: Sequence[str] = ()) -> dict[str, list[str]]:
    """The names that the options ask for, by role, or their synonyms in a `header`."""
    wanted = {role: as_names(getattr(options, option)) for role, option in COLUMN_OPTIONS.items()}
    titles = set(map(normalised, header))
    free = titles - {normalised(name) for names in wanted.values() for name in names}
    synonyms = {role: list(names) for role, names in SYNONYMS.items()}
    for sign, role, name in _TOOLS_SYNONYMS:
        if sign in titles:
            synonyms[role].append(name)
    for role, names in synonyms.items():
        if wanted[role] == [role] and role not in titles:
            wanted[role] = [next((name for name in names if name in free), role)]
    return wanted


def as_names(option: str | Sequence[str] | None) -> list[str]:
    """The none, one or several columns that an option names."""
    return [option] if isinstance(option, str) else list(option or ())


def expected_names(options: SourceOptions) -> list[str]:
    """The normalised names by which a header is known, the image column's first."""
    names = [name for choice in wanted_columns(options).values() for name in choice]
    return [*map(normalised, [options.image_column, *names]), *SYNONYMS["image"], *SYNONYMS["text"]]


def _positions(path: Path, header: Sequence[str], role: str, name: str) -> list[int]:
    """Where a column is. Only the image column, and one that the user named, must be there."""
    titles = [normalised(title) for title in header]
    positions = [position for position, title in enumerate(titles) if title == normalised(name)]
    if len(positions) > 1:
        raise InputError(f"{path} has {len(positions)} columns named {name!r}: rename all but one")
    if not positions and (role == "image" or name != role):
        found = first_few([repr(title[:40]) for title in header if title], 12) or "none"
        raise InputError(
            f"{path} has no column {name!r} (its columns: {found}): set "
            f"{option_name(COLUMN_OPTIONS[role])}, give it a header such as `image,text,label`, "
            "or move it away if it is no manifest"
        )
    return positions
