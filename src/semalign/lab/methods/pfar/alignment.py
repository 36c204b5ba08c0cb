"""The PFAR estimator."""

from typing import Literal

from semalign.core.estimator import Count, PositiveGrid
from semalign.core.features import Modality
from semalign.lab.methods.pfar.base import Alignment
from semalign.lab.methods.pfar.manifold import Penalties
from semalign.lab.methods.tuning import GridPoint


class PFAR(Alignment):
    """Maps images and texts to one space by functions that are linear along their manifolds.

    Per modality it learns a function f and a vector field V that minimise

        Σ_labelled |f - target|²  +  mu1 ∫ |∇f - V|²  +  mu2 ∫ |∇V|².

    From Mao, Lin, Cai, He and Pei, "Parallel field alignment for cross media retrieval",
    ACM Multimedia 2013. docs/methods.md describes every parameter. A penalty given as a list
    is chosen by cross-validation, and `penalties_` holds the choice.

    >>> import numpy as np
    >>> labels = np.repeat([0, 1], 20)
    >>> images, texts = np.random.default_rng(0).normal(4 * labels[:, None], size=(2, 40, 3))
    >>> pfar = PFAR().fit(images, texts, labels)
    >>> scores = pfar.transform_text(texts[:1]) @ pfar.transform_image(images).T
    >>> int(labels[scores.argmax()])
    0
    """

    grids = ("image_mu1", "image_mu2", "text_mu1", "text_mu2")

    dimension: Count = 8
    extension: Literal["first_order", "average"] = "first_order"
    image_mu1: PositiveGrid = 0.1
    image_mu2: PositiveGrid = 0.001
    text_mu1: PositiveGrid = 0.1
    text_mu2: PositiveGrid = 0.001

    def _penalties(self, setting: GridPoint, modality: Modality) -> Penalties:
        return Penalties(setting[f"{modality}_mu1"], setting[f"{modality}_mu2"])

    def _field(self) -> tuple[int, bool]:
        return self.dimension, self.extension == "first_order"
