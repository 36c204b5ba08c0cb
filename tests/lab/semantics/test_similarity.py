import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import rel_entr

from semalign.lab.semantics.similarity import gallery_side, query_side


@pytest.mark.parametrize(
    ("measure", "multilabel", "distance"),
    [
        ("kl", False, lambda q, g: rel_entr(q, g).sum()),
        ("kl", True, lambda q, g: (rel_entr(q, g) + rel_entr(1 - q, 1 - g)).sum()),
        ("correlation", False, "correlation"),
        ("cosine", False, "cosine"),
        ("euclidean", False, "sqeuclidean"),
    ],
)
def test_inner_products_differ_from_distances_by_a_constant_per_query(
    measure, multilabel, distance
):
    queries, gallery = np.random.default_rng(0).dirichlet(np.full(5, 4), size=(2, 9))
    scores = query_side(queries, measure, multilabel) @ gallery_side(gallery, measure, multilabel).T
    assert np.ptp(scores + cdist(queries, gallery, distance), axis=1) == pytest.approx(0, abs=1e-12)
