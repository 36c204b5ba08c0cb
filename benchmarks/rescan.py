"""`python -m benchmarks.rescan`: a folder in which nothing has changed, beside a bare `os.stat`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.harness import ROOT, middle, publish, run

PICTURES = 20_000
STAT_EACH = """
import os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(os.path.join(folder, name))
"""


def main() -> None:
    """A rescan opens no picture and no model, so these are tiny, under the tests' network."""
    random = np.random.default_rng(0)
    with TemporaryDirectory() as name:
        work = Path(name)
        source = work / "unchanged"
        for number in range(PICTURES):
            path = source / str(1900 + number % 100) / f"{number}.bmp"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(random.integers(0, 256, (8, 8), np.uint8)).save(path)
        index = "semalign", "index", source, "--no-ocr"
        run(work, *index, "--encoder", ROOT / "tests/tiny-siglip", SEMALIGN_HOME=work)
        ours = middle([run(work, *index, SEMALIGN_HOME=work) for _ in range(5)])
        peer = middle([run(work, sys.executable, "-c", STAT_EACH, source) for _ in range(5)])
    row = [f"{PICTURES:,} unchanged pictures", ours.time, peer.time]
    publish("performance.md", "rescan", ["Rescan", "`semalign index`", "`os.stat` on each"], [row])


if __name__ == "__main__":
    main()
