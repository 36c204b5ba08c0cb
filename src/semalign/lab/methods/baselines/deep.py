"""What the neural baselines share: a small network per modality, on frozen features."""

from collections.abc import Iterable
from importlib.util import find_spec
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, unit_rows
from semalign.core.estimator import Count, CountGrid, Positive
from semalign.core.extras import missing_extra
from semalign.core.features import MODALITIES, Modality
from semalign.lab.methods.families import SharedSpace
from semalign.lab.methods.items import Training, View
from semalign.lab.methods.method import Need
from semalign.lab.methods.reduction import Reduction
from semalign.lab.methods.tuning import Fold, scorable, training_folds

if TYPE_CHECKING:
    import torch

    from semalign.lab.methods.baselines import trainer

# By name, so that a fitted method loads without torch.
Tensor: TypeAlias = "torch.Tensor"
Batch: TypeAlias = "trainer.Batch"

VALIDATION_FOLDS = 5

BatchSize = Annotated[int, Field(ge=2)]
Shapes = dict[str, tuple[int, int]]


class TrainingRun(NamedTuple):
    """The pairs, their principal components, and the trainer, which can resume."""

    pairs: Training
    reductions: dict[Modality, Reduction]
    trainer: "trainer.Trainer"


class Deep(SharedSpace):
    """Two layers per modality, with a ReLU between them, trained by Adam on the method's `loss`.

    One run on part of the training pairs finds the number of epochs, and the distance, with the
    best mAP on the rest. A second run then takes all pairs. Only training needs torch.
    """

    needs = (Need.LABELLED_PAIRS,)
    reads_features = True
    grids: ClassVar[tuple[str, ...]] = ("epochs",)
    on_sphere: ClassVar[bool] = False
    """Whether the loss, and so the search, takes the outputs as unit vectors."""

    epochs: CountGrid = (4, 7, 10, 14, 20, 30, 45)
    inputs: Count = 256
    hidden: Count = 512
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.5
    learning_rate: Positive = 1e-3
    batch_size: BatchSize = 100

    def shapes(self, classes: int) -> Shapes:
        """The inputs and outputs of each linear layer after the hidden ones.

        "image" and "text" lead to the shared space, or "shared" does for both. The others are
        for `loss` alone.
        """
        raise NotImplementedError

    def loss(self, batch: Batch) -> Tensor:
        """The value that training minimises on a batch."""
        raise NotImplementedError

    def project(self, view: View, modality: Modality) -> Array:
        """The modality's network, applied in NumPy."""
        weights, bias, top_weights, top_bias = self.layers_[modality]
        points = self.reductions_[modality].transform(view.features.euclidean())
        outputs = np.maximum(points @ weights + bias, 0) @ top_weights + top_bias
        return unit_rows(outputs) if self.on_sphere else outputs

    def _prepare(self, training: Training) -> TrainingRun:
        if not find_spec("torch"):
            raise missing_extra("training needs PyTorch", "neural")
        from semalign.lab.methods.baselines.trainer import Trainer

        pairs = training.pairs(labelled=Need.LABELLED_PAIRS in self.needs)
        features = {side: pairs.view(side).features.euclidean() for side in MODALITIES}
        reductions = {
            side: Reduction(components=self.inputs).fit(features[side]) for side in features
        }
        points = {side: reductions[side].transform(features[side]) for side in features}
        return TrainingRun(pairs, reductions, Trainer(self, points, pairs.labels))

    def _solve(self, run: TrainingRun, **setting: int) -> None:
        self.reductions_ = run.reductions
        self.layers_ = run.trainer.layers_after(setting["epochs"])

    def _candidates(self, name: str) -> tuple[Any, ...]:
        values = super()._candidates(name)
        return tuple(sorted(values)) if name == "epochs" else values  # Training only goes on.

    def _folds(self, training: Training) -> Iterable[Fold]:
        """The source's own validation items, or else a fifth of the training items."""
        judged, is_scorable = scorable(training)
        if training.validation is not None:
            held = training.validation & is_scorable
            fitted = training[~np.isin(training.groups, training.groups[held])]
            if held.any() and not self.unmet(fitted):
                return [(fitted, judged[held])]
        return islice(training_folds(training, VALIDATION_FOLDS, self.seed, len(training)), 1)
