"""From the vectors of queries and of a gallery to scores."""

from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from semalign.core.arrays import Array, softmax


@dataclass(frozen=True)
class Scorer:
    """The inner product s; or, with a `logit_scale`, the own-pair mixture

        own + share × (1 - own) × s / max s,

    where `own`, the chance that an item is the query's own pair, is a softmax over the gallery.
    Its fields are plain numbers, so stored vectors can be scored without their method.

    Attributes:
        classes: The leading columns that hold SMNs. The rest give the softmax its logits.
        logit_scale: The factor of those logits.
        share: What the best item of the query's class is worth, beside its own pair.
    """

    classes: int = 0
    logit_scale: float = 0.0
    share: float = 1.0

    @classmethod
    def from_array(cls, fields: Array) -> Self:
        """The inverse of `to_array`."""
        return cls(int(fields[0]), float(fields[1]), float(fields[2]))

    def to_array(self) -> Array:
        """The three fields, as files hold them."""
        return np.array(astuple(self), float)

    def __call__(self, queries: Array, gallery: Array) -> Array:
        """(queries, gallery). Queries may come in blocks, but the gallery must come whole."""
        if not (self.logit_scale and len(gallery)):
            return queries @ gallery.T
        cosines = queries[:, self.classes :] @ gallery[:, self.classes :].T
        scores = queries[:, : self.classes] @ gallery[:, : self.classes].T + cosines
        best = np.maximum(np.abs(scores).max(axis=1, keepdims=True), 1e-12)
        own = softmax(self.logit_scale * cosines)
        return own + self.share * (1 - own) * scores / best
