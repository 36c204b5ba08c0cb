import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import MiniBatchKMeans

from semalign.core.errors import InputError
from semalign.lab.features.codebook import Codebook
from semalign.lab.features.sift import DenseSift


@pytest.fixture(scope="module")
def descriptors(pictures):
    return DenseSift(per_image=400).sample(pictures)


def spread(points, clusters):
    return sum(
        np.square(points[clusters == k] - points[clusters == k].mean(axis=0)).sum()
        for k in np.unique(clusters)
    )


def test_clusters_are_as_tight_as_scikit_learns(descriptors):
    ours = Codebook(words=64).fit(descriptors).assign(descriptors)
    theirs = MiniBatchKMeans(64, random_state=0).fit_predict(descriptors)
    assert spread(descriptors, ours) < 1.02 * spread(descriptors, theirs)


def test_descriptors_go_to_the_nearest_centre(descriptors):
    codebook = Codebook(words=64).fit(descriptors)
    distances = cdist(descriptors @ codebook.axes_, codebook.centres_)
    chosen = distances[np.arange(len(descriptors)), codebook.assign(descriptors)]
    np.testing.assert_allclose(chosen, distances.min(axis=1), atol=1e-5)


def test_the_seed_decides_the_words(descriptors):
    first, again, other = (
        Codebook(words=8, seed=seed).fit(descriptors).centres_.tobytes() for seed in (0, 0, 1)
    )
    assert first == again != other


@pytest.mark.parametrize("distinct", [1, 5])
def test_few_descriptors_give_few_words(descriptors, caplog, distinct):
    codebook = Codebook().fit(np.tile(descriptors[:distinct], (distinct, 1)))
    assert sorted(codebook.assign(descriptors[:distinct])) == list(range(distinct))
    assert f"{distinct} words instead of 1024" in caplog.text


def test_no_descriptors_is_an_error():
    with pytest.raises(InputError, match="blank"):
        Codebook().fit(np.empty((0, 128)))
