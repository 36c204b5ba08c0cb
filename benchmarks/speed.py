"""`python -m benchmarks.speed DATA`: each piece of work beside what one would use without us."""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import contests, encoding, million, rescan, sweeps
from benchmarks.harness import Cost, publish

TABLES = {
    "encoding": [encoding],
    "searching": [million, rescan],
    "pipeline": [sweeps, contests],
}
HEADER = ["Work", "Beside", "Ours", "Theirs", "Times faster", "Peak GB, ours / theirs"]


def cells(work: str, peer: str, ours: Cost, theirs: Cost) -> list[str]:
    """One row of a table."""
    ratio = theirs.seconds / ours.seconds
    memory = f"{ours.gigabytes:.1f} / {theirs.gigabytes:.1f}"
    return [work, peer, ours.time, theirs.time, f"{ratio:.{1 if ratio > 1 else 2}f}", memory]


def main() -> None:
    """Measure, and rewrite the tables of docs/performance.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds pascal-sentences/ and wikipedia/")
    parser.add_argument("--only", choices=TABLES, help="one part of the table")
    options = parser.parse_args()
    for name in [options.only] if options.only else TABLES:
        with TemporaryDirectory() as work:
            os.environ["SEMALIGN_HOME"] = str(Path(work, "home"))
            found = (module.rows(options.data.resolve(), Path(work)) for module in TABLES[name])
            publish("performance.md", name, HEADER, [cells(*row) for rows in found for row in rows])


if __name__ == "__main__":
    main()
