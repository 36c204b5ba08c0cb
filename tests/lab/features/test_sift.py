import numpy as np
import pytest
from PIL import Image

from semalign.lab.features.sift import DenseSift

BACKENDS = pytest.mark.parametrize("backend", ["pooled", "opencv"])


@pytest.mark.parametrize(("sizes", "step"), [((16, 32), 8), ((24,), 5), ((13, 41), 7)])
def test_pooled_descriptors_are_opencvs(pictures, sizes, step):
    image = Image.open(pictures[0])
    pooled, reference = (
        DenseSift(patch_sizes=sizes, step=step, backend=backend).describe(image)
        for backend in ("pooled", "opencv")
    )
    np.testing.assert_allclose(np.linalg.norm(pooled, axis=1), 1, atol=1e-5)
    # OpenCV rounds to bytes, which shows in the square roots of small entries.
    assert np.abs(pooled**2 - reference**2).max() < 1e-3
    assert (pooled * reference).sum(axis=1).min() > 0.995


def test_patches_cover_the_grid(pictures):
    image = Image.open(pictures[0]).resize((64, 48))
    assert DenseSift().describe(image).shape == (7 * 5 + 5 * 3, 128)


@BACKENDS
@pytest.mark.parametrize("size", [(1, 1), (2, 300), (300, 1), (5, 5), (20, 9)])
def test_tiny_and_thin_images_give_finite_rows(pictures, backend, size):
    descriptors = DenseSift(backend=backend).describe(Image.open(pictures[0]).resize(size))
    assert descriptors.shape[1] == 128
    assert np.isfinite(descriptors).all()
    assert len(descriptors) > 0 or min(size) < 3


@BACKENDS
@pytest.mark.parametrize("level", [0, 77, 255])
def test_flat_patches_have_no_descriptor(backend, level):
    assert len(DenseSift(backend=backend).describe(Image.new("L", (83, 61), level))) == 0


def test_sample_reads_only_the_images_it_needs(pictures, monkeypatch):
    opened = []
    read = DenseSift.read
    monkeypatch.setattr(DenseSift, "read", lambda *args: opened.append(args) or read(*args))
    assert DenseSift(per_image=10, limit=45).sample(["", *pictures]).shape == (45, 128)
    assert len(opened) == 5


def test_sample_depends_on_the_seed_and_not_on_the_workers(pictures, monkeypatch):
    def sample(seed, workers):
        monkeypatch.setenv("SEMALIGN_WORKERS", workers)
        return DenseSift(per_image=10, seed=seed).sample(pictures).tobytes()

    assert sample(0, "1") == sample(0, "3") != sample(1, "3")
