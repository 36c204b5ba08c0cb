"""The row of the speed table for a folder in which nothing has changed."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.crowd import Crowd
from benchmarks.harness import Row, middle, run
from semalign.core.digests import file_digest

STAT_EACH = """
import os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(os.path.join(folder, name))
"""


def rows(data: Path, work: Path, count: int = 100_000) -> Iterator[Row]:
    """The pictures are tiny, and their vectors are put in the store beforehand."""
    source, random = work / "unchanged", np.random.default_rng(0)
    paths = [source / str(1900 + number % 100) / f"{number}.bmp" for number in range(count)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (8, 8), np.uint8)).save(path)
    Crowd(data / "pascal-sentences").store_vectors(list(map(file_digest, paths)))
    commands = ("semalign", "index", source), (sys.executable, "-c", STAT_EACH, source)
    run(work, *commands[0])
    costs = [[run(work, *command) for command in commands] for _ in range(5)]
    ours, peer = map(middle, zip(*costs, strict=True))
    yield f"Rescan of {count:,} unchanged pictures", "A script with `os.stat` on each", ours, peer
