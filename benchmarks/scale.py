"""`python -m benchmarks.scale`: time and memory of each stage, on 100,000 pairs."""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Cost, new_project, publish, run


def write_pairs(path: Path, count: int = 100_000, classes: int = 100) -> Path:
    """Noisy classes on 32 latent dimensions, seen through 1,024 columns in each modality."""
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=count)
    arrays = {}
    for side, noise in (("I", 1.8), ("T", 1.2)):
        latent = rng.normal(size=(classes, 32))[labels] + rng.normal(0, noise, (count, 32))
        arrays[side] = np.tanh(latent @ rng.normal(0, 0.1, (32, 1024)), dtype=np.float32)
        arrays[side] += 0.5 * rng.standard_normal((count, 1024), np.float32)
    np.savez(path, L=labels + 1, **arrays)
    return path


def stage_costs(project: Path, *targets: str) -> dict[str, Cost]:
    """Run the commands that DVC would, one by one."""
    plan = run(project, "dvc", "repro", "--dry", "--force", *targets).output
    costs = {}
    for command in re.findall(r"^> python -m stages (.+)", plan, re.MULTILINE):
        cost = run(project, sys.executable, "-m", "stages", *command.split())
        costs[command] = cost
        print(f"{command}: {cost.seconds:.1f} s, {cost.gigabytes:.1f} GB", flush=True)
    return costs


def pairs(work: Path) -> None:
    """Each stage's cost on 100,000 pairs of precomputed features."""
    project = new_project(work / "project", write_pairs(work / "pairs.npz"))
    costs = stage_costs(project, "evaluate@ris", "evaluate@pfar", "evaluate@posterior")
    rows = (
        [f"`{stage}`", f"{cost.seconds:.0f}", f"{cost.gigabytes:.1f}"]
        for stage, cost in costs.items()
        if cost.seconds > 2
    )
    publish("performance.md", "pairs", ["Stage", "Seconds", "Peak GB"], rows)


def main() -> None:
    """Measure, and rewrite the table in docs/performance.md."""
    with TemporaryDirectory() as work:
        pairs(Path(work))


if __name__ == "__main__":
    main()
