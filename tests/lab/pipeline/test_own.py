"""A researcher's own class or file. test_dvc.py follows the docs' example through DVC."""

from pathlib import Path

import numpy as np
import pytest
from projects import read_rows, run_in_process, write_params

from semalign import load_run
from semalign.cli import main
from semalign.core.errors import InputError
from semalign.lab.pipeline.own import own_method
from semalign.lab.pipeline.params import Params

NOISY = """
import numpy as np


class Noisy:
    reads = "smn"

    def __init__(self, noise, seed):
        self.noise = noise
        self.seed = seed

    def fit(self, images, texts, labels):
        pass

    def transform_image(self, smn):
        return smn + np.random.default_rng(self.seed).normal(0, self.noise, smn.shape)

    def transform_text(self, smn):
        return smn
"""


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """Those of a project in the working directory, on precomputed features."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    labels = np.arange(90) % 3
    sides = {side: 2 * np.eye(5)[labels] + rng.normal(size=(90, 5)) for side in "IT"}
    np.savez("given.npz", L=labels + 1, **sides)
    Path("noisy.py").write_text(NOISY)
    own = {"noisy": {"file": "noisy.py", "class": "Noisy", "noise": 0}}
    return {"source": "given.npz", "baselines": ["sm"], "sm": {"distance": "dot"}, "own": own}


def test_a_class_is_scored_and_swept_like_any_other(settings):
    maps = run_in_process(Path(), **settings)
    assert maps["noisy", "text_to_image"] == pytest.approx(maps["sm", "text_to_image"])
    assert any("noisy" in row.values() for row in read_rows(Path("metrics/comparisons.csv")))

    main(["sweep", "own.noisy.noise", "--values", "0,10"])
    rows = read_rows(Path("report/sweep-own.noisy.noise.csv"))
    clean, noisy = (r for r in rows if (r["method"], r["task"]) == ("noisy", "text_to_image"))
    assert float(clean["map"]) > float(noisy["map"]) + 0.2


def test_a_file_for_another_split_is_left_out_with_the_reason(settings, caplog):
    run_in_process(Path(), **settings)
    run = load_run()
    vectors = {"image": run["image_smn"], "text": run["text_smn"]}
    np.savez("mine.npz", id=run["id"], train=run["train"], **vectors)
    settings["outside"] = {"mine": "mine.npz"}
    maps = run_in_process(Path(), **settings)
    assert maps["mine", "text_to_image"] == pytest.approx(maps["sm", "text_to_image"])

    main(["sweep", "rho", "--values", "0.1,1"])  # It scores on validation items.
    assert "left out: mine, as its file does not fit this split" in caplog.text
    assert ("mine", "text_to_image") not in run_in_process(Path(), seed=1, **settings)
    assert "learned from" in Path("metrics/protocol.json").read_text()


def test_a_package_may_hold_several_modules_and_gets_the_seed(settings):
    Path("mine").mkdir()
    Path("noisy.py").rename("mine/noisy.py")
    Path("mine/__init__.py").write_text("from .noisy import Noisy")
    settings["own"]["noisy"]["file"] = "mine"
    write_params(Path(), seed=7, **settings)
    assert own_method(Params.read(), "noisy").estimator_.seed == 7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"file": "absent.py"}, "own.noisy.file: there is no Python file absent.py"),
        ({"class": "Nosy"}, "noisy.py has no class 'Nosy'"),
        ({"alpha": 1}, "own.noisy: Noisy got an unexpected keyword argument 'alpha'"),
        ({"file": "code/main.py"}, "imports helper, in which DVC would miss a change"),
    ],
)
def test_a_mistake_is_named(settings, change, message):
    Path("code").mkdir()
    Path("code/main.py").write_text("import helper")
    Path("code/helper.py").touch()
    settings["own"]["noisy"] |= change
    write_params(Path(), **settings)
    with pytest.raises(InputError, match=message):
        own_method(Params.read(), "noisy")
