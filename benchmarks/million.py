"""`python -m benchmarks.million DATA WORK`: a million pictures, beside FAISS's flat index.

The index takes 16 GB in WORK, and is kept there for the next run. Each side runs in a process of
its own, so that its memory can be measured.
"""

import argparse
import gc
import json
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.harness import ROOT, Cost, publish, run
from semalign import Searcher
from semalign.index.folder import is_index
from semalign.index.index import Index
from semalign.index.vector_table import VectorTable

CAPTION_WORDS = (
    *("a red bus", "baby", "sheep on a hill", "kitchen", "sailing boat", "man with a beard"),
    *("snow", "two dogs", "wine", "train at a station", "sofa", "sunset", "pizza", "helmet"),
    *("a cat asleep", "airport"),
)
OTHER_WORDS = (
    *("omnibus", "feline", "jetliner", "settee", "stallion", "poultry", "foliage", "dusk"),
    *("nightlife", "seabird", "harbour", "peloton", "bovine", "spectacles", "farmland", "supper"),
)
"""No caption holds these, so the vectors alone must find their pictures."""
EXAMPLES = [f"2007/{number}.jpg" for number in range(7, 1607, 100)]
FILTER = "folder=2003..2007"
WORKLOADS: dict[str, list[dict[str, Any]]] = {
    "By picture": [{"like": name} for name in EXAMPLES],
    "By words that no caption holds": [{"text": text} for text in OTHER_WORDS],
    "By words that captions teach": [{"text": text} for text in CAPTION_WORDS],
    "By picture, in 5 folders of 25": [{"like": name, "where": FILTER} for name in EXAMPLES],
    "By those words, in 5 folders of 25": [{"text": t, "where": FILTER} for t in CAPTION_WORDS],
}


def timed(calls: list[Callable[[], Any]]) -> dict[str, Any]:
    """The answers, and the median time. Each query is asked once, so no cache knows it."""
    answers = []
    times = []
    for call in calls:
        start = perf_counter()
        answers.append(call())
        times.append(perf_counter() - start)
    return {"seconds": median(times), "answers": answers}


def found_ids(searcher: Searcher, query: dict[str, Any]) -> list[str]:
    return [result.id for result in searcher.search(**query)]


def ours(folder: Path) -> dict[str, Any]:
    """The words are in the vector store already, from `exact`."""
    measured = {}
    for title, queries in WORKLOADS.items():
        searcher = Searcher(folder)
        searcher.search("a warm-up")
        measured[title] = timed([partial(found_ids, searcher, query) for query in queries])
        del searcher
        gc.collect()
    return measured


def exact(folder: Path) -> dict[str, Any]:
    """The same searches, with every whole vector scanned in place of its code."""
    opened = VectorTable.open
    VectorTable.open = lambda stem: replace(opened(stem), codes=None)
    searcher = Searcher(folder)
    return {
        title: [found_ids(searcher, query) for query in queries]
        for title, queries in WORKLOADS.items()
    }


def flat(folder: Path) -> dict[str, Any]:
    import faiss

    index = Index.read(folder)
    peer = faiss.IndexFlatIP(index.images.shape.values.shape[1])
    for rows in np.array_split(np.arange(len(index)), 16):
        peer.add(index.images.features(rows).values)

    def search(vector: np.ndarray, options: Any) -> None:
        peer.search(vector, 10, params=options)

    bits = np.packbits(index.catalogue.where(FILTER), bitorder="little")
    filtering = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits))
    measured = {}
    for title, queries in WORKLOADS.items():
        calls = []
        for query in queries:
            if "like" in query:
                features = index.images.features(np.array([index.catalogue.row(query["like"])]))
            else:
                features = index.encoders.text_features([query["text"]])
            calls.append(partial(search, features.values, filtering if "where" in query else None))
        measured[title] = timed(calls)
    return measured


SIDES = {"ours": ours, "exact": exact, "flat": flat}


def in_own_process(side: str, data: Path, work: Path) -> tuple[Cost, dict[str, Any]]:
    cost = run(ROOT, sys.executable, "-m", "benchmarks.million", data, work, "--side", side)
    return cost, json.loads(cost.output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds pascal-sentences/")
    parser.add_argument("work", type=Path, help="the folder for the index")
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    options = parser.parse_args()
    data = options.data.resolve()
    work = options.work.resolve()
    if not is_index(work):
        from benchmarks.crowd import Crowd

        Crowd(data / "pascal-sentences", options.size).write_index(work)
    if options.side:
        print(json.dumps(SIDES[options.side](work)))
        return

    _, truth = in_own_process("exact", data, work)
    our_cost, our_results = in_own_process("ours", data, work)
    flat_cost, flat_results = in_own_process("flat", data, work)
    table = []
    for title in WORKLOADS:
        pairs = zip(truth[title], our_results[title]["answers"], strict=True)
        recall = np.mean([np.isin(best, found).mean() for best, found in pairs])
        seconds = our_results[title]["seconds"]
        peer = flat_results[title]["seconds"]
        times = [f"{1000 * seconds:.0f} ms", f"{1000 * peer:.0f} ms", f"{peer / seconds:.1f}"]
        table.append([title, *times, f"{recall:.3f}"])
    memory = [f"{cost.gigabytes:.1f} GB" for cost in (our_cost, flat_cost)]
    table.append(["Peak memory", *memory, "", ""])
    header = ["Top 10 of a million", "Ours", "`IndexFlatIP`", "Times as fast", "Recall"]
    publish("performance.md", "million", header, table)


if __name__ == "__main__":
    main()
