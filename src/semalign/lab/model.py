"""A trained model as search uses it: `search.trained.TrainedModel`, over the pipeline's files."""

from functools import cache

import numpy as np

from semalign.core.arrays import Array, blocks
from semalign.core.features import Features, Modality, stacked
from semalign.index.index import Index
from semalign.index.stored_model import StoredModel
from semalign.lab.methods.descriptions import DESCRIPTIONS
from semalign.lab.methods.items import Items, View
from semalign.lab.methods.method import Method
from semalign.lab.methods.posterior import fuse
from semalign.lab.methods.tasks import ITEM_TASKS, Task
from semalign.lab.semantics.classifier import Classifier
from semalign.search.similarity import GALLERY_BLOCK, SimilarityRanker


class Model:
    """The classifiers and methods of a stored model."""

    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored
        self.classes = stored.record.classes
        self.methods = stored.record.methods

    @property
    def multilabel(self) -> bool:
        """Whether an item may have several classes."""
        classifier = self._classifier("image") or self._classifier("text")
        return bool(classifier and classifier.multilabel_)

    def classifies(self, modality: Modality) -> bool:
        """Whether it had enough labels on this modality to learn a classifier."""
        return self._classifier(modality) is not None

    def probabilities(self, modality: Modality, features: Features) -> Array:
        """(n, L) class probabilities, by one modality alone."""
        return self._fused(self.items_in(modality, features))

    def class_probabilities(self, index: Index, rows: Array) -> Array:
        """(n, L) class probabilities of some rows, by image and text together."""
        return self._fused(self.items(index.images.features(rows), index.texts.features(rows)))

    def ranker(self, name: str, index: Index) -> "MethodRanker":
        """One of its `methods`, over an index."""
        return MethodRanker(index, self, name, self._stored.part(f"methods/{name}"))

    def items(self, image: Features, text: Features) -> Items:
        """The features with their SMNs, as a method sees them."""
        return Items(self._view("image", image), self._view("text", text))

    def items_in(self, modality: Modality, features: Features) -> Items:
        """Items of which only one modality is known."""
        absent = Features.blank(np.zeros(len(features), bool))
        return self.items(features, absent) if modality == "image" else self.items(absent, features)

    def _classifier(self, modality: Modality) -> Classifier | None:
        return self._stored.part(f"{modality}_classifier")

    def _view(self, modality: Modality, features: Features) -> View:
        classifier = self._classifier(modality)
        if classifier:
            return View(features, classifier.transform(features))
        uniform = np.ones((len(features), len(self.classes))) / max(len(self.classes), 1)
        return View(features, uniform)

    def _fused(self, items: Items) -> Array:
        classifier = self._classifier("text")
        if classifier is None:
            return fuse(items, None, multilabel=False)
        return fuse(items, classifier.prior_, classifier.multilabel_)


class MethodRanker(SimilarityRanker):
    """Ranks by a trained method, as the evaluation does. It embeds the items once for each task."""

    def __init__(self, index: Index, model: Model, name: str, method: Method) -> None:
        super().__init__(index)
        description = DESCRIPTIONS.get(name)
        self.title = description.title if description else name
        self.summary = description.summary if description else ""
        self._model = model
        self._method = method
        self._gallery = cache(self._embed_gallery)

    def serves(self, asks: Modality, answers: Modality) -> bool:
        """Whether the method was trained for the tasks that such a search needs."""
        return set(_tasks(asks, answers)) <= set(self._method.served)

    def similarities(self, modality: Modality, examples: Features, target: Modality) -> Array:
        """The method's scores of the examples with every item."""
        query_task, gallery_task = _tasks(modality, target)
        items = self._with_text_columns(self._model.items_in(modality, examples))
        queries = self._method.embed_queries(items, query_task).astype(np.float32)
        return self._method.scorer(query_task)(queries, self._gallery(gallery_task))

    def _embed_gallery(self, task: Task) -> Array:
        rows = np.flatnonzero(self.index.vectors(task.answers).present)
        embedded = []
        for block in blocks(len(rows), GALLERY_BLOCK):
            image = self.index.images.features(rows[block])
            text = self.index.texts.features(rows[block])
            items = self._with_text_columns(self._model.items(image, text))
            embedded.append(self._method.embed_gallery(items, task))
        return np.vstack(embedded, dtype=np.float32)

    def _with_text_columns(self, items: Items) -> Items:
        """Absent texts as rows of zeros, which is how a method meets them in evaluation."""
        if items.text.features.values.shape[1]:
            return items
        encoder = self.index.encoders.text
        no_rows = encoder.transform([""])[:0] if encoder else self.index.texts.shape
        return Items(items.image, View(stacked([no_rows, items.text.features]), items.text.smn))


def _tasks(asks: Modality, answers: Modality) -> tuple[Task, Task]:
    """The task that embeds such a query, and the one that embeds such a gallery.

    No method has a task from text to text, so that takes the text side of each cross-modal one.
    """
    for task in ITEM_TASKS:
        if (task.asks, task.answers) == (asks, answers):
            return task, task
    return Task.TEXT_TO_IMAGE, Task.IMAGE_TO_TEXT
