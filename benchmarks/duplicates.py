"""`python -m benchmarks.duplicates DATA`: rebuild the table in docs/duplicates.md."""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.harness import publish
from semalign import Searcher
from semalign.index.index import Index
from semalign.index.indexing import update_index
from semalign.search.duplicates import duplicate_groups

COPIES = 200


def groups_of(source: Path, folder: Path) -> list[set[str]]:
    update_index(source, folder)
    index = Index.open(folder)
    return [{item.id for item in index.catalogue.items(rows)} for rows in duplicate_groups(index)]


def pascal_rows(pascal: Path, work: Path) -> list[list[str]]:
    photos, files = work / "photos", sorted(pascal.glob("*/*.jpg"))
    photos.mkdir()
    for number, file in enumerate(files):
        shutil.copyfile(file, photos / f"{number}.jpg")
    update_index(photos, work / "originals")
    searcher, pairs, firsts = Searcher(work / "originals"), [], 0
    for number in np.random.default_rng(0).permutation(len(files))[:COPIES]:
        copy = photos / f"copy-{number}.jpg"
        with Image.open(files[number]) as picture:
            picture.resize((picture.width // 2, picture.height // 2)).save(copy, quality=60)
        pairs.append({f"{number}.jpg", copy.name})
    # Indexing the copies first encodes them in batches, and not one search at a time.
    groups = groups_of(photos, work / "all")
    for pair in pairs:
        firsts += searcher.search(image=photos / max(pair), k=1)[0].id in pair
    paired = sum(any(pair <= group for group in groups) for pair in pairs)
    return [
        ["Copies whose search by picture finds the original first", f"{firsts} of {COPIES}"],
        ["Copies in one group with their original", f"{paired} of {COPIES}"],
        ["Wrong groups among all 1,200", str(sum(group not in pairs for group in groups))],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds pascal-sentences and groceries")
    data = parser.parse_args().data
    with TemporaryDirectory() as name:
        rows = pascal_rows(data / "pascal-sentences", Path(name))
        groceries = groups_of(data / "groceries", Path(name, "groceries"))
    rows.append(["Groups among the 1,296 groceries", str(len(groceries))])
    publish("duplicates.md", "duplicates", ["Measure", "Result"], rows)


if __name__ == "__main__":
    main()
