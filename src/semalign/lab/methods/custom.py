"""A researcher's own estimator, adapted to the interface that the evaluator uses."""

from typing import Any, Self

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.core.features import Features, Modality
from semalign.lab.methods.items import Items, Training, View
from semalign.lab.methods.method import Method, Need
from semalign.lab.methods.tasks import ITEM_TASKS, Task

REQUIRED = ("fit", "transform_image", "transform_text")


class CustomMethod(Method):
    """Scores by the inner product of the vectors that a plain estimator gives.

    The estimator has PFAR's interface: `fit(images, texts, labels)`, `transform_image(images)`
    and `transform_text(texts)`. It learns from the training pairs, with `labels` as an indicator
    matrix. It gets features as `Features.euclidean` gives them, or SMNs if its attribute `reads`
    is "smn". It cannot be saved, so one process must train and evaluate it.
    """

    tasks = ITEM_TASKS
    needs = (Need.PAIRS,)
    reads_features = True

    @classmethod
    def wrapping(cls, estimator: Any) -> Self:
        """Adapt an unfitted estimator, or say what it lacks."""
        title = type(estimator).__name__
        missing = [name for name in REQUIRED if not callable(getattr(estimator, name, None))]
        if missing:
            raise InputError(f"{title} should have the methods {', '.join(missing)}")
        if getattr(estimator, "reads", "features") not in ("features", "smn"):
            raise InputError(f"{title}.reads should be 'features' or 'smn'")
        method = cls()
        method.estimator_ = estimator
        return method

    def train(self, training: Training) -> Self:
        """Fit the estimator on the items that have both an image and a text."""
        self.estimator_: Any
        pairs = training.pairs(labelled=False)
        self.estimator_.fit(self._input(pairs.image), self._input(pairs.text), pairs.labels)
        return self

    def embed_queries(self, items: Items, task: Task) -> Array:
        """The estimator's vectors for the queries' modality."""
        return self._vectors(items, task.asks)

    def embed_gallery(self, items: Items, task: Task) -> Array:
        """The estimator's vectors for the gallery's modality."""
        return self._vectors(items, task.answers)

    def _input(self, view: View) -> Any:
        reads_smn = getattr(self.estimator_, "reads", "features") == "smn"
        return view.smn if reads_smn else view.features.euclidean()

    def _vectors(self, items: Items, modality: Modality) -> Array:
        transform = getattr(self.estimator_, f"transform_{modality}")
        name = f"the result of {type(self.estimator_).__name__}.transform_{modality}"
        vectors = Features.of(transform(self._input(items.view(modality))), name, "signed").values
        if len(vectors) != len(items):
            raise InputError(f"{name} has {len(vectors)} rows for {len(items)} items")
        return vectors
