"""`python -m benchmarks.million DATA`: how the work on an index grows, up to a million pictures.

Each step runs in a process of its own, which prints its seconds and then what else it found.
"""

import argparse
import json
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.harness import ROOT, Cost, Row, publish, run
from semalign import Searcher
from semalign.index.index import Index

SIZES = (10_000, 100_000, 1_000_000)
WORDS = (
    *("a red bus", "baby", "sheep on a hill", "kitchen", "sailing boat", "man with a beard"),
    *("snow", "two dogs", "wine", "train at a station", "sofa", "sunset", "pizza", "helmet"),
    *("a cat asleep", "airport", "flowers", "people at a table", "horse race", "computer"),
)
UNSAID = (
    *("omnibus", "feline", "jetliner", "settee", "stallion", "poultry", "foliage", "dusk"),
    *("nightlife", "seabird", "harbour", "peloton", "bovine", "spectacles", "farmland", "supper"),
)
"""No caption holds these, so the vectors alone must find their pictures."""
FILTERS = {"filtered": "folder=2003..2007"}
EXAMPLES = range(7, 2007, 100)
TITLES = {
    "build": "Build from stored vectors",
    "add": "Add ten pictures",
    "open": "Open",
    "picture": "Top 10 by picture",
    "unsaid": "Top 10 by words that no caption holds",
    "words": "Top 10 by words that captions teach",
    "filtered": "The same, in 5 folders of 25",
    "fit": "Fit `match`",
    "duplicates": "`duplicates`",
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = perf_counter()
    found = work()
    return perf_counter() - start, found


def asked(calls: Sequence[Callable[[], Any]]) -> tuple[float, list[Any]]:
    """The median time of three more rounds, and the answers."""
    answers = [call() for call in calls]
    return median(timed(call)[0] for call in 3 * [*calls]), answers


def texts_of(kind: str) -> Sequence[str]:
    return UNSAID if kind == "unsaid" else WORDS


def searches(folder: Path, kind: str) -> list[Callable[[], list[str]]]:
    searcher = Searcher(folder)
    queries = [{"text": text, "where": FILTERS.get(kind)} for text in texts_of(kind)]
    if kind == "picture":
        queries = [{"like": item.id} for item in searcher.index.catalogue.items(EXAMPLES)]
    return [lambda q=q: [found.id for found in searcher.search(**q)] for q in queries]


def exact(folder: Path, kind: str) -> tuple[float, list[list[str]]]:
    """The same searches, with every vector scanned in place of its code."""
    from semalign.index.segments.vectors import Vectors

    opened = Vectors.open
    Vectors.open = lambda stem: replace(opened(stem), codes=None)
    return 0, [search() for search in searches(folder, kind)]


def flat(folder: Path, kind: str) -> tuple[float, None]:
    import faiss

    index = Index.read(folder)
    peer = faiss.IndexFlatIP(index.images.shape.values.shape[1])
    for rows in np.array_split(np.arange(len(index)), 8):
        peer.add(index.images.features(rows).values)
    bits = np.packbits(index.catalogue.where(FILTERS.get(kind)), bitorder="little")
    options = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits)) if kind in FILTERS else None
    pictures = index.images.features(np.array(EXAMPLES))
    queries = pictures if kind == "picture" else index.model.text_features(texts_of(kind))
    calls = [lambda q=q: peer.search(q[None], 10, params=options) for q in queries.values]
    return asked(calls)[0], None


def step(name: str, folder: Path, kind: str) -> tuple[float, Any]:
    if name in ("build", "add"):
        from benchmarks.crowd import build

        items = pickle.loads(folder.with_suffix(".items").read_bytes())
        if name == "build":
            return timed(lambda: build(items[:-10], folder))
        return timed(lambda: build(items, folder, Index.read(folder)))
    if name == "open":
        return timed(lambda: len(Searcher(folder).index))
    if name == "fit":
        from semalign.search.calibration import calibrated

        return timed(lambda: bool(calibrated(replace(Index.read(folder), match=None), None)))
    if name == "duplicates":
        from semalign.search.duplicates import duplicate_groups

        return timed(lambda: len(duplicate_groups(Index.read(folder))))
    if name in ("exact", "flat"):
        return {"exact": exact, "flat": flat}[name](folder, kind)
    return asked(searches(folder, name))


def measured(name: str, folder: Path, kind: str = "") -> tuple[Cost, Any]:
    cost = run(ROOT, sys.executable, "-m", "benchmarks.million", folder, "--step", name, kind)
    seconds, found = json.loads(cost.output)
    print(f"{folder.name} {name} {kind}: {seconds:.3g} s, {cost.gigabytes:.1f} GB", flush=True)
    return replace(cost, seconds=seconds), found


def rows(data: Path, work: Path, sizes: Sequence[int] = SIZES) -> Iterator[Row]:
    """Publish the table of growth, and give the largest size's rows of the speed table."""
    from benchmarks.crowd import Crowd

    crowd, found = Crowd(data / "pascal-sentences"), {}
    items = crowd.items(max(sizes))
    crowd.store_vectors([item.digest for item in items])
    for size in sizes:
        (work / f"{size}.items").write_bytes(pickle.dumps(items[:size]))
        found[size] = {name: measured(name, work / str(size)) for name in TITLES}
    table = [
        [title, *(f"{(c := found[n][name][0]).time}, {c.gigabytes:.1f} GB" for n in sizes)]
        for name, title in TITLES.items()
    ]
    publish("performance.md", "growth", ["Work", *(f"{size:,}" for size in sizes)], table)
    folder = work / str(max(sizes))
    for kind in ("picture", "unsaid", "words", "filtered"):
        (ours, answers), truth = found[max(sizes)][kind], measured("exact", folder, kind)[1]
        recall = np.mean([np.isin(best, given) for best, given in zip(truth, answers, strict=True)])
        title = f"{TITLES[kind]}, {max(sizes):,} pictures (recall {recall:.3f})"
        yield title, "FAISS `IndexFlatIP`", ours, measured("flat", folder, kind)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds pascal-sentences/")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        print(json.dumps(step(options.step[0], options.data, options.step[1])))
        return
    with TemporaryDirectory() as work:
        for title, _, ours, peer in rows(options.data.resolve(), Path(work), options.sizes):
            print(f"{title}: {peer.seconds / ours.seconds:.1f} times")


if __name__ == "__main__":
    main()
