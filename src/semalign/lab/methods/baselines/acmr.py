"""Adversarial cross-modal retrieval (Wang, Yang, Xu, Hanjalic and Shen, 2017)."""

from semalign.core.estimator import Count, NonNegative, Positive
from semalign.core.features import MODALITIES
from semalign.lab.methods.baselines.deep import Batch, Deep, Shapes, Tensor

ADVERSARY_WIDTH = 32


class ACMR(Deep):
    """Learns points that tell their class, keep to it across modalities, and hide their modality.

    On unit vectors, with d and d' the distances from a point to two of the other modality, of
    which only the first shares a label with it, it minimises

        cross-entropy of one linear classifier + structure × mean max(0, margin + d - d')
        - adversary × (loss of a network that is trained to tell images from texts).
    """

    on_sphere = True

    dimensions: Count = 128
    structure: NonNegative = 0.1
    margin: Positive = 0.5
    adversary: NonNegative = 0.1

    def shapes(self, classes: int) -> Shapes:
        """A last layer per modality, the classifier, and the adversary's two layers."""
        tops: Shapes = dict.fromkeys(MODALITIES, (self.hidden, self.dimensions))
        return tops | {
            "classifier": (self.dimensions, classes),
            "adversary": (self.dimensions, ADVERSARY_WIDTH),
            "verdict": (ADVERSARY_WIDTH, 1),
        }

    def loss(self, batch: Batch) -> Tensor:
        """The sum of the label, triplet and adversarial losses."""
        images, texts = batch.directions
        classify = batch.layers["classifier"]
        labels = batch.cross_entropy(classify(images)) + batch.cross_entropy(classify(texts))
        distances = (2 - 2 * images @ texts.T).clamp(min=1e-6).sqrt()
        alike = batch.alike
        triplets = self._triplets(distances, alike) + self._triplets(distances.T, alike)
        adversarial = self._modality_loss(batch, images, 1) + self._modality_loss(batch, texts, 0)
        return labels + self.structure * triplets + adversarial

    def _triplets(self, distances: Tensor, alike: Tensor) -> Tensor:
        anchors = alike.nonzero()[:, 0]
        unlike = ~alike
        excess = (self.margin + distances[alike][:, None] - distances[anchors]).relu()
        return (excess * unlike[anchors]).sum() / unlike[anchors].sum().clamp(min=1)

    def _modality_loss(self, batch: Batch, points: Tensor, modality: int) -> Tensor:
        # The same values, whose gradient is reversed on its way back to the networks.
        points = points.detach() - self.adversary * (points - points.detach())
        odds = batch.layers["verdict"](batch.layers["adversary"](points).relu())
        return batch.log_loss(odds, odds.new_full(odds.shape, modality))
