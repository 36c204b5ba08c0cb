"""Waiting for the pretrained encoder.

`rows` gives the speed table its rows for indexing and for a one-off search, and says in
docs/features.md how far the vectors lie from the plain loop's.
`python -m benchmarks.encoding DATA` rebuilds that page's table of precisions.
"""

import argparse
import multiprocessing
import os
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageChops

from benchmarks.harness import ROOT, Cost, Row, middle, publish, run
from semalign import load_dataset
from semalign.encoders.neural import NeuralImageEncoder, NeuralTextEncoder
from semalign.encoders.precision import has_bfloat16
from semalign.evaluation import average_precision

PHOTO_SIZE = (4032, 3024)
QUERIES = ["a red bus", "two dogs", "a boat at sea", "a child on a sofa", "sheep in a field"]
"""Each is asked once, so that none finds its vector in the store."""
PLAIN = (sys.executable, "-m", "benchmarks.plain_encoding")
LOOP = "A batched float32 `transformers` loop"
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
}
"""Holds PyTorch to the instructions of a processor that has neither bfloat16 nor VNNI."""
CASES = {", on a CPU without bfloat16": {}}
PRECISIONS = [("float32", {}), ("bfloat16", {}), ("int8", {})]
if has_bfloat16():
    CASES = {"": {}, ", as on a CPU without bfloat16": AVX2 | {"SEMALIGN_PRECISION": "int8"}}
    PRECISIONS += [("float32", AVX2), ("int8", AVX2)]


def rows(data: Path, work: Path, pictures: int = 1000, photos: int = 200) -> Iterator[Row]:
    NeuralImageEncoder().transform([""])  # Neither side waits for a download.
    small = bare_folder(work / "pascal", pascal(data, pictures))
    large = photo_folder(work / "photos", pascal(data, photos))
    titles = {small: f"{pictures:,} Pascal pictures", large: f"{photos} JPEGs of 12 megapixels"}
    table = []
    for folder, title in titles.items():
        loop = plain(folder, "index", folder)
        for number, (case, limits) in enumerate(CASES.items()):
            variables = limits | {"SEMALIGN_HOME": f"{folder}-home-{number}"}
            cost = run(ROOT, "semalign", "index", folder, **variables)
            with patch.dict(os.environ, variables):
                table.append([title + case, *agreement(folder)])
            yield f"Index {title}{case}", LOOP, cost, loop
    search = (ROOT, "semalign", "search", "--in", small)
    yield (
        "A one-off `semalign search` by words",
        "A script that loads the model and a `.npy`",
        middle([run(*search, words, SEMALIGN_HOME=f"{small}-home-0") for words in QUERIES]),
        middle([plain(small, "search", words) for words in QUERIES]),
    )
    header = ["Pictures", "Mean cosine", "Least cosine", "mAP by class, plain loop", "Ours"]
    publish("features.md", "agreement", header, table)


def plain(folder: Path, *arguments: str | Path) -> Cost:
    return run(ROOT, *PLAIN, *arguments, folder.with_suffix(".npy"), HF_HUB_OFFLINE="1")


def pascal(data: Path, count: int) -> list[Path]:
    paths = sorted((data / "pascal-sentences").glob("*/*.jpg"))
    return paths[:: len(paths) // count][:count]


def bare_folder(folder: Path, paths: list[Path]) -> Path:
    folder.mkdir(parents=True)
    for path in paths:
        shutil.copy(path, folder / f"{path.parent.name}-{path.name}")
    return folder


def photo_folder(folder: Path, paths: list[Path]) -> Path:
    """Enlarged pictures, with a sensor's grain so that their files are as large as a phone's."""
    folder.mkdir(parents=True)
    noise = np.random.default_rng(0).normal(128, 5, PHOTO_SIZE[::-1])
    grain = Image.fromarray(noise.astype(np.uint8)).convert("RGB")

    def enlarge(path: Path) -> None:
        large = Image.open(path).convert("RGB").resize(PHOTO_SIZE, Image.Resampling.BILINEAR)
        photo = ImageChops.add(large, grain, offset=-128)
        photo.save(folder / f"{path.parent.name}-{path.name}", quality=92)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(enlarge, paths))
    return folder


def agreement(folder: Path) -> list[str]:
    paths = sorted(folder.iterdir())
    indexed = NeuralImageEncoder().transform(list(map(str, paths))).values
    exact = np.load(folder.with_suffix(".npy"))
    cosines = (indexed * exact).sum(axis=1)
    classes = np.array([path.name.partition("-")[0] for path in paths])
    figures = [cosines.mean(), cosines.min(), *(class_map(v, classes) for v in (exact, indexed))]
    return [f"{figure:.4f}" for figure in figures]


def class_map(vectors: np.ndarray, classes: np.ndarray) -> float:
    """Each picture asks for the others of its class."""
    others, shape = ~np.eye(len(vectors), dtype=bool), (len(vectors), -1)
    scores, relevant = (vectors @ vectors.T)[others], (classes[:, None] == classes)[others]
    return np.nanmean(average_precision(scores.reshape(shape), relevant.reshape(shape)))


def timed(precision: str, data: Path) -> list[tuple[float, np.ndarray]]:
    """Core-seconds for each of 20 pictures and of 100 items' captions, and their vectors."""
    paths = list(map(str, pascal(data, 20)))
    texts = load_dataset(data / "pascal-sentences").items.text.tolist()[::10]
    results = []
    for kind, items in [(NeuralImageEncoder, paths), (NeuralTextEncoder, texts)]:
        encoder = kind(precision=precision).pinned()
        encoder._network()  # Loading is not timed.
        start = time.process_time()
        vectors = encoder.transform(items).values
        results.append(((time.process_time() - start) / len(items), vectors))
    return results


def precisions(data: Path) -> Iterator[list[str]]:
    exact = None
    for precision, limits in PRECISIONS:
        with (
            TemporaryDirectory() as home,
            patch.dict(os.environ, limits, SEMALIGN_HOME=home),
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
        ):
            results = process.submit(timed, precision, data).result()
        exact = exact or results
        cells = [f"`{precision}`, AVX2 alone" if limits else f"`{precision}`"]
        for (seconds, vectors), (_, reference) in zip(results, exact, strict=True):
            cells += [f"{seconds:.2f}", f"{(vectors * reference).sum(axis=1).mean():.4f}"]
        yield cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds pascal-sentences/")
    header = ["Precision", "Core-seconds a picture", "Cosine", "Core-seconds a text", "Cosine"]
    publish("features.md", "precisions", header, precisions(parser.parse_args().data))


if __name__ == "__main__":
    main()
