"""A pretrained encoder, used as it is."""

from typing import Self

from semalign.core.arrays import Array, unit_rows
from semalign.core.errors import InputError
from semalign.lab.methods.items import Items, Training
from semalign.lab.methods.method import Method, Need, offered
from semalign.lab.methods.tasks import ITEM_TASKS, Task


class ZeroShot(Method):
    """Ranks by the cosine of the raw embeddings, and learns nothing.

    Any pretrained image encoder compares pictures; comparing them with texts takes a joint one.
    """

    tasks = ITEM_TASKS
    needs = (Need.PRETRAINED,)
    reads_features = True

    crosses_ = True  # Stored files that lack it come from a joint encoder.

    @property
    def served(self) -> tuple[Task, ...]:
        """Without a joint encoder, only search by picture."""
        return self.tasks if self.crosses_ else (Task.IMAGE_TO_IMAGE,)

    def train(self, training: Training) -> Self:
        """Only note whether images and texts share one space."""
        if self.unmet(training):
            raise InputError("zero_shot needs a pretrained encoder: set image_encoder to neural")
        self.crosses_ = Need.JOINT_ENCODER in offered(training)
        return self

    def embed_queries(self, items: Items, task: Task) -> Array:
        """The embeddings, at unit length."""
        return unit_rows(items.view(task.asks).features.values)

    def embed_gallery(self, items: Items, task: Task) -> Array:
        """The embeddings, at unit length."""
        return unit_rows(items.view(task.answers).features.values)
