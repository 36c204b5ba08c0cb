"""The neighbour graph of a manifold, and its tangent spaces."""

from typing import Literal

import numpy as np

from semalign.core.arrays import Array, blocks, squared_norms
from semalign.core.neighbours import nearest_others

EdgeWeights = Literal["binary", "heat"]


class NeighbourGraph:
    """A symmetrised k-nearest-neighbour graph, with each edge listed in both directions.

    Attributes:
        neighbours: (n, k), before symmetrising.
        tails, heads, weights: (edges,), sorted by tail and then by head.
    """

    def __init__(self, points: Array, k: int, edge_weights: EdgeWeights) -> None:
        """With "heat", w = exp(-length² / δ), where δ is the mean squared length of an edge."""
        count = len(points)
        neighbours = nearest_others(points, k)
        own = np.arange(count)[:, None]
        codes = np.union1d(own * count + neighbours, neighbours * count + own)
        tails, heads = np.divmod(codes, count)
        weights = np.ones(len(codes))
        if edge_weights == "heat":
            for edges in blocks(len(codes), 8192):
                weights[edges] = squared_norms(points[heads[edges]] - points[tails[edges]])
            # An outlier's weights would underflow, and cut it off from the graph.
            weights = np.exp(-np.minimum(weights / (weights.mean() or 1), 15))
        self.points = points
        self.neighbours = neighbours
        self.tails, self.heads = tails, heads
        self.weights = weights

    def tangent_bases(self, dimension: int) -> Array:
        """(n, d, m): the first principal directions of each point with its neighbours.

        Where a neighbourhood spans fewer than d directions, the other rows are zero.
        """
        count, width = self.points.shape
        dimension = min(dimension, self.neighbours.shape[1], width)
        members = np.column_stack([np.arange(count), self.neighbours])
        strongest = -1 - np.arange(dimension)
        bases = np.empty((count, dimension, width), self.points.dtype)
        for block in blocks(count, 1024):
            local = self.points[members[block]].astype(float)
            local -= local.mean(axis=1, keepdims=True)
            variances, mixtures = np.linalg.eigh(local @ local.mT)
            variances, mixtures = variances[:, strongest], mixtures[:, :, strongest]
            spanned = variances > 1e-10 * variances[:, :1] + 1e-14
            lengths = np.sqrt(np.where(spanned, variances, np.inf))
            bases[block] = mixtures.mT @ local / lengths[..., None]
        return bases
