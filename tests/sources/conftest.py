import zlib

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def draw():
    """Writes small pictures into a folder, a different one for each name."""

    def write(folder, *names):
        for name in names:
            rng = np.random.default_rng(zlib.crc32(name.encode(errors="replace")))
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(rng.integers(0, 256, (8, 8, 3), np.uint8)).save(folder / name, "PNG")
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
