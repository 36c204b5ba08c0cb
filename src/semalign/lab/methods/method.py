"""The interface that the evaluator and search use."""

from pathlib import Path
from typing import Any, ClassVar, Self

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.core.estimator import Estimator
from semalign.core.registry import METHODS
from semalign.lab.methods.items import Items, Training
from semalign.lab.methods.needs import Need, offered
from semalign.lab.methods.scorer import Scorer
from semalign.lab.methods.tasks import Task


class Method(Estimator):
    """Embeds queries and gallery items so that their inner product is the score.

    An item's vector depends on the fitted state and on that item alone. A method may finish
    with a cheap function of a few inner products, which is its `scorer`.
    """

    tasks: ClassVar[tuple[Task, ...]]
    needs: ClassVar[tuple[Need, ...]] = (Need.LABELS, Need.LABELLED_TEXTS)
    reads_features: ClassVar[bool] = False
    """False lets the pipeline load SMNs alone."""

    def unmet(self, training: Training) -> list[Need]:
        """The needs that keep it from learning from these items."""
        offers = offered(training)
        return [need for need in self.needs if need not in offers]

    @property
    def served(self) -> tuple[Task, ...]:
        """Those of `tasks` that its training items equipped it for."""
        return self.tasks

    def scorer(self, task: Task) -> Scorer:
        """The function from the vectors of queries and gallery to scores."""
        return Scorer()

    def tuned_values(self) -> dict[str, Any]:
        """The parameters whose values were chosen on training folds, with those values."""
        return {}

    def train(self, training: Training) -> Self:
        """Learn from the training items, and from nothing else."""
        raise NotImplementedError

    def embed_queries(self, items: Items, task: Task) -> Array:
        """(n, d): a vector for each query, which shows only the modality `task.asks`."""
        raise NotImplementedError

    def embed_gallery(self, items: Items, task: Task) -> Array:
        """(n, d): a vector for each gallery item."""
        raise NotImplementedError


def method_class(name: str) -> type[Method]:
    """The class of a built-in method, by its name in params.yaml."""
    if name not in METHODS:
        raise InputError(f"no method is called {name!r}; the choices are {', '.join(METHODS)}")
    return METHODS[name].cls


def load_method(folder: Path, name: str) -> Method:
    """Read the fitted method that the pipeline stored in `folder`."""
    return method_class(name).load(folder / f"{name}.npz")
