import numpy as np
import pytest
from scipy.spatial.distance import cdist
from synthetic import collection

from semalign.lab.methods.baselines.sm import SemanticMatching
from semalign.lab.methods.tasks import Task


@pytest.mark.parametrize("distance", ["correlation", "cosine", "euclidean"])
def test_it_ranks_by_the_distance_between_smns(distance):
    training, items, _ = collection()
    method = SemanticMatching(distance=distance).train(training)
    task = Task.TEXT_TO_IMAGE
    scores = method.embed_queries(items, task) @ method.embed_gallery(items, task).T
    distances = cdist(items.text.smn, items.image.smn, distance)
    ranked = np.take_along_axis(distances, np.argsort(-scores), axis=1)
    np.testing.assert_allclose(ranked, np.sort(distances), atol=1e-9)
