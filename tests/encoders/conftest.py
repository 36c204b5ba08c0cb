import importlib
import os
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from semalign.core.home import cache_folder
from semalign.lab.features.codebook import Codebook
from semalign.lab.features.sift import DenseSift
from semalign.lab.features.visual_words import VisualWords


@pytest.fixture(autouse=True)
def local_workers(monkeypatch):
    monkeypatch.delenv("SEMALIGN_SCHEDULER", raising=False)
    monkeypatch.delenv("SEMALIGN_WORKERS", raising=False)
    monkeypatch.delenv("SEMALIGN_PRECISION", raising=False)


@pytest.fixture(autouse=True)
def empty_store(monkeypatch, tmp_path_factory):
    """Each test starts with no stored vector, and calls this to forget them again."""
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path_factory.mktemp("home")))
    return lambda: shutil.rmtree(cache_folder() / "vectors")


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    """Paths of 24 cloudy colour pictures of different shapes."""
    folder = tmp_path_factory.mktemp("pictures")
    random = np.random.default_rng(0)
    paths = [str(folder / f"{number}.png") for number in range(24)]
    for path in paths:
        noise = random.integers(0, 256, (12, 12, 3), np.uint8)
        size = random.integers(70, 130, 2).tolist()
        Image.fromarray(cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)).save(path)
    return paths


@pytest.fixture(scope="session")
def visual_words(pictures):
    sift = DenseSift()
    return VisualWords.of(sift, Codebook(words=32).fit(sift.sample(pictures)))


@pytest.fixture(scope="session")
def import_extra():
    """Imports a module of an optional extra; skips without it, or fails in CI."""

    def load(module, extra):
        if os.environ.get("CI") == "true":
            return importlib.import_module(module)
        return pytest.importorskip(module, reason=f"needs the extra semalign[{extra}]")

    return load
