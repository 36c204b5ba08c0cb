"""A plain classifying head on each modality."""

from semalign.core.arrays import Array, sigmoid, softmax
from semalign.core.features import MODALITIES, Modality
from semalign.lab.methods.baselines.deep import Batch, Deep, Shapes, Tensor
from semalign.lab.methods.items import View


class MLP(Deep):
    """Compares the class probabilities of two networks, each trained by cross-entropy."""

    def shapes(self, classes: int) -> Shapes:
        """A last layer per modality, with an output for each class."""
        return dict.fromkeys(MODALITIES, (self.hidden, classes))

    def loss(self, batch: Batch) -> Tensor:
        """Cross-entropy; with several labels, the logistic loss of each."""
        if not self.multilabel_:
            return batch.cross_entropy(batch.images) + batch.cross_entropy(batch.texts)
        image_loss = batch.log_loss(batch.images, batch.labels)
        return image_loss + batch.log_loss(batch.texts, batch.labels)

    def project(self, view: View, modality: Modality) -> Array:
        """The network's class probabilities."""
        return (sigmoid if self.multilabel_ else softmax)(super().project(view, modality))
