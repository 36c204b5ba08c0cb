"""The JSON that `exiftool -json` prints, with or without group names and `-n`."""

from typing import Any

from semalign.media.dates import timestamp_in
from semalign.media.metadata import (
    Metadata,
    camera_name,
    clean_keywords,
    distinct_names,
    first_caption,
    parse_rating,
    typed_place,
)
from semalign.media.places import parse_position
from semalign.sources.tables.cells import cell_texts


def exiftool_metadata(record: dict[str, Any]) -> Metadata:
    """What the tags of one file say."""
    tags = _ungrouped(record)

    def texts(*names: str) -> list[str]:
        return [text for name in names for text in tags.get(name, [])]

    def first(name: str) -> str:
        return next(iter(texts(name)), "")

    def first_date(*names: str) -> str:
        return next(filter(None, map(timestamp_in, texts(*names))), "")

    def coordinate(name: str) -> str:
        return " ".join([first(name), *texts(f"{name}Ref")])

    descriptions = texts(
        "Description", "Caption-Abstract", "ImageDescription", "XPComment", "UserComment"
    )
    flat = texts("Subject", "Keywords") + ";".join(texts("XPKeywords")).split(";")
    paths = [path.split("|") for path in texts("HierarchicalSubject")]
    paths += [path.split("/") for path in texts("TagsList")]
    return Metadata(
        description=first_caption(descriptions) or None,
        title=first_caption(texts("Title", "ObjectName", "XPTitle", "Headline")),
        keywords=clean_keywords(flat, paths) or None,
        taken=first_date("DateTimeOriginal", "DateCreated"),
        created=first_date("CreationDate", "CreateDate"),
        position=parse_position(coordinate("GPSLatitude"), coordinate("GPSLongitude")),
        place=typed_place(first("City"), first("State"), first("Country")),
        camera=camera_name(first("Make"), first("Model")),
        rating=parse_rating(first("Rating")),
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
