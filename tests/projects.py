"""Small real projects: a drawn collection, and ways to run the pipeline on it."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from semalign.lab.pipeline.runner import Runner

ROOT = Path(__file__).parents[1]
WORDS = {
    "stripes": ["zebra", "barcode", "lines", "fence"],
    "rings": ["target", "ripple", "circles", "onion"],
    "checks": ["chess", "tiles", "squares", "waffle"],
}
SMALL = {"codebook": {"words": 32}, "lda": {"topics": 6}, "baselines": ["qbse", "cca"]}


def environment():
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return kept | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def draw_picture(label, path, rng):
    y, x = np.mgrid[:64, :64] - rng.uniform(20, 44, size=(2, 1, 1))
    pace = rng.uniform(0.3, 0.9)
    patterns = {
        "stripes": np.sin(pace * x),
        "rings": np.sin(pace * np.hypot(x, y)),
        "checks": np.sin(pace * x) * np.sin(pace * y),
    }
    noisy = 128 + rng.uniform(2, 40) * patterns[label] + rng.normal(0, 40, x.shape)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(path)


def draw_collection(folder, count=60):
    """Draw the pictures, and return the rows of their manifest."""
    rng, rows = np.random.default_rng(0), []
    for number in range(count):
        label = list(WORDS)[number % 3]
        draw_picture(label, folder / f"{number}.png", rng)
        words = [*rng.choice(WORDS[label], 3), rng.choice(np.ravel(list(WORDS.values())))]
        rows.append({"image": f"{number}.png", "text": " ".join(words), "label": label})
    return rows


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def read_rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def documented(heading, language="sh"):
    """The blocks of code in one section of docs/projects.md."""
    section = (ROOT / "docs/projects.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)


def write_params(project, **changes):
    params = yaml.safe_load((ROOT / "params.yaml").read_text())
    for key, value in changes.items():
        params[key] = params.get(key, {}) | value if isinstance(value, dict) else value
    project.mkdir(exist_ok=True)
    (project / "params.yaml").write_text(yaml.safe_dump(params))


def run(folder, command, succeeds=True):
    """Run a shell command as a user would, and return all that it printed."""
    done = subprocess.run(
        command, shell=True, cwd=folder, env=environment(), text=True, timeout=900,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )  # fmt: skip
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def stages_run(output):
    return set(re.findall(r"Running stage '(.+)'", output))


def summary(project):
    return json.loads((project / "metrics/summary.json").read_text())


def run_in_process(project, **changes):
    """Call the stages up to `report` without DVC, and return each mAP by method and task."""
    write_params(project, **changes)
    Runner(project).run("report")
    rows = read_rows(project / "metrics/results.csv")
    return {(row["method"], row["task"]): float(row["map"]) for row in rows}
