"""Each similarity as a pair of embeddings whose inner product ranks as the similarity does."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, shares, sigmoid, softmax, unit_rows

Similarity = Literal["dot", "kl", "correlation"]
Distance = Literal["dot", "cosine", "correlation", "euclidean"]
Comparison = Similarity | Distance
Similarities = Similarity | Annotated[tuple[Similarity, ...], Field(min_length=1)]
Distances = Distance | Annotated[tuple[Distance, ...], Field(min_length=1)]
Floor = Annotated[float, Field(gt=0, lt=0.5)]

DISTANCES: tuple[Distance, ...] = ("dot", "cosine", "correlation", "euclidean")


def sharpen(smn: Array, power: float, multilabel: bool) -> Array:
    """pᵏ / Σ pᵏ for each SMN p, which is a softmax at the temperature 1 / k.

    With several labels, each label's odds are raised to the power k.
    """
    if power == 1:
        return smn
    logs = np.log(np.maximum(smn, 1e-300))
    if multilabel:
        return sigmoid(power * (logs - np.log(np.maximum(1 - smn, 1e-300))))
    return softmax(power * logs)


def query_side(vectors: Array, comparison: Comparison, multilabel: bool = False) -> Array:
    """Queries q, as vectors whose inner product with `gallery_side` ranks as `comparison` does.

    KL divergence ranks as q · log g, and Euclidean distance as [q, 1] · [2g, -|g|²].
    """
    match comparison:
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
    vectors: Array, comparison: Comparison, multilabel: bool = False, floor: float = 1e-3
) -> Array:
    """The partner of `query_side`. `floor` is the least probability that enters a logarithm."""
    match comparison:
        case "kl" if multilabel:
            return np.log(np.maximum(np.hstack([vectors, 1 - vectors]), floor))
        case "kl":
            return np.log(shares(np.maximum(vectors, floor)))
        case "euclidean":
            return np.column_stack([2 * vectors, -(vectors**2).sum(axis=1)])
        case _:
            return query_side(vectors, comparison)
