"""A plain classifying head on each modality."""

from semalign.core.arrays import Array, sigmoid, softmax
from semalign.core.features import MODALITIES, Modality
from semalign.lab.methods.baselines.deep import Batch, Deep, Shapes, Tensor
from semalign.lab.methods.items import View


class MLP(Deep):
    """Compares the class probabilities of two networks, each trained by cross-entropy."""

    def shapes(self, classes: int) -> Shapes:
        return dict.fromkeys(MODALITIES, (self.hidden, classes))

    def loss(self, batch: Batch) -> Tensor:
        if not self.multilabel_:
            return batch.cross_entropy(batch.images) + batch.cross_entropy(batch.texts)
        return batch.log_loss(batch.images, batch.labels) + batch.log_loss(
            batch.texts, batch.labels
        )

    def project(self, view: View, modality: Modality) -> Array:
        return (sigmoid if self.multilabel_ else softmax)(super().project(view, modality))
