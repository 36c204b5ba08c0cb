"""The evaluation protocol: each task's queries and gallery, and what a method may see of them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from semalign.core.arrays import Array, Matrix, dense, sample_rows
from semalign.core.errors import InputError
from semalign.core.estimator import Count, Seed, Settings, Share
from semalign.core.features import Modality
from semalign.core.ranking import Denominator
from semalign.lab.methods.items import Items, View
from semalign.lab.methods.method import Method
from semalign.lab.methods.scorer import Scorer
from semalign.lab.methods.tasks import CAPTION_TASKS, SCORED_TASKS, Task


@dataclass(frozen=True)
class TaskVectors:
    """One method's vectors for one task, with the rows of the source that they stand for.

    A caption stands under its picture's row. Without `gallery_vectors`, a query's vector holds
    its scores.
    """

    queries: Array
    gallery: Array
    query_vectors: Matrix
    gallery_vectors: Array | None
    scorer: Scorer = field(default_factory=Scorer)

    def scores(self, block: slice) -> Array:
        """(those queries, gallery), in a new array."""
        vectors = dense(self.query_vectors[block]).astype(float)
        if self.gallery_vectors is None:
            return vectors
        distinct, copies = self._distinct
        return self.scorer(vectors, distinct).take(copies, axis=1)

    @cached_property
    def _distinct(self) -> tuple[Array, Array]:
        # BLAS can round equal rows differently, which would break their tie.
        return np.unique(np.asarray(self.gallery_vectors), axis=0, return_inverse=True)


@dataclass(frozen=True)
class Captions:
    """Held-out captions, each encoded on its own, with their pictures' rows in rising order."""

    owners: Array
    view: View


@dataclass(frozen=True)
class HeldOut:
    """The rows of the split's queries and gallery; and every item's id and modalities."""

    queries: Array
    gallery: Array
    ids: Sequence[str]
    present: dict[Modality, Array]
    captions: Captions | None = None


def caption_ids(owners: Array, ids: Sequence[str]) -> list[str]:
    """ID#0, ID#1 and so on, as in Flickr's token files."""
    numbers = np.arange(len(owners)) - owners.searchsorted(owners)
    return [f"{ids[row]}#{number}" for row, number in zip(owners, numbers, strict=True)]


def side_names(task: Task, queries: Array, gallery: Array, ids: Sequence[str]) -> list[list[str]]:
    """The ids of a task's queries, and those of its gallery."""
    return [
        caption_ids(rows, ids) if _are_captions(task, modality) else [ids[row] for row in rows]
        for rows, modality in ((queries, task.asks), (gallery, task.answers))
    ]


def _are_captions(task: Task, modality: Modality) -> bool:
    return task in CAPTION_TASKS and modality == "text"


class SplitMismatchError(InputError):
    """An outside method's file was made for another split than this run's."""


class Protocol(Settings):
    """How methods are tried and measured. See docs/evaluation.md."""

    seed: Seed = 0
    text_fraction: Share = 1.0
    precision_at: tuple[Count, ...] = (1, 10, 50)
    map_at: Count = 50
    map_at_over: Denominator = "relevant"
    ndcg_at: Count = 10
    captions: bool = False
    max_queries: Count = 5000

    def rows(self, held_out: HeldOut, task: Task) -> tuple[Array, Array]:
        """The queries and the gallery items that have the modality which the task needs."""
        owners = held_out.captions.owners if held_out.captions else np.arange(0)

        def side(rows: Array, modality: Modality) -> Array:
            if _are_captions(task, modality):
                return owners[np.isin(owners, rows)]
            return rows[held_out.present[modality][rows]]

        queries = held_out.queries[sample_rows(len(held_out.queries), self.max_queries, self.seed)]
        return side(queries, task.asks), side(held_out.gallery, task.answers)

    def embed(self, method: Method, items: Items, held_out: HeldOut) -> dict[Task, TaskVectors]:
        """Embed for each of the method's tasks that has queries and a gallery."""

        def side(task: Task, rows: Array, modality: Modality) -> Items:
            captions = held_out.captions
            if captions and _are_captions(task, modality):
                return Items(items.image[rows], captions.view[np.isin(captions.owners, rows)])
            return items[rows]

        embeddings = {}
        for task in SCORED_TASKS:
            posed = CAPTION_TASKS.get(task, task)  # To a method, a lone caption is a text.
            queries, gallery = self.rows(held_out, task)
            if posed in method.served and len(queries) and len(gallery):
                ids = [held_out.ids[row] for row in gallery]
                visible = self._visible(side(task, gallery, task.answers), ids, task)
                embeddings[task] = TaskVectors(
                    queries,
                    gallery,
                    method.embed_queries(side(task, queries, task.asks).only(task.asks), posed),
                    method.embed_gallery(visible, posed),
                    method.scorer(posed),
                )
        return embeddings

    def _visible(self, gallery: Items, ids: list[str], task: Task) -> Items:
        if task.crosses:
            return gallery.only(task.answers)
        return Items(
            gallery.image, gallery.text.keeping(self._uniform_draws(ids) < self.text_fraction)
        )

    def _uniform_draws(self, ids: list[str]) -> Array:
        """Numbers in [0, 1) that depend on seed and id alone, so that text fractions nest."""
        digests = (hashlib.sha256(f"{self.seed}:{name}".encode()).digest() for name in ids)
        return np.array([int.from_bytes(digest[:6]) / 2**48 for digest in digests])
