import json
import os
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from semalign.sources.loading import read_collection
from semalign.sources.options import SourceOptions


@pytest.fixture(scope="session")
def draw():
    """Writes small pictures into a folder, a different one for each name, with any EXIF tags."""

    def write(folder, *names, **tags):
        exif = Image.Exif()
        exif.update({ExifTags.Base[name]: value for name, value in tags.items()})
        for name in names:
            rng = np.random.default_rng(zlib.crc32(os.fsencode(name)))
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            picture = Image.fromarray(rng.integers(0, 256, (8, 8, 3), np.uint8))
            picture.save(folder / name, "PNG", exif=exif)
        return folder

    return write


@pytest.fixture
def manifest(tmp_path, draw):
    """Writes a manifest beside the pictures a.png, b.png and photos/c.png."""
    draw(tmp_path, "a.png", "b.png", "photos/c.png")

    def write(text, name="manifest.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def put(tmp_path):
    """Writes text, or else JSON, under each name."""

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / name).write_text(text, encoding="utf-8")

    return write


class Scan:
    """A source as search reads a plain folder."""

    def __init__(self, source, **options):
        settings = SourceOptions(**{"add_unlisted": True, **options})
        collection = read_collection(source, settings, is_forgiving=True)
        self.items = {item.id: item for item in collection.items}
        self.captions = {item.id: item.text for item in collection.items}
        self.labels = {item.id: item.labels for item in collection.items}
        self.notes = "\n".join(collection.notes)
        self.skipped = collection.skipped
        self.credit = collection.credit


@pytest.fixture
def scan(tmp_path):
    return lambda source=tmp_path, **options: Scan(source, **options)
