import numpy as np
import pytest
from projects import SMALL, draw_collection, run_in_process, write_rows

from semalign.cli import main

MARKUP = "<script>alert(1)</script> & $x_1$ | 50%"


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A project after its run. Ids hold spaces, and captions and a class name hold markup."""
    folder = tmp_path_factory.mktemp("report")
    rows, rng = draw_collection(folder / "pictures", 90), np.random.default_rng(0)
    for number, row in enumerate(rows):
        row["id"] = f"item {number} é"
        row["text"] += f" {MARKUP} " + " ".join(f"word{n}" for n in rng.integers(30, size=6))
        row["label"] = MARKUP.replace("|", "") if row["label"] == "rings" else row["label"]
    write_rows(folder / "pictures/manifest.csv", rows)
    settings = SMALL | {"source": str(folder / "pictures"), "evaluate": {"captions": True}}
    run_in_process(folder / "project", **settings)
    return folder / "project"


@pytest.fixture
def semalign(finished, monkeypatch):
    """Runs a command in that project."""
    monkeypatch.chdir(finished)
    return lambda command: main(command.split())
