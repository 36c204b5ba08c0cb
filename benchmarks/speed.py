"""`python -m benchmarks.speed DATA`: the pipeline, beside what one would use without it."""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import contests, sweeps
from benchmarks.harness import Cost, publish

HEADER = ["Work", "Beside", "Ours", "Theirs", "Times faster", "Peak GB, ours / theirs"]


def cells(work: str, peer: str, ours: Cost, theirs: Cost) -> list[str]:
    """One row of the table."""
    ratio = theirs.seconds / ours.seconds
    memory = f"{ours.gigabytes:.1f} / {theirs.gigabytes:.1f}"
    return [work, peer, ours.time, theirs.time, f"{ratio:.{1 if ratio > 1 else 2}f}", memory]


def main() -> None:
    """Measure, and rewrite the pipeline's table in docs/performance.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds pascal-sentences/ and wikipedia/")
    data = parser.parse_args().data.resolve()
    with TemporaryDirectory() as folder:
        work = Path(folder)
        os.environ["SEMALIGN_HOME"] = str(work / "home")
        rows = [*sweeps.rows(data, work), *contests.rows(data, work)]
    publish("performance.md", "pipeline", HEADER, [cells(*row) for row in rows])


if __name__ == "__main__":
    main()
