"""The two forms that most methods take."""

from typing import ClassVar

from semalign.core.arrays import Array
from semalign.core.features import Modality
from semalign.lab.methods.items import Items, View
from semalign.lab.methods.tasks import Task
from semalign.lab.methods.tuning import Tuned
from semalign.lab.semantics.similarity import (
    DISTANCES,
    Distances,
    Floor,
    Similarities,
    gallery_side,
    query_side,
)


class Regulariser(Tuned):
    """Query by semantic example: a query's image SMN against improved gallery SMNs."""

    tasks = (Task.IMAGE_TO_IMAGE,)

    similarity: Similarities = "dot"
    kl_floor: Floor = 1e-3

    def regularise(self, items: Items) -> Array:
        """The SMNs that stand for gallery images."""
        raise NotImplementedError

    def embed_queries(self, items: Items, task: Task) -> Array:
        return query_side(items.image.smn, self.setting("similarity"), self.multilabel_)

    def embed_gallery(self, items: Items, task: Task) -> Array:
        smn = self.regularise(items)
        return gallery_side(smn, self.setting("similarity"), self.multilabel_, self.kl_floor)


class SharedSpace(Tuned):
    """Projects images and texts, each on its own, into one space, to compare them by `distance`."""

    tasks: ClassVar[tuple[Task, ...]] = (Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE)

    distance: Distances = DISTANCES

    def project(self, view: View, modality: Modality) -> Array:
        raise NotImplementedError

    def embed_queries(self, items: Items, task: Task) -> Array:
        return query_side(self.project(items.view(task.asks), task.asks), self.setting("distance"))

    def embed_gallery(self, items: Items, task: Task) -> Array:
        points = self.project(items.view(task.answers), task.answers)
        return gallery_side(points, self.setting("distance"))
