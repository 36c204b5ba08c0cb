"""Fast maximum covariance unfolding (Mahadevan et al., 2011)."""

import numpy as np

from semalign.core.arrays import Array, squared_distances, squared_norms
from semalign.core.estimator import Count, CountGrid, PositiveGrid
from semalign.core.features import MODALITIES, Features, Modality
from semalign.lab.methods.baselines.fitting import minimise, require_at_most
from semalign.lab.methods.families import SharedSpace
from semalign.lab.methods.items import Training, View
from semalign.lab.methods.method import Need
from semalign.lab.methods.pfar.extension import Extension
from semalign.lab.methods.reduction import Reduction

MAX_PAIRS = 8000
FEATURE_DIMENSIONS = 128


class LaplacianBasis:
    """One modality's training points and their neighbour graph.

    Attributes:
        incidence: (edges, n) sparse; it takes the difference between the ends of each edge.
        lengths: (edges,) squared, and scaled to a mean of one.
        basis: (n, m) the Laplacian's bottom eigenvectors after the constant one, each scaled
            so that its differences along edges have a mean square of one.
    """

    def __init__(self, features: Features, neighbours: int, eigenvectors: int) -> None:
        from scipy.linalg import eigh
        from scipy.sparse import eye_array

        self.reduction = Reduction(components=FEATURE_DIMENSIONS).fit(features.euclidean())
        self.points = points = self.reduction.transform(features.euclidean())
        tails, heads = _edges(squared_distances(points, points), neighbours)
        identity = eye_array(len(points), format="csr")
        self.incidence = incidence = identity[tails] - identity[heads]
        lengths = squared_norms(incidence @ points)
        self.lengths = lengths / (lengths.mean() or 1)
        wanted = 1, min(eigenvectors, len(points) - 1)
        values, vectors = eigh((incidence.T @ incidence).toarray(), subset_by_index=wanted)
        self.basis = vectors * np.sqrt(len(lengths) / values)

    def stretch(self, coefficients: Array) -> tuple[float, Array]:
        """The mean squared excess of the embedding's squared edge lengths, and its gradient."""
        basis = self.basis[:, : len(coefficients)]
        differences = self.incidence @ (basis @ coefficients)
        excess = np.maximum(squared_norms(differences) - self.lengths, 0)
        forces = self.incidence.T @ (excess[:, None] * differences)
        return excess @ excess / len(excess), basis.T @ forces * (4 / len(excess))


class MCU(SharedSpace):
    """Unfolds the image and text manifolds so that pairs covary most, without stretching edges.

    Each modality's embedding combines the smoothest eigenvectors of its graph's Laplacian.
    With y and y' the embeddings of a pair, they maximise

        mean(y · y') - stiffness × (the two manifolds' `LaplacianBasis.stretch`).

    A new item is a weighted mean of its nearest training items. Labels serve only to choose
    between candidates.
    """

    needs = (Need.PAIRS,)
    reads_features = True
    grids = ("eigenvectors", "stiffness")

    neighbours: Count = 8
    eigenvectors: CountGrid = (50, 100, 200)
    stiffness: PositiveGrid = (10.0, 100.0)
    components: Count = 16
    extension_neighbours: Count = 20

    def project(self, view: View, modality: Modality) -> Array:
        """The weighted mean of the embeddings of an item's nearest training items."""
        points = self.reductions_[modality].transform(view.features.euclidean())
        return self.extensions_[modality].transform(points)

    def _prepare(self, training: Training) -> list[LaplacianBasis]:
        pairs = training.pairs(labelled=False)
        size = max(self._candidates("eigenvectors"))
        require_at_most("mcu", MAX_PAIRS, len(pairs), "training pairs")
        return [
            LaplacianBasis(pairs.view(side).features, self.neighbours, size) for side in MODALITIES
        ]

    def _solve(self, manifolds: list[LaplacianBasis], eigenvectors: int, stiffness: float) -> None:
        image, text = manifolds
        embeddings = unfold(image, text, eigenvectors, stiffness, self.components)
        self.reductions_: dict[Modality, Reduction] = {}
        self.extensions_: dict[Modality, Extension] = {}
        for name, manifold, embedding in zip(MODALITIES, manifolds, embeddings, strict=True):
            self.reductions_[name] = manifold.reduction
            extension = Extension(neighbours=self.extension_neighbours)
            self.extensions_[name] = extension.fit(manifold.points, embedding[:, None])


def unfold(
    image: LaplacianBasis,
    text: LaplacianBasis,
    eigenvectors: int,
    stiffness: float,
    components: int,
) -> tuple[Array, Array]:
    """The training points' embeddings: a low-rank factor of the semidefinite program's answer."""
    image_basis, text_basis = image.basis[:, :eigenvectors], text.basis[:, :eigenvectors]
    covariance = image_basis.T @ text_basis / len(image_basis)

    def objective(coefficients: Array) -> tuple[float, Array]:
        first, second = coefficients
        pulls = np.stack([covariance @ second, covariance.T @ first])
        image_stretch, image_forces = image.stretch(first)
        text_stretch, text_forces = text.stretch(second)
        value = stiffness * (image_stretch + text_stretch) - np.vdot(first, pulls[0])
        return value, stiffness * np.stack([image_forces, text_forces]) - pulls

    left, _, right = np.linalg.svd(covariance)
    start = np.stack([left, right.T])[:, :, :components] / np.sqrt(components)
    first, second = minimise("mcu", objective, start, tolerance=1e-6)
    return image_basis @ first, text_basis @ second


def _edges(distances: Array, neighbours: int) -> tuple[Array, Array]:
    """Each edge of the neighbour graph once, with the shortest bridges that connect it.

    Separate parts could drift apart without stretching an edge, and covariance has no maximum.
    """
    from scipy.sparse.csgraph import connected_components

    np.fill_diagonal(distances, np.inf)
    count = min(neighbours, len(distances) - 1)
    joined = np.zeros(distances.shape, bool)
    np.put_along_axis(joined, distances.argpartition(count - 1)[:, :count], True, axis=1)
    while True:
        parts, part_of = connected_components(joined, directed=False)
        if parts == 1:
            break
        for part in range(parts):
            inside, outside = np.flatnonzero(part_of == part), np.flatnonzero(part_of != part)
            tail, head = divmod(distances[np.ix_(inside, outside)].argmin(), len(outside))
            joined[inside[tail], outside[head]] = True
    tails, heads = np.triu(joined | joined.T).nonzero()
    return tails, heads
