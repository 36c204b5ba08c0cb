"""`python -m benchmarks.encoding PART DATA`: the default encoder, beside float32 `transformers`.

- `pictures`, `photos`: `semalign index` on Pascal, or on 12-megapixel JPEGs, in an empty
  SEMALIGN_HOME, and how far its vectors lie from the peer's.
- `search`: one search by words, from a cold process.
- `texts`: how far the vectors of texts in several scripts lie from the peer's.
- `receipts`: whether receipts among Pascal's pictures are found by their shop and total.
"""

import argparse
import csv
import os
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageChops

from benchmarks.harness import ROOT, Cost, middle, run
from semalign import Searcher
from semalign.encoders.neural import FEW_TEXTS
from semalign.encoders.pretrained import pretrained_encoders
from semalign.index.update import update_index

PHOTO_SIZE = (4032, 3024)
QUERIES = ["a red bus", "two dogs", "a boat at sea"]
"""Each is asked once, so that none finds its vector in the store."""
TEXTS = [
    "A red bus on a bridge",
    "Two dogs, playing in the snow!",
    "golden retriever",
    "receipt 12.50",
    "Ein Bus fährt über die Straße",
    "un château au bord de l'eau",
    "Łódź nocą",
    "một con mèo đen",
    "Кошка спит на диване",
    "красный автобус",
    "ένα καράβι στη θάλασσα",
    "一只在草地上的狗",
    "夕焼けの富士山",
    "바다 위의 배",
    "एक लाल बस",
    "একটি বিড়াল",
    "قطة سوداء على السرير",
    "כלב בפארק",
    "ช้างในป่า",
    "🎂 party 🎉",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["pictures", "photos", "search", "texts", "receipts"])
    parser.add_argument("data", type=Path, help="holds pascal-sentences/ and receipts/")
    parser.add_argument("--count", type=int, help="how many pictures; 1,000, or 200 photos")
    parser.add_argument("--peer-count", type=int, help="time the peer on fewer, and scale its loop")
    options = parser.parse_args()
    data = options.data.resolve()
    with TemporaryDirectory() as folder:
        work = Path(folder)
        if options.part == "texts":
            compare_texts(work)
        elif options.part == "search":
            time_search(data, work)
        elif options.part == "receipts":
            find_receipts(data, work)
        else:
            if options.part == "pictures":
                pictures = copy_pictures(pascal(data, options.count or 1000), work / "all")
            else:
                pictures = enlarge_pictures(pascal(data, options.count or 200), work / "all")
            time_indexing(pictures, work, options.peer_count)


def time_indexing(folder: Path, work: Path, peer_count: int | None) -> None:
    """The commands run in `work`, since within the checkout they would use its trained model."""
    os.environ["SEMALIGN_HOME"] = str(work / "home")
    paths = sorted(folder.iterdir())
    sample = evenly(paths, peer_count or len(paths))
    vectors_file = work / "vectors.npy"
    sample_folder = copy_pictures(sample, work / "sample")
    peer, peer_cpu = with_cpu_time(plain, "index", sample_folder, vectors_file)
    loop_seconds, loop_cpu = map(float, peer.output.split())
    loops_left = len(paths) / len(sample) - 1
    peer_seconds = peer.seconds + loops_left * loop_seconds
    peer_cpu += loops_left * loop_cpu
    ours, our_cpu = with_cpu_time(run, work, "semalign", "index", folder, "--no-ocr")
    print(f"Indexing {len(paths)}: {ours.time}, {our_cpu:.1f} core-s, {ours.gigabytes:.1f} GB")
    print(f"The peer, from {len(sample)}: {peer_seconds:.0f} s, {peer_cpu:.1f} core-s")
    print(f"Times as fast: {peer_seconds / ours.seconds:.2f}; in core-s {peer_cpu / our_cpu:.2f}")

    image_encoder, _ = pretrained_encoders()
    indexed = image_encoder.transform([str(path) for path in sample]).values
    print_cosines("pictures", indexed, np.load(vectors_file))

    reading, cpu = with_cpu_time(run, work, "semalign", "index", folder)
    print(f"Reading their text: {reading.time}, {cpu:.1f} core-s, {cpu / our_cpu:.0%} more")


