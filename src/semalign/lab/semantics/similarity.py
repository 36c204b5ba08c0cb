"""Each similarity as a pair of embeddings whose inner product ranks as the similarity does."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, shares, unit_rows

Similarity = Literal["dot", "kl", "correlation"]
Distance = Literal["dot", "cosine", "correlation", "euclidean"]
Measure = Similarity | Distance
Similarities = Similarity | Annotated[tuple[Similarity, ...], Field(min_length=1)]
Distances = Distance | Annotated[tuple[Distance, ...], Field(min_length=1)]
Floor = Annotated[float, Field(gt=0, lt=0.5)]

DISTANCES: tuple[Distance, ...] = ("dot", "cosine", "correlation", "euclidean")


def query_side(vectors: Array, measure: Measure, multilabel: bool = False) -> Array:
    match measure:
        case "kl" if multilabel:
            return np.hstack([vectors, 1 - vectors])
        case "dot" | "kl":
            return vectors
        case "cosine":
            return unit_rows(vectors)
        case "correlation":
            return unit_rows(vectors - vectors.mean(axis=1, keepdims=True))
        case "euclidean":
            return np.column_stack([vectors, np.ones(len(vectors))])


def gallery_side(
    vectors: Array, measure: Measure, multilabel: bool = False, floor: float = 1e-3
) -> Array:
    """The partner of `query_side`. `floor` is the least probability that enters a logarithm."""
    match measure:
        case "kl" if multilabel:
            return np.log(np.maximum(np.hstack([vectors, 1 - vectors]), floor))
        case "kl":
            return np.log(shares(np.maximum(vectors, floor)))
        case "euclidean":
            return np.column_stack([2 * vectors, -(vectors**2).sum(axis=1)])
        case _:
            return query_side(vectors, measure)
