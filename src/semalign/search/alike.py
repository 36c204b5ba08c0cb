"""Search by one picture: its copies first, then its like."""

import numpy as np

from semalign.core.arrays import Array, unit_rows
from semalign.core.features import Features
from semalign.core.ranking import top_k
from semalign.index.index import Index
from semalign.index.shelf import SHORTLIST
from semalign.search.duplicates import copies
from semalign.search.records import Example, Ranked, Wish

CANDIDATE_COPIES = 100


def rank_alike(index: Index, wish: Wish, picture: Example, k: int) -> Ranked:
    """By the cosine of the features, plus 2 and more for a copy."""
    direction = _directions(wish.liked)[0]
    rows = index.images.shortlist(direction, max(SHORTLIST, k), wish.allowed)
    semantic = _directions(index.images.features(rows)) @ direction
    # Only a pretrained vector is sure to stay near when its picture is shrunk.
    nearest = rows[top_k(semantic, CANDIDATE_COPIES)] if wish.liked.space else rows
    if wish.liked.space is None and index.model.classifier("image"):
        semantic = semantic + _shared_class(index, wish.liked, rows)
    found = copies(index, picture.perceptual_hash, picture.digest, nearest)
    scores = semantic.astype(float)
    scores[rows.searchsorted(found)] = np.ceil(scores.max(initial=0)) + 1 / np.arange(
        1, len(found) + 1
    )
    best = top_k(scores, k)
    return Ranked(rows[best], scores[best], semantic[best], np.zeros(len(best)))


def _directions(features: Features) -> Array:
    vectors = features.euclidean()
    return vectors if features.space or features.kind == "sparse" else unit_rows(vectors)


def _shared_class(index: Index, example: Features, rows: Array) -> Array:
    """Features that were not pretrained know textures and not subjects, so classes help."""
    model = index.model
    return model.probabilities(index.encoded(rows)) @ model.alone("image", example).image.smn[0]
