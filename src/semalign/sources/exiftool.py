"""The JSON that `exiftool -json` prints, with or without group names and `-n`."""

import re
from typing import Any

from semalign.media.dates import timestamp_in
from semalign.media.metadata import (
    Metadata,
    camera_name,
    clean_keywords,
    distinct_names,
    first_caption,
)
from semalign.media.places import position_of
from semalign.sources.tables.cells import cell_texts


def exiftool_metadata(record: dict[str, Any]) -> Metadata:
    """What the tags of one file say."""
    tags = _ungrouped(record)

    def texts(*names: str) -> list[str]:
        return [text for name in names for text in tags.get(name, [])]

    def first_date(*names: str) -> str:
        return next(filter(None, map(timestamp_in, texts(*names))), "")

    descriptions = texts("Description", "Caption-Abstract", "ImageDescription", "XPComment")
    flat = texts("Subject", "Keywords") + ";".join(texts("XPKeywords")).split(";")
    paths = [path.split("|") for path in texts("HierarchicalSubject")]
    paths += [path.split("/") for path in texts("TagsList")]
    latitude = _degrees(texts("GPSLatitude"), texts("GPSLatitudeRef"))
    longitude = _degrees(texts("GPSLongitude"), texts("GPSLongitudeRef"))
    ratings = [int(text) for text in texts("Rating") if re.fullmatch(r"-1|[0-5]", text)]
    return Metadata(
        description=first_caption(descriptions) or None,
        title=first_caption(texts("Title", "ObjectName", "XPTitle")),
        keywords=clean_keywords(flat, paths) or None,
        taken=first_date("DateTimeOriginal", "DateCreated"),
        created=first_date("CreationDate", "CreateDate"),
        position=position_of(latitude, longitude),
        camera=camera_name("".join(texts("Make")[:1]), "".join(texts("Model")[:1])),
        rating=ratings[0] if ratings else None,
        people=distinct_names(texts("PersonInImage", "RegionName")),
    )


def _ungrouped(record: dict[str, Any]) -> dict[str, list[str]]:
    """Each tag's values. `-G` writes a group before each name, and `-g` nests the tags in it."""
    tags: dict[str, list[str]] = {}
    for key, value in record.items():
        group = value if isinstance(value, dict) else {key.rpartition(":")[2]: value}
        for name, values in group.items():
            tags.setdefault(name, []).extend(cell_texts(values))
    return tags


def _degrees(values: list[str], references: list[str]) -> float:
    """A coordinate such as -9.14 or `9 deg 8' 24.00" W`, or NaN."""
    parts = re.findall(r"\d+(?:\.\d+)?", values[0]) if values else []
    if not parts:
        return float("nan")
    size = sum(float(part) / 60**power for power, part in enumerate(parts[:3]))
    is_negative = any(re.search(r"^-|\b[SW]", text) for text in values + references)
    return -size if is_negative else size
