"""`python -m benchmarks.page DATA`: how long the page's requests take in a large library."""

import argparse
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np

from benchmarks.crowd import Crowd
from benchmarks.harness import publish
from semalign.index.vocabulary import word_vectors
from semalign.sources.items import Item

SIZE = 100_000
PAGE = 60
CITIES = 200
THINGS = ("dog", "bus", "boat", "cat", "train", "horse", "sofa", "bicycle", "bird", "sheep")
QUERIES = [form.format(thing) for form in ("{}", "black {}") for thing in THINGS]
AS_THE_PAGE_ASKS: dict[str, Any] = {"sort": "auto", "keep_liked": True}


class Timer:
    """Makes requests as the page does, and keeps their times by the kind of work."""

    def __init__(self, client: httpx.Client) -> None:
        self.client = client
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def get(self, work: str, route: str, **parameters: Any) -> None:
        """Time one request."""
        start = time.perf_counter()
        self.client.get(route, params=AS_THE_PAGE_ASKS | parameters).raise_for_status()
        self.seconds[work].append(time.perf_counter() - start)


@contextmanager
def served(index: Path) -> Iterator[httpx.Client]:
    """A client of `semalign serve` on an index."""
    command = ["semalign", "serve", "--index", str(index), "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            [(address, token)] = re.findall(r"(http://\S+)/\?token=(\S+)", server.stdout.readline())
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=f"{address}/api", headers=headers, timeout=600) as client:
                yield client
        finally:
            server.terminate()


def with_date_and_city(item: Item, random: np.random.Generator) -> Item:
    """The item, taken at some second of its folder's year in one of `CITIES`."""
    year = datetime(int(item.columns["folder"]), 1, 1)
    taken = year + timedelta(days=random.uniform(0, 365))
    more = {"date": taken.isoformat(timespec="seconds"), "city": f"Town{random.integers(CITIES)}"}
    return replace(item, columns={**item.columns, **more})


def browse_and_search(timer: Timer, text: str, ids: list[str], random: np.random.Generator) -> None:
    """One request of each kind."""
    where = f"folder={random.integers(2000, 2025)}"
    marks = random.choice(ids, 3, replace=False).tolist()
    timer.get("A page of the timeline", "results", k=PAGE, offset=random.integers(len(ids)))
    timer.get("A page under a filter", "results", k=PAGE, where=where)
    timer.get("The timeline's months", "timeline")
    timer.get("The timeline's months", "timeline", where=where)
    for column in ("date", "city", "label", "folder"):
        timer.get("A facet", "counts", column=column, where=where)
    timer.get("Words", "results", k=PAGE, text=text)
    for column in ("date", "city", "label", "folder"):
        timer.get("A facet for those words", "counts", column=column, text=text)
    timer.get("Their next page", "results", k=PAGE, text=text, offset=PAGE)
    timer.get("Their matches by date", "results", k=PAGE, text=text, sort="newest")
    timer.get("Their months", "timeline", text=text, sort="newest")
    timer.get("Words and a filter", "results", k=PAGE, text=text, where=where)
    timer.get(
        "Words and three marks", "results", k=PAGE, text=text, like=marks[:2], unlike=marks[2]
    )
    timer.get("More like this", "results", k=PAGE, like=marks[0])


def measure(index: Path, ids: list[str]) -> dict[str, list[float]]:
    """The times of each kind of work, in a server that has answered once before."""
    random = np.random.default_rng(0)
    with served(index) as client:
        browse_and_search(Timer(client), "chair", ids, random)
        timer = Timer(client)
        for text in QUERIES:
            browse_and_search(timer, text, ids, random)
    return timer.seconds


def main() -> None:
    """Build the library, measure, and rewrite the table in docs/page.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds pascal-sentences/")
    parser.add_argument("--size", type=int, default=SIZE)
    options = parser.parse_args()
    crowd = Crowd(options.data / "pascal-sentences", options.size)
    for query in QUERIES:  # One at a time, as the server will look for them in the store.
        word_vectors(crowd.real.encoders.needed("text"), [query])
    random = np.random.default_rng(0)
    crowd.items = [with_date_and_city(item, random) for item in crowd.items]
    with TemporaryDirectory() as work:
        crowd.write_index(Path(work))
        seconds = measure(Path(work), [item.id for item in crowd.items])
    rows = (
        [name, *(f"{1000 * value:,.0f}" for value in np.percentile(times, [50, 95]))]
        for name, times in seconds.items()
    )
    header = [f"With {options.size:,} pictures", "Median (ms)", "95th percentile"]
    publish("page.md", "page", header, rows)


if __name__ == "__main__":
    main()
