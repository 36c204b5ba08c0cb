"""Search by one picture: its copies first, then the pictures that are most like it."""

import numpy as np

from semalign.core.arrays import Array, unit_rows
from semalign.core.features import Features
from semalign.core.ranking import top_k
from semalign.index.index import Index
from semalign.search.duplicates import copies
from semalign.search.query import Example
from semalign.search.ranker import Ranking
from semalign.search.trained import trained_model

CANDIDATE_COPIES = 100
SPARE_CANDIDATES = 200
"""Of a large collection, so many more vectors are scored exactly than there are results."""


def rank_by_picture(index: Index, picture: Example, allowed: Array, k: int) -> Ranking:
    """Rank by the cosine of the features, and lift the picture's copies above all else.

    Features that were not pretrained know textures and not subjects, so the probability of
    sharing a class is added to their cosine.
    """
    direction = _unit_vectors(picture.features)[0]
    rows = index.images.shortlist(direction, k + SPARE_CANDIDATES, allowed)
    semantic = _unit_vectors(index.images.features(rows)) @ direction
    if picture.features.space:
        # Only a pretrained vector is sure to stay near when its picture is shrunk.
        candidates = rows[top_k(semantic, CANDIDATE_COPIES)]
    else:
        candidates = rows
        semantic = semantic + _shared_class(index, picture.features, rows)

    found = copies(index, picture.file, candidates)
    scores = semantic.astype(float)
    lifts = 1 / np.arange(1, len(found) + 1)
    scores[rows.searchsorted(found)] = np.ceil(scores.max(initial=0)) + lifts
    return Ranking(rows, scores, semantic, np.zeros(len(rows))).take(top_k(scores, k))


def _unit_vectors(features: Features) -> Array:
    vectors = features.euclidean()
    return vectors if features.space or features.kind == "sparse" else unit_rows(vectors)


def _shared_class(index: Index, example: Features, rows: Array) -> Array:
    model = trained_model(index)
    if not (model and model.classifies("image")):
        return np.zeros(len(rows), np.float32)
    return model.class_probabilities(index, rows) @ model.probabilities("image", example)[0]
