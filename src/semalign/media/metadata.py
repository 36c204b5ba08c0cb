"""What a file says of its picture, and which statement counts where there are several."""

import re
import string
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import datetime, timedelta
from typing import Any

from semalign.media.dates import date_in_name
from semalign.media.places import Place, Position, place_of

MAX_CAPTION_LENGTH = 100_000
MAX_NAME_LENGTH = 200
"""Of a keyword, or the name of a person, camera or place."""
MAX_KEYWORDS = 1_000

_LARGEST_UTC_OFFSET = timedelta(hours=14, minutes=30)
_BOOKKEEPING_ROOTS = ("darktable", "_Digikam_Internal_Tags_")

_BOILERPLATE = re.compile(
    r"<[^<]*>|<\?xml.*|\{.*\}|dcim[\\/].*|(maker|imagej|creator)[:=].*|lead technologies.*"
    r"|my beautiful picture|(back|front) camera|no description|autosave-file vom.*"
    r"|(binary|user) comments?|(created|processed|edited|made) (with|by) (the )?"
    r"(gimp|vsco|snapseed|picsart|moldiv|photopea).*"
    r"|\S+\.(jpe?g|png|tiff?|heic|dng)"
    r"|(\s*[\w-]+ ?[:=][^;]*;){3}.*"  # A phone's settings, as in "filter: 0; hdr: 1; ..."
    r"|.*[\x00-\x08\x0e-\x1f].*",  # Binary data
    re.IGNORECASE | re.DOTALL,
)
_WORD = re.compile(rf"[^\s{re.escape(string.punctuation)}]+")
_CAMERA_WORD = re.compile(
    r"olympus|sony|konica|minolta|samsung|sanyo|kodak|nikon|canon|pentax|fujifilm|casio|ricoh|benq"
    r"|panasonic|leica|gopro|dji|ge|hp|photosmart|toshiba|fuji|vluu|digimax|kenox|cameringo|lumix"
    r"|vivitar|polaroid|agfaphoto|rollei|praktica|medion|coolpix|finepix|easyshare|pixpro|oplus"
    r"|digital|still|camera|cam|camcorder|dsc|csc|dcf|dcim|img|pictures?|image|photo|exif|jpeg"
    r"|default|untitled|screenshot|description|applemark|[a-z]*\d[a-z\d]*"
    r"|dav|sdr|hdr|mde|cof|ptr|rbt|btr|fbt|nor|oznor|smart|raw"  # Huawei's shooting modes
)
_CAMERA_KIND = re.compile(r"\b(action|sports?|dash|trail|zoom|video) (?=(digital )?cam)")


@dataclass(frozen=True, slots=True)
class Metadata:
    """What one file, or one block of metadata in it, says of a picture or video.

    Attributes:
        description: None where it is silent, and "" where the caption was cleared.
        keywords: None where it is silent, and () where they were cleared.
        taken: When the shutter opened, as a timestamp of `media.dates`.
        created: When the picture was digitised or its file made. A video's is in UTC.
        modified: When the file was last edited.
        rating: Stars from 1 to 5, 0 for none, or -1 for a rejected picture.
        people: The names of the faces.
        live_id: The identifier that the two files of a Live Photo share.
        sidecar_for: The extension of the picture that a side file describes, such as "jpg".
    """

    description: str | None = None
    title: str = ""
    keywords: tuple[str, ...] | None = None
    taken: str = ""
    created: str = ""
    modified: str = ""
    position: Position | None = None
    place: Place | None = None
    camera: str = ""
    rating: int | None = None
    people: tuple[str, ...] = ()
    live_id: str = ""
    sidecar_for: str = ""

    @property
    def caption(self) -> str:
        """The description, or else the title."""
        return self.description or self.title

    @property
    def timestamp(self) -> str:
        """The best of its dates, with the time of day where that is known."""
        return self.taken or self.created or self.modified

    @property
    def date(self) -> str:
        """The day of `timestamp`, as YYYY-MM-DD."""
        return self.timestamp[:10]

    def columns(self) -> dict[str, str]:
        """The filled ones of date, city, state, country, camera, rating and people."""
        cells = {
            "date": self.date,
            **(self.place or Place())._asdict(),
            "camera": self.camera,
            "rating": str(self.rating or ""),
            "people": "|".join(self.people),
        }
        return {name: cell for name, cell in cells.items() if cell}


def combine(own: Metadata, side_files: Sequence[Metadata] = (), name: str = "") -> Metadata:
    """All that is known of a picture, from its own metadata, its side files and its name.

    Side files hold a user's later work, so they come first, in the order given. Only for the date
    the camera comes first, then the side files, then the name, and last the time of an edit.
    """
    merged = overlay([*side_files, own])
    # Looking the picture's own position up again would load the gazetteer on every scan.
    is_looked_up = own.position and own.place and merged.position == own.position
    merged = replace(merged, place=own.place) if is_looked_up else with_place(merged)
    return replace(merged, taken=own.taken or _date_without_camera_time(own, side_files, name))


