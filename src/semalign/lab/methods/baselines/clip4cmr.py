"""CLIP4CMR (Zeng and Mao, 2022), with its prototype contrastive loss."""

from semalign.core.estimator import Count, Positive
from semalign.core.features import MODALITIES
from semalign.lab.methods.baselines.deep import Batch, Deep, Shapes, Tensor


class CLIP4CMR(Deep):
    """Draws the unit vectors of both modalities to one learned prototype per class.

    The loss is the cross-entropy of a softmax over -scale × (squared distance to each prototype).
    """

    on_sphere = True

    dimensions: Count = 128
    scale: Positive = 1.0

    def shapes(self, classes: int) -> Shapes:
        """A last layer per modality, and the prototypes."""
        tops: Shapes = dict.fromkeys(MODALITIES, (self.hidden, self.dimensions))
        return tops | {"prototypes": (self.dimensions, classes)}

    def loss(self, batch: Batch) -> Tensor:
        """The prototype contrastive loss of both modalities."""
        prototypes = batch.layers["prototypes"].weights
        # Between unit vectors the squared distance is 2 - 2 cos, and softmax ignores the constant.
        slopes = 2 * self.scale * prototypes / prototypes.norm(dim=0)
        images, texts = batch.directions
        return batch.cross_entropy(images @ slopes) + batch.cross_entropy(texts @ slopes)
