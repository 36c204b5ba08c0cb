"""Chance level."""

from typing import Self

import numpy as np

from semalign.core.arrays import Array
from semalign.lab.methods.items import Items, Training
from semalign.lab.methods.method import Method
from semalign.lab.methods.tasks import ITEM_TASKS, Task


class Random(Method):
    """Ties every item. Measures average over the orders of ties, so this is exact chance."""

    needs = ()
    tasks = ITEM_TASKS

    def train(self, training: Training) -> Self:
        """There is nothing to learn."""
        return self

    def embed_queries(self, items: Items, task: Task) -> Array:
        """Zero for every item."""
        return np.zeros((len(items), 1))

    embed_gallery = embed_queries
