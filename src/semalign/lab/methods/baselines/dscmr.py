"""Deep supervised cross-modal retrieval (Zhen, Hu, Wang and Peng, 2019)."""

from semalign.core.estimator import Count, NonNegative
from semalign.lab.methods.baselines.deep import Batch, Deep, Shapes, Tensor


class DSCMR(Deep):
    """Two networks that share their last layer, and one linear classifier P on its output.

    With u and v a pair's points and y its labels, it minimises the mean of

        |Pu - y| + |Pv - y| + discrimination × J + invariance × |u - v|.

    J is the logistic loss of half the cosine, as the log odds that two points share a label,
    summed over images with texts, images with images and texts with texts.
    """

    dimensions: Count = 128
    discrimination: NonNegative = 1e-3
    invariance: NonNegative = 0.1

    def shapes(self, classes: int) -> Shapes:
        """The shared last layer, and the classifier P."""
        return {"shared": (self.hidden, self.dimensions), "classifier": (self.dimensions, classes)}

    def loss(self, batch: Batch) -> Tensor:
        """The label, discrimination and invariance losses."""
        u, v = batch.images, batch.texts
        errors = [(batch.layers["classifier"](z) - batch.labels).norm(dim=1) for z in (u, v)]
        fit = (errors[0] + errors[1] + self.invariance * (u - v).norm(dim=1)).mean()
        u, v = batch.directions
        cosines = u @ v.T, u @ u.T, v @ v.T
        return fit + self.discrimination * sum(batch.log_loss(c / 2, batch.alike) for c in cosines)
