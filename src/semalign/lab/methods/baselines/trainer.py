"""The training loop of the neural baselines."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from semalign.core.arrays import Array
from semalign.core.errors import ConvergenceError
from semalign.core.features import MODALITIES, Modality
from semalign.core.progress import progress

if TYPE_CHECKING:
    from semalign.lab.methods.baselines.deep import Deep


class Linear:
    """Starts as `torch.nn.Linear` does, but draws from `generator` and not from a global one."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator) -> None:
        bound = inputs**-0.5
        self.weights, self.bias = (
            torch.empty(shape).uniform_(-bound, bound, generator=generator).requires_grad_()
            for shape in ((inputs, outputs), (outputs,))
        )

    def __call__(self, points: Tensor) -> Tensor:
        """points × weights + bias."""
        return torch.addmm(self.bias, points, self.weights)

    def arrays(self) -> list[Array]:
        """Copies of the weights and the bias."""
        return [tensor.detach().numpy().copy() for tensor in (self.weights, self.bias)]


@dataclass(frozen=True)
class Batch:
    """Some pairs in the shared space, their (n, L) labels, and the method's layers by name."""

    images: Tensor
    texts: Tensor
    labels: Tensor
    layers: dict[str, Linear]

    @property
    def directions(self) -> tuple[Tensor, Tensor]:
        """The images and the texts as unit vectors."""
        return functional.normalize(self.images), functional.normalize(self.texts)

    @property
    def alike(self) -> Tensor:
        """(n, n): whether two items share a label."""
        return self.labels @ self.labels.T > 0

    def cross_entropy(self, logits: Tensor) -> Tensor:
        """An item with several labels gives each an equal share."""
        return functional.cross_entropy(logits, self.labels / self.labels.sum(1, keepdim=True))

    @staticmethod
    def log_loss(odds: Tensor, truth: Tensor) -> Tensor:
        """The mean binary cross-entropy of log odds."""
        return functional.binary_cross_entropy_with_logits(odds, truth.float())


class Trainer:
    """One seeded run, which goes on from where it stopped when it is asked for more epochs."""

    def __init__(self, method: "Deep", points: dict[Modality, Array], labels: Array) -> None:
        self.method = method
        self.labels = torch.tensor(labels, dtype=torch.float32)
        self.points = {side: torch.tensor(points[side], dtype=torch.float32) for side in points}
        self.epochs = 0
        self.generator = torch.Generator().manual_seed(method.seed)
        self.hidden = {
            side: Linear(points[side].shape[1], method.hidden, self.generator) for side in points
        }
        shapes = method.shapes(labels.shape[1])
        self.layers = {name: Linear(*shape, self.generator) for name, shape in shapes.items()}
        layers = [*self.hidden.values(), *self.layers.values()]
        tensors = [tensor for layer in layers for tensor in (layer.weights, layer.bias)]
        self.optimiser = torch.optim.Adam(tensors, method.learning_rate, fused=True)

    def layers_after(self, epochs: int) -> dict[Modality, list[Array]]:
        """Each modality's hidden weights and bias, then those that lead to the shared space."""
        for _ in progress(range(self.epochs, epochs), "epochs"):
            order = torch.randperm(len(self.labels), generator=self.generator)
            # Batches of even size: a last one of a few rows would have no usable covariance.
            for rows in order.tensor_split(int(np.ceil(len(order) / self.method.batch_size))):
                self._step(rows)
        self.epochs = epochs
        return {side: self.hidden[side].arrays() + self._top(side).arrays() for side in MODALITIES}

    def _step(self, rows: Tensor) -> None:
        images, texts = (self._forward(side, rows) for side in MODALITIES)
        loss = self.method.loss(Batch(images, texts, self.labels[rows], self.layers))
        if not loss.isfinite():
            raise ConvergenceError("training diverged: lower the method's learning_rate")
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        self.optimiser.step()

    def _forward(self, side: Modality, rows: Tensor) -> Tensor:
        hidden = self.hidden[side](self.points[side][rows]).relu()
        dropout = self.method.dropout
        kept = torch.rand(hidden.shape, generator=self.generator) >= dropout
        return self._top(side)(hidden * kept / (1 - dropout))

    def _top(self, side: Modality) -> Linear:
        return self.layers.get(side) or self.layers["shared"]
