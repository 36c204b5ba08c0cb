"""Deep canonical correlation analysis (Andrew, Arora, Bilmes and Livescu, 2013)."""

from semalign.core.arrays import Array
from semalign.core.estimator import Count, CountGrid, Positive
from semalign.core.features import MODALITIES, Features, Modality
from semalign.lab.methods.baselines.cca import CCA
from semalign.lab.methods.baselines.deep import Batch, BatchSize, Deep, Shapes, Tensor, TrainingRun
from semalign.lab.methods.items import Training, View
from semalign.lab.methods.method import Need


class DCCA(Deep):
    """Maximises the summed canonical correlations of two networks' outputs, then applies `CCA`.

    That sum is the trace norm of S⁻¹ᐟ² C T⁻¹ᐟ², for the cross-covariance C of a batch and its
    covariances S and T, to which `ridge` is added. Labels serve only to choose between candidates.
    """

    needs = (Need.PAIRS,)
    grids = ("epochs", "components")

    epochs: CountGrid = (10, 20, 40, 70, 100)
    inputs: Count = 64
    learning_rate: Positive = 3e-3
    batch_size: BatchSize = 400
    dimensions: Count = 32
    components: CountGrid = (8, 16, 32)
    ridge: Positive = 1e-3

    def shapes(self, classes: int) -> Shapes:
        """A last layer per modality."""
        return dict.fromkeys(MODALITIES, (self.hidden, self.dimensions))

    def loss(self, batch: Batch) -> Tensor:
        """Minus the sum of the batch's canonical correlations."""
        from torch import linalg

        images, texts = self._whitened(batch.images), self._whitened(batch.texts)
        return -linalg.svdvals(images @ texts.T).sum()

    def project(self, view: View, modality: Modality) -> Array:
        """The network's outputs, along their canonical directions."""
        return self.cca_.project(self._outputs(view, modality), modality)

    def _whitened(self, points: Tensor) -> Tensor:
        """(dimensions, n). A Cholesky factor leaves the same singular values as a square root."""
        from torch import eye, linalg

        centred = (points - points.mean(dim=0)).T.double() / len(points) ** 0.5
        factor = linalg.cholesky(centred @ centred.T + self.ridge * eye(len(centred)))
        return linalg.solve_triangular(factor, centred, upper=False)

    def _solve(self, run: TrainingRun, **setting: int) -> None:
        super()._solve(run, **setting)
        image, text = (self._outputs(run.pairs.view(side), side) for side in MODALITIES)
        outputs = Training(image, text, run.pairs.labels, run.pairs.groups, self.multilabel_)
        cca = CCA(ridge=self.ridge, components=setting["components"], distance="cosine")
        self.cca_ = cca.train(outputs)

    def _outputs(self, view: View, modality: Modality) -> View:
        return View(Features(super().project(view, modality), "signed", view.present), view.smn)
