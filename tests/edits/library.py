"""A user's folders of pictures, for the tests of edits, duplicates and exports."""

from pathlib import Path

import tiny
from PIL import Image, ImageDraw

from semalign.search import editing


def photo(path, number, side=160):
    """Write picture `number`. Those that are twelve apart show the same shape."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    tiny.draw(*tiny.KINDS[number % 12], seed=number, side=side).save(path, quality=90)
    return Path(path)


def invoice(total, customer="Ann Lee"):
    page = Image.new("RGB", (1000, 1400), "white")
    pen = ImageDraw.Draw(page)
    pen.text((80, 60), "INVOICE", "black", font_size=54)
    lines = [customer, *(f"Item {number}, a large widget" for number in range(8)), f"Total {total}"]
    for number, line in enumerate(lines):
        pen.text((80, 160 + 50 * number), line, "black", font_size=18)
    return page


def retag(path, comment="retagged"):
    """Change a JPEG's metadata, and leave its pixels alone."""
    content = Path(path).read_bytes()
    segment = b"\xff\xfe" + (len(comment) + 2).to_bytes(2) + comment.encode()
    Path(path).write_bytes(content[:2] + segment + content[2:])


def label(index, ids, name):
    return editing.edit(index, "tab", ids, "add", name)


def items(index):
    latest = index.with_latest_edits()
    return latest.catalogue.items(range(len(latest)))


def labels(index):
    """By id, the labels that the user gave."""
    stored = index.catalogue.unedited.items(range(len(index)))
    given = {
        item.id: [name for name in item.labels if name not in before.labels]
        for item, before in zip(items(index), stored, strict=True)
    }
    return {key: "|".join(names) for key, names in given.items() if names}


def captions(index):
    return {item.id: item.captions for item in items(index) if item.captions}


def move(old, new):
    Path(new).parent.mkdir(parents=True, exist_ok=True)
    Path(old).rename(new)


def waiting(index):
    return [(edit.id, edit.labels) for edit in editing.waiting_edits(index)]
