"""One modality's neighbour graph and tangent spaces, and the linear system of equation 14."""

from typing import Any, Literal, NamedTuple

import numpy as np

from semalign.core.arrays import Array, blocks, squared_norms
from semalign.core.neighbours import nearest_others
from semalign.lab.methods.pfar.solver import solve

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


class Penalties(NamedTuple):
    """The weights of the gradient's distance from the field, and of the field's own change."""

    mu1: float
    mu2: float


class Manifold:
    """The quadratic form of the energy of a function f and a vector field v on a graph:

        Σ_labelled (f_i - s_i)²  +  mu1 Σ_ij w_ij ((a_j - a_i)ᵀ T_i v_i - f_j + f_i)²
                                 +  mu2 Σ_ij w_ij |P_i T_j v_j - T_i v_i|²

    Equation 11 prints a_i - a_j, against its own equations 15 and 16. Unknowns are ordered by
    point, as (f_i, v_i), so the matrix has one (1 + d) × (1 + d) block per point and per edge.
    With d = 0 there is no field, and mu1 weighs the graph Laplacian alone.
    """

    def __init__(self, points: Array, k: int, dimension: int, edge_weights: EdgeWeights) -> None:
        self.graph = graph = NeighbourGraph(points, k, edge_weights)
        self.tangent_bases = tangent_bases = graph.tangent_bases(dimension)
        count, dimension, _ = tangent_bases.shape
        self.steps = np.empty((len(graph.tails), dimension))  # T_iᵀ (a_j - a_i)
        self.transports = np.empty((len(graph.tails), dimension, dimension))  # Q_ij = T_iᵀ T_j
        for edges in blocks(len(graph.tails), 512):
            tails, heads = graph.tails[edges], graph.heads[edges]
            bases = tangent_bases[tails]
            chords = points[heads] - points[tails]
            self.steps[edges] = np.einsum("edm,em->ed", bases, chords)
            self.transports[edges] = bases @ tangent_bases[heads].mT
        self.reverse = np.argsort(graph.heads * count + graph.tails)
        self.row_starts = np.searchsorted(graph.tails, np.arange(count + 1))

    def solve(self, targets: Array, labelled: Array, penalties: Penalties) -> Array:
        """(n, 1 + d, r): each point's values f, then its field v."""
        return solve(*self._matrix(labelled, *penalties), np.where(labelled[:, None], targets, 0))

    def _matrix(self, labelled: Array, mu1: float, mu2: float) -> tuple[Array, Any]:
        """The diagonal blocks, (n, 1 + d, 1 + d), and the other blocks as a sparse array."""
        from scipy.sparse import bsr_array

        count = len(labelled)
        size = 1 + self.steps.shape[1]
        diagonal = np.zeros((count, size, size))
        diagonal[:, 0, 0] = labelled
        coupling = np.empty((len(self.steps), size, size))
        for points in blocks(count, 4096):
            starts = self.row_starts[points]
            edges = slice(starts[0], self.row_starts[points.stop])
            own, coupling[edges] = self._edge_blocks(edges, mu1, mu2)
            diagonal[points] += np.add.reduceat(own, starts - starts[0])
        shape = (count * size, count * size)
        return diagonal, bsr_array((coupling, self.graph.heads, self.row_starts), shape=shape)

    def _edge_blocks(self, edges: slice, mu1: float, mu2: float) -> tuple[Array, Array]:
        """What each edge (i, j) adds to block (i, i), and block (i, j): equations 15 to 18."""
        steps, transports = self.steps[edges], self.transports[edges]
        gradient = np.column_stack([np.ones(len(steps)), steps])
        own = mu1 * gradient[:, :, None] * gradient[:, None, :]
        own[:, 0, 0] += mu1
        own[:, 1:, 1:] += mu2 * (transports @ transports.mT + np.eye(steps.shape[1]))
        other = np.empty_like(own)
        other[:, 0, 0] = -2 * mu1
        other[:, 1:, 0] = -mu1 * steps
        other[:, 0, 1:] = -mu1 * self.steps[self.reverse[edges]]
        other[:, 1:, 1:] = -2 * mu2 * transports
        weights = self.graph.weights[edges, None, None]
        return weights * own, weights * other
