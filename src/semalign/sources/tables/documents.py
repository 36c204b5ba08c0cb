"""JSON as tables: COCO, Karpathy's splits, Label Studio, ExifTool, and plain records."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError
from semalign.sources.exiftool import exiftool_metadata
from semalign.sources.tables.cells import LABEL_STUDIO_KEYS
from semalign.sources.tables.table import NumberedRow, ParsedTable
from semalign.sources.text import normalised, read_document, read_lines
from semalign.sources.tree import is_media


def read_json_lines(path: Path, expected: list[str], encoding: str) -> ParsedTable:
    """A record on each line."""
    records = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            records.append((number, {**json.loads(line, object_pairs_hook=_with_unique_keys)}))
        except (TypeError, ValueError, RecursionError):
            fault = "each line should be one whole JSON object, with no key twice"
            raise InputError(f"{path} row {number}: {fault}") from None
    return _from_records(records, "row")


def _with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len({normalised(name) for name, _ in pairs}) < len(pairs):
        raise ValueError
    return dict(pairs)


def read_json(path: Path, expected: list[str], encoding: str) -> ParsedTable:
    """One document. One of an unknown shape gives an empty table."""
    try:
        return _from_document(read_document(path))
    except (KeyError, TypeError, AttributeError) as error:
        lack = f"an entry has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not laid out as COCO or Karpathy's splits: {lack}") from None


def _from_document(document: Any) -> ParsedTable:
    match document:
        case {"images": list(images), "annotations": list(annotations)}:
            return _from_coco(images, annotations, document.get("categories") or [])
        case {"images": [{"sentences": _}, *_] as images}:
            return _from_records(enumerate(map(_karpathy_record, images), 1), "image")
        case {"images": list(inner)} | {"annotations": list(inner)} | {"data": list(inner)}:
            return _from_document(inner)
        case [{"data": dict(), "annotations": list()}, *_]:
            return _from_records(enumerate(map(_label_studio_record, document), 1), "task")
        case [{"SourceFile": _}, *_]:
            return _from_records(enumerate(map(_exiftool_record, document), 1), "record")
        case [dict(), *_]:
            return _from_records(enumerate(document, 1), "record")
        case dict() if all(map(is_media, document)):
            records = [
                {"image": name, **(value if isinstance(value, dict) else {"text": value})}
                for name, value in document.items()
            ]
            return _from_document(records)
    return ParsedTable([], [])


def _from_records(numbered: Iterable[tuple[int, dict[str, Any]]], unit: str) -> ParsedTable:
    """Keys that differ only in case or spaces are one column."""
    records = dict(numbered)
    names = dict.fromkeys(name for record in records.values() for name in record)
    column_of = {name: normalised(name) for name in names}
    titles = {column: name.strip() for name, column in column_of.items()}
    rows: list[NumberedRow] = []
    for number, record in records.items():
        cells = {column_of[name]: cell for name, cell in record.items()}
        rows.append((number, [cells.get(column) for column in titles]))
    return ParsedTable(list(titles.values()), rows, unit=unit)


def _from_coco(images: list[Any], annotations: list[Any], categories: list[Any]) -> ParsedTable:
    """A row for each image, with its captions and the categories of its objects."""
    category_names = {category["id"]: category["name"] for category in categories}
    table = ParsedTable(["image", "text", "label"], [], unit="image")
    rows: dict[str, list[Any]] = {}
    for number, image in enumerate(images, 1):
        row: list[Any] = [image["file_name"], [], []]
        table.rows.append((number, row))
        if rows.setdefault(str(image["id"]), row)[0] != image["file_name"]:
            raise TypeError(f"two images have the id {image['id']}")
    for annotation in annotations:
        image_id = str(annotation["image_id"])
        if image_id not in rows:
            rows[image_id] = [None, [], []]
            number = len(table.rows) + 1
            table.rows.append((number, rows[image_id]))
            table.faults[number] = f"a caption has the image_id {image_id}, which no image has"
        _, captions, labels = rows[image_id]
        captions.append(annotation.get("caption"))
        labels.append(category_names.get(annotation.get("category_id")))
    return table


def _karpathy_record(image: dict[str, Any]) -> dict[str, Any]:
    path = "/".join(filter(None, (image.get("filepath"), image["filename"])))
    texts = [sentence.get("raw") or " ".join(sentence["tokens"]) for sentence in image["sentences"]]
    return {"image": path, "text": texts, "split": image.get("split")}


def _label_studio_record(task: dict[str, Any]) -> dict[str, Any]:
    """A task's data, with the texts and labels of its annotations. Predictions do not count."""
    texts = []
    labels = []
    for annotation in task["annotations"]:
        for result in [] if annotation.get("was_cancelled") else annotation["result"]:
            value = result.get("value", {})
            texts.append(value.get("text"))
            labels += [value[key] for key in value if key.endswith(LABEL_STUDIO_KEYS)]
    annotated = {"text": texts, "label": labels}
    return task["data"] | {role: cells for role, cells in annotated.items() if any(cells)}


def _exiftool_record(tags: dict[str, Any]) -> dict[str, Any]:
    """A file's tags, with its caption, keywords and date under the standard names."""
    metadata = exiftool_metadata(tags)
    # XMP's `Label` is a colour.
    others = {name: value for name, value in tags.items() if name != "Label"}
    keywords = list(metadata.keywords or ())
    return others | {"text": metadata.caption, "label": keywords, "date": metadata.date}