def time_search(data: Path, work: Path) -> None:
    folder = copy_pictures(pascal(data, 100), work / "all")
    vectors_file = work / "vectors.npy"
    os.environ["SEMALIGN_HOME"] = str(work / "home")
    run(work, "semalign", "index", folder)
    plain("index", folder, vectors_file)
    ours = middle([run(work, "semalign", "search", words, "--in", folder) for words in QUERIES])
    peer = middle([plain("search", words, vectors_file) for words in QUERIES])
    print(f"One search: {ours.time}; the peer: {peer.time}")


def compare_texts(work: Path) -> None:
    lines = work / "texts.txt"
    lines.write_text("\n".join(TEXTS), encoding="utf-8")
    plain("texts", lines, work / "vectors.npy")
    exact = np.load(work / "vectors.npy")
    _, encoder = pretrained_encoders()
    assert len(TEXTS) > FEW_TEXTS
    print_cosines("texts in bulk", encoder.transform(TEXTS).values, exact)
    alone = np.vstack([encoder.transform([text]).values for text in TEXTS])
    print_cosines("queries", alone, exact)


def find_receipts(data: Path, work: Path) -> None:
    with (data / "receipts" / "truth.csv").open(encoding="utf-8") as file:
        receipts = list(csv.DictReader(file))
    paths = [data / "receipts" / receipt["image"] for receipt in receipts]
    folder = copy_pictures(paths + pascal(data, 1000), work / "all")
    update_index(folder, work / "index")
    searcher = Searcher(work / "index")
    found = 0
    for receipt, path in zip(receipts, paths, strict=True):
        query = f"{receipt['shop']} {receipt['total']}"
        [best] = searcher.search(query, k=1)
        if best.id == flat_name(path):
            found += 1
        else:
            print(f"{query!r} gives {best.id}, not {flat_name(path)}")
    print(f"{found} of {len(receipts)} receipts come first")


def with_cpu_time(command: Callable[..., Cost], *arguments: str | Path) -> tuple[Cost, float]:
    before = os.times()
    cost = command(*arguments)
    after = os.times()
    user = after.children_user - before.children_user
    return cost, user + after.children_system - before.children_system


def plain(*arguments: str | Path) -> Cost:
    return run(ROOT, sys.executable, "-m", "benchmarks.plain_encoding", *arguments)


def print_cosines(title: str, ours: np.ndarray, exact: np.ndarray) -> None:
    cosines = (ours * exact).sum(axis=1)
    print(f"Cosine of {len(cosines)} {title}: mean {cosines.mean():.4f}, least {cosines.min():.4f}")


def pascal(data: Path, count: int) -> list[Path]:
    return evenly(sorted((data / "pascal-sentences").glob("*/*.jpg")), count)


def evenly(paths: list[Path], count: int) -> list[Path]:
    return paths[:: len(paths) // count][:count]


def flat_name(path: Path) -> str:
    return f"{path.parent.name}-{path.name}"


def copy_pictures(paths: list[Path], folder: Path) -> Path:
    folder.mkdir()
    for path in paths:
        shutil.copy(path, folder / flat_name(path))
    return folder


def enlarge_pictures(paths: list[Path], folder: Path) -> Path:
    """Add a sensor's grain too, so that the files are as large as a phone's."""
    folder.mkdir()
    noise = np.random.default_rng(0).normal(128, 5, PHOTO_SIZE[::-1])
    grain = Image.fromarray(noise.astype(np.uint8)).convert("RGB")

    def enlarge(path: Path) -> None:
        large = Image.open(path).convert("RGB").resize(PHOTO_SIZE, Image.Resampling.BILINEAR)
        ImageChops.add(large, grain, offset=-128).save(folder / flat_name(path), quality=92)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(enlarge, paths))
    return folder


if __name__ == "__main__":
    main()