def overlay(layers: Sequence[Metadata]) -> Metadata:
    """Each field from the first layer that speaks of it."""
    values: dict[str, Any] = {}
    for layer in layers:
        was_caption_cleared = values.get("description") == ""
        for name, silence in _SILENCE.items():
            value = getattr(layer, name)
            if value != silence and not (name == "title" and was_caption_cleared):
                values.setdefault(name, value)
    return Metadata(**values)


_SILENCE = {field.name: field.default for field in fields(Metadata)}


def with_place(metadata: Metadata) -> Metadata:
    """With the place of its position. Without a position, a place that was typed in stays."""
    if metadata.position is None:
        return metadata
    return replace(metadata, place=place_of(metadata.position))


def within_limits(metadata: Metadata) -> tuple[Metadata, list[str]]:
    """The metadata without its oversized texts, and a warning for each kind that was dropped."""
    warnings = []
    changes: dict[str, Any] = {}
    for field in ("description", "title"):
        if len(getattr(metadata, field) or "") > MAX_CAPTION_LENGTH:
            changes[field] = _SILENCE[field]
            warnings.append(
                f"has a {field} of more than {MAX_CAPTION_LENGTH:,} characters, which is left out"
            )
    for field in ("keywords", "people"):
        names = getattr(metadata, field) or ()
        kept = tuple(name for name in names if len(name) <= MAX_NAME_LENGTH)[:MAX_KEYWORDS]
        if kept != names:
            changes[field] = kept
            warnings.append(
                f"has more than {MAX_KEYWORDS:,} {field}, or some of more than "
                f"{MAX_NAME_LENGTH} characters, which are left out"
            )
    return replace(metadata, **changes), warnings


def first_caption(texts: Iterable[str], camera: str = "") -> str:
    """The first text that says more than a camera or an editor does of itself; or ""."""
    for text in map(str.strip, texts):
        if len(text) > MAX_CAPTION_LENGTH or not _is_boilerplate(text, camera):
            return text
    return ""


def clean_keywords(flat: Iterable[str], paths: Iterable[Sequence[str]] = ()) -> tuple[str, ...]:
    """The keywords of a flat list and the leaves of a hierarchy, without a tool's bookkeeping.

    >>> clean_keywords(["darktable", "exported"], [["darktable", "exported"], ["Animals", "Cat"]])
    ('Cat',)
    """
    flat_paths = [keyword.split("|") for keyword in flat]
    bookkeeping: set[str] = set()
    users_paths = []
    for path in paths:
        if _is_bookkeeping(path):
            bookkeeping.update(path)
        else:
            users_paths.append(path)
    # A tool repeats each level of its paths in the flat list, where only they tell whose it is.
    bookkeeping.difference_update(*users_paths)
    keywords = [word for path in flat_paths if not _is_bookkeeping(path) for word in path]
    keywords += [path[-1] for path in users_paths]
    return distinct_names(word for word in keywords if word not in bookkeeping)


def split_keywords(text: str) -> list[str]:
    """The keywords of a field that has room for just one text."""
    return re.split("[;,]", text, maxsplit=MAX_KEYWORDS)


def distinct_names(names: Iterable[str]) -> tuple[str, ...]:
    """Each name once, with single spaces."""
    tidy = (" ".join(name.split()) for name in names)
    return tuple(dict.fromkeys(name for name in tidy if name))


def camera_name(make: str, model: str) -> str:
    """The make and model as one name. Many models already start with their maker's first word."""
    make_words = make.split()
    model_words = model.split()
    if make_words and model.strip().lower().startswith(make_words[0].lower()):
        make_words = []
    return " ".join(make_words + model_words)[:MAX_NAME_LENGTH]


def parse_rating(text: str) -> int | None:
    """The stars that a text gives, as `Metadata.rating` holds them; or None."""
    with suppress(ValueError):
        if -1 <= float(text) <= 5:
            return round(float(text))
    return None


def typed_place(city: str, state: str, country: str) -> Place | None:
    """The place that a user typed into a photo manager, if any."""
    names = [name.strip()[:MAX_NAME_LENGTH] for name in (city, state, country)]
    return Place(*names) if any(names) else None


def _date_without_camera_time(own: Metadata, side_files: Sequence[Metadata], name: str) -> str:
    dates = [own.created]
    dates += [side_file.taken for side_file in side_files]
    dates += [side_file.created for side_file in side_files]
    stated = next(filter(None, dates), "")
    named = date_in_name(name)
    if "T" in stated and "T" in named:
        # Videos and Takeout state UTC. A name that gives the same moment has the local time.
        offset = datetime.fromisoformat(stated[:19]) - datetime.fromisoformat(named)
        if abs(offset) <= _LARGEST_UTC_OFFSET:
            return named
    return stated or named


def _is_boilerplate(text: str, camera: str) -> bool:
    if _BOILERPLATE.fullmatch(text):
        return True
    words = _WORD.findall(_CAMERA_KIND.sub("", text.lower()))
    if words and all(word.isdigit() for word in words):
        return False
    cameras_own = _WORD.findall(camera.lower())
    return all(word in cameras_own or _CAMERA_WORD.fullmatch(word) for word in words)


def _is_bookkeeping(path: Sequence[str]) -> bool:
    return len(path) > 1 and path[0] in _BOOKKEEPING_ROOTS
