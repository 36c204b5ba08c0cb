"""Correlation matching (Rasiwasia et al., 2010): canonical correlation analysis."""

import numpy as np

from semalign.core.arrays import Array, Matrix, blocks
from semalign.core.estimator import CountGrid, PositiveGrid
from semalign.core.features import MODALITIES, Modality
from semalign.lab.methods.families import SharedSpace
from semalign.lab.methods.items import Training, View
from semalign.lab.methods.method import Need
from semalign.lab.methods.reduction import Reduction

MAX_DIMENSIONS = 1024


class _Moments:
    """Per modality, an affine map to principal coordinates and their sums of squares.

    `Reduction` sees a sample of the rows, so the mean and scatter are taken again over all.
    """

    def __init__(self, images: Matrix, texts: Matrix) -> None:
        self.count = count = images.shape[0]
        image = Reduction(components=MAX_DIMENSIONS).fit(images)
        text = Reduction(components=MAX_DIMENSIONS).fit(texts)
        boundary = len(image.offset_)
        width = boundary + len(text.offset_)
        mean = np.zeros(width)
        scatter = np.zeros((width, width))
        for rows in blocks(count, 4096):
            joint = np.hstack([image.transform(images[rows]), text.transform(texts[rows])])
            mean += joint.sum(axis=0) / count
            scatter += joint.T @ joint
        scatter -= count * np.outer(mean, mean)

        self.maps = []
        self.squares = []
        rotations = []
        for side, own in ((image, slice(boundary)), (text, slice(boundary, None))):
            values, rotation = np.linalg.eigh(scatter[own, own])
            self.maps.append((side.axes_ @ rotation, (side.offset_ + mean[own]) @ rotation))
            self.squares.append(values.clip(0))
            rotations.append(rotation)
        self.cross = rotations[0].T @ scatter[:boundary, boundary:] @ rotations[1]


class CCA(SharedSpace):
    """Projects images and texts on the directions in which pairs correlate most.

    For centred features X and Y, with S = XᵀX + ridge × (total variance of X) × I and T the
    same for Y, each pair of directions maximises aᵀXᵀYb subject to aᵀSa = bᵀTb = n.
    Labels serve only to choose between candidates.
    """

    needs = (Need.PAIRS,)
    reads_features = True
    grids = ("ridge", "components")

    ridge: PositiveGrid = (1.0, 3.0, 10.0, 30.0)
    components: CountGrid = (4, 8, 16, 32, 128)

    def project(self, view: View, modality: Modality) -> Array:
        """The centred features, along the canonical directions."""
        return view.features.euclidean() @ self.weights_[modality] - self.offsets_[modality]

    def _prepare(self, training: Training) -> _Moments:
        pairs = training.pairs(labelled=False)
        return _Moments(pairs.image.features.euclidean(), pairs.text.features.euclidean())

    def _solve(self, moments: _Moments, ridge: float, components: int) -> None:
        scales = [(squares + ridge) ** -0.5 for squares in moments.squares]
        left, _, right = np.linalg.svd(np.outer(*scales) * moments.cross, full_matrices=False)
        self.weights_: dict[Modality, Array] = {}
        self.offsets_: dict[Modality, Array] = {}
        sides = zip(MODALITIES, moments.maps, scales, (left, right.T), strict=True)
        for name, (weights, offset), scale, rotation in sides:
            directions = scale[:, None] * rotation[:, :components] * moments.count**0.5
            self.weights_[name] = weights @ directions
            self.offsets_[name] = offset @ directions
