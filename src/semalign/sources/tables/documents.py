"""JSON as tables: COCO, Karpathy's splits, and plain records in a list or one to a line."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from semalign.core.errors import InputError
from semalign.sources.files import fold, lines_of, read_document
from semalign.sources.tables.table import Row, Table
from semalign.sources.tree import is_picture


def read_json_lines(path: Path, expected: list[str], encoding: str) -> Table:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len({fold(name) for name, _ in pairs}) < len(pairs):
            raise KeyError
        return dict(pairs)

    def record(number: int, line: str) -> tuple[int, dict[str, Any]]:
        try:
            return number, {**json.loads(line, object_pairs_hook=unique)}
        except (KeyError, TypeError, ValueError, RecursionError):
            fault = "each line should be one whole JSON object, with no key twice"
            raise InputError(f"{path} row {number}: {fault}") from None

    lines = enumerate(lines_of(path, encoding), 1)
    return _records([record(number, line) for number, line in lines if line.strip()], "row")


def read_json(path: Path, expected: list[str], encoding: str) -> Table:
    """A document of another kind gives an empty table."""
    try:
        return _table(read_document(path))
    except (KeyError, TypeError, AttributeError) as error:
        lack = f"an entry has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not laid out as COCO or Karpathy's splits: {lack}") from None


def _table(document: Any) -> Table:
    match document:
        case {"images": list(images), "annotations": list(annotations)}:
            return _coco(images, annotations, document.get("categories") or [])
        case {"images": [{"sentences": _}, *_] as images}:
            return _records(enumerate(map(_karpathy, images), 1), "image")
        case {"images": list(inner)} | {"annotations": list(inner)} | {"data": list(inner)}:
            return _table(inner)
        case [dict(), *_]:
            return _records(enumerate(document, 1), "record")
        case dict() if all(map(is_picture, document)):
            fields = (v if isinstance(v, dict) else {"text": v} for v in document.values())
            return _table([{"image": k, **v} for k, v in zip(document, fields, strict=True)])
    return Table([], [])


def _records(numbered: Iterable[tuple[int, dict[str, Any]]], unit: str) -> Table:
    """Keys that differ only in case or spaces are one column."""
    records = dict(numbered)
    keys = {name: fold(name) for name in dict.fromkeys(n for r in records.values() for n in r)}
    header = {key: name.strip() for name, key in keys.items()}
    cells = ({keys[name]: cell for name, cell in record.items()} for record in records.values())
    rows: list[Row] = [(n, [*map(row.get, header)]) for n, row in zip(records, cells, strict=True)]
    return Table(list(header.values()), rows, unit=unit)


def _coco(images: list[Any], annotations: list[Any], categories: list[Any]) -> Table:
    """A row for each image, with its captions and the categories of its objects."""
    names = {category["id"]: category["name"] for category in categories}
    table, rows = Table(["image", "text", "label"], [], unit="image"), dict[str, list[Any]]()
    for number, image in enumerate(images, 1):
        row: list[Any] = [image["file_name"], [], []]
        table.rows.append((number, row))
        if rows.setdefault(str(image["id"]), row)[0] != row[0]:
            raise TypeError(f"two images have the id {image['id']}")
    for annotation in annotations:
        if (key := str(annotation["image_id"])) not in rows:
            number = len(table.rows) + 1
            table.rows.append((number, rows.setdefault(key, [None, [], []])))
            table.faults[number] = f"a caption has the image_id {key}, which no image has"
        rows[key][1].append(annotation.get("caption"))
        rows[key][2].append(names.get(annotation.get("category_id")))
    return table


def _karpathy(image: dict[str, Any]) -> dict[str, Any]:
    path = "/".join(filter(None, (image.get("filepath"), image["filename"])))
    texts = [sentence.get("raw") or " ".join(sentence["tokens"]) for sentence in image["sentences"]]
    return {"image": path, "text": texts, "split": image.get("split")}
