"""`python -m benchmarks.duplicates DATA [--peer SRC]`: rebuild the table in docs/duplicates.md.

Vectors play no part in finding duplicates, so the pictures are read and not encoded. The peer is
another version of semalign, by its `src` folder, on the same files.
"""

import argparse
import os
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.harness import ROOT, publish, run
from semalign.core.features import Features
from semalign.index.index import Index
from semalign.media.reading import facts_of
from semalign.search.duplicates import duplicate_groups
from semalign.sources.items import Item

COPIES = 200
LARGE = 10_000
REPEATS = 3
PEER = f"""
import sys, time, numpy as np
from pathlib import Path
from semalign.numeric.feature_matrix import Features
from semalign.search.duplicates import duplicate_groups
from semalign.search.index import Index
from semalign.datasets.loading import read_collection
from semalign.datasets.options import SourceOptions
items = read_collection(Path(sys.argv[1]), SourceOptions()).items
nothing = Features.blank(np.zeros(len(items), bool))
index = Index.of(items, nothing, nothing, None)
times = []
for _ in range({REPEATS}):
    start = time.perf_counter()
    duplicate_groups(index)
    times.append(time.perf_counter() - start)
print(min(times))
"""


def index_of(folder: Path) -> Index:
    """An index of a folder's JPEGs, without vectors."""
    facts = facts_of(sorted(map(str, folder.rglob("*.jpg"))))
    items = [Item(path, path, path, f.digest, f.perceptual_hash) for path, f in facts.items()]
    nothing = Features.blank(np.zeros(len(items), bool))
    return Index.of(items, nothing, nothing)


def groups_in(folder: Path) -> list[set[str]]:
    """The file names of each group."""
    index = index_of(folder)
    groups = map(index.catalogue.items, duplicate_groups(index))
    return [{Path(item.path).name for item in group} for group in groups]


def halved_rows(files: list[Path], count: int, name: str, folder: Path) -> list[list[str]]:
    """Copy files into a folder, add half-size copies of some, and count the groups."""
    folder.mkdir()
    for number, file in enumerate(files):
        shutil.copyfile(file, folder / f"{number}.jpg")
    pairs = []
    for number in np.random.default_rng(0).permutation(len(files))[:count]:
        with Image.open(files[number]) as picture:
            half = picture.resize((picture.width // 2, picture.height // 2))
        half.save(folder / f"copy-{number}.jpg", quality=60)
        pairs.append({f"{number}.jpg", f"copy-{number}.jpg"})
    groups = groups_in(folder)
    paired = sum(any(pair <= group for group in groups) for pair in pairs)
    others = [g for g in groups if len({name.removeprefix("copy-") for name in g}) > 1]
    return [
        [f"{name}: halved copies with their original", f"{paired} of {count}"],
        [f"{name}: groups that join different files of the set", str(len(others))],
    ]


def invoices(folder: Path) -> list[Path]:
    """Three pages at 150 dpi, whose totals differ in one digit."""
    folder.mkdir()
    for total in ("1238.50", "1236.50", "1233.50"):
        page = Image.new("RGB", (1240, 1754), "white")
        lines = ["INVOICE", *(f"Item {n}, a large widget" for n in range(12)), f"Total {total}"]
        ImageDraw.Draw(page).text((90, 90), "\n\n".join(lines), "black", font_size=20)
        page.save(folder / f"{total}.jpg", quality=85)
    return sorted(folder.iterdir())


def fill_up(folder: Path, files: list[Path]) -> None:
    """Add distinct pictures, which are random crops, until the folder holds `LARGE`."""
    random = np.random.default_rng(0)
    missing = LARGE - len(list(folder.iterdir()))
    for file, numbers in zip(files, np.array_split(range(missing), len(files)), strict=True):
        with Image.open(file) as picture:
            for number in numbers:
                corner = random.integers(0, np.array(picture.size) // 2)
                box = (*corner, *(corner + np.array(picture.size) // 3))
                picture.crop(box).save(folder / f"crop-{number}.jpg")


def seconds(index: Index) -> float:
    """The least time of a few searches for duplicates."""
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        duplicate_groups(index)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    """Measure, and write the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds pascal-sentences, receipts and groceries")
    parser.add_argument("--peer", type=Path, metavar="SRC", help="the source of semalign 0.2")
    options = parser.parse_args()
    pascal = sorted((options.data / "pascal-sentences").glob("*/*.jpg"))
    receipts = sorted((options.data / "receipts").rglob("*.jpg"))
    with TemporaryDirectory() as name:
        work = Path(name)
        os.environ["SEMALIGN_HOME"] = str(work / "home")
        rows = halved_rows(pascal, COPIES, "1,000 Pascal pictures", work / "pascal")
        rows += halved_rows(receipts, len(receipts), "50 receipts", work / "receipts")
        rows += halved_rows(invoices(work / "pages"), 3, "3 invoices", work / "invoices")
        rows.append(["1,296 groceries: groups", str(len(groups_in(options.data / "groceries")))])
        publish("duplicates.md", "duplicates", ["Measure", "Result"], rows)
        if options.peer:
            fill_up(work / "pascal", pascal)
            ours = seconds(index_of(work / "pascal"))
            peer = run(ROOT, sys.executable, "-c", PEER, work / "pascal", PYTHONPATH=options.peer)
            print(f"{LARGE:,} pictures: {ours:.2f} s; the peer: {float(peer.output):.2f} s")


if __name__ == "__main__":
    main()
