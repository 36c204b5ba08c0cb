"""`python -m benchmarks.scale (images DATA | pairs)`: time and memory of each stage."""

import argparse
import csv
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Cost, new_project, publish, run
from semalign import load_dataset
from semalign.media.decoding import decode


def write_crops(pascal: Path, folder: Path, per_image: int) -> Path:
    """Distinct crops of each picture, with its captions and label."""
    dataset = load_dataset(pascal)
    rng = np.random.default_rng(0)
    folder.mkdir()
    with (folder / "manifest.csv").open("w", encoding="utf-8", newline="") as file:
        manifest = csv.writer(file)
        manifest.writerow(["image", "text", "label"])
        for path, item in zip(dataset.image_paths, dataset.items.itertuples(), strict=True):
            image = decode(path)
            for crop in range(per_image):
                corners = rng.uniform([0, 0, 0.85, 0.85], [0.15, 0.15, 1, 1]) * (2 * image.size)
                name = f"{item.Index}-{crop}.jpg"
                image.crop(tuple(corners)).save(folder / name)
                manifest.writerow([name, item.text, item.label])
    return folder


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


def images(data: Path, work: Path) -> None:
    """How each stage's cost grows from 1,000 to 10,000 pictures."""

    def costs(per_image: int) -> dict[str, Cost]:
        source = write_crops(data / "pascal-sentences", work / f"crops-{per_image}", per_image)
        return stage_costs(new_project(work / f"project-{per_image}", source))

    small = costs(1)
    large = costs(10)
    rows = (
        [
            f"`{stage}`",
            f"{small[stage].seconds:.1f}",
            f"{cost.seconds:.1f}",
            f"{cost.seconds / small[stage].seconds:.1f}",
            f"{cost.gigabytes:.1f}",
        ]
        for stage, cost in large.items()
        if cost.seconds > 2
    )
    publish(
        "performance.md", "images", ["Stage", "1,000 (s)", "10,000 (s)", "Growth", "Peak GB"], rows
    )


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
    """Measure one size, and rewrite its table in docs/performance.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = parser.add_subparsers(dest="size", required=True)
    sizes.add_parser("images").add_argument("data", type=Path, help="holds pascal-sentences/")
    sizes.add_parser("pairs")
    options = parser.parse_args()
    with TemporaryDirectory() as work:
        if options.size == "images":
            images(options.data, Path(work))
        else:
            pairs(Path(work))


if __name__ == "__main__":
    main()
