"""The two families of methods: regularisers of image SMNs, and shared spaces."""

from typing import ClassVar

from semalign.core.arrays import Array
from semalign.core.estimator import PositiveGrid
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
    sharpen,
)


class Regulariser(Tuned):
    """Query by semantic example: a query's image SMN against improved gallery SMNs.

    All image SMNs, of queries and gallery alike, are first raised to the power `sharpening`.
    """

    tasks = (Task.IMAGE_TO_IMAGE,)

    similarity: Similarities = "dot"
    kl_floor: Floor = 1e-3
    sharpening: PositiveGrid = 1.0

    def regularise(self, items: Items) -> Array:
        """The SMNs that stand for gallery images."""
        raise NotImplementedError

    def sharpen(self, image_smn: Array) -> Array:
        """Image SMNs to the power that training chose, as a query's should be."""
        return sharpen(image_smn, self.setting("sharpening"), self.multilabel_)

    def embed_queries(self, items: Items, task: Task) -> Array:
        """The image SMNs, sharpened and never regularised: that would leak a query's text."""
        smn = self.sharpen(items.image.smn)
        return query_side(smn, self.setting("similarity"), self.multilabel_)

    def embed_gallery(self, items: Items, task: Task) -> Array:
        """The regularised SMNs, in the form that `similarity` needs."""
        smn = self.regularise(items)
        return gallery_side(smn, self.setting("similarity"), self.multilabel_, self.kl_floor)


class SharedSpace(Tuned):
    """Projects images and texts, each on its own, into one space, to compare them by `distance`."""

    tasks: ClassVar[tuple[Task, ...]] = (Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE)

    distance: Distances = DISTANCES

    def project(self, view: View, modality: Modality) -> Array:
        """(n, d): the coordinates of one modality's items in the shared space."""
        raise NotImplementedError

    def embed_queries(self, items: Items, task: Task) -> Array:
        """The projected queries, in the form that `distance` needs."""
        points = self.project(items.view(task.asks), task.asks)
        return query_side(points, self.setting("distance"))

    def embed_gallery(self, items: Items, task: Task) -> Array:
        """The projected gallery, in the form that `distance` needs."""
        points = self.project(items.view(task.answers), task.answers)
        return gallery_side(points, self.setting("distance"))
