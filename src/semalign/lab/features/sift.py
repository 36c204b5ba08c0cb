"""Dense RootSIFT descriptors."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, sample_rows
from semalign.core.estimator import Count, Estimator, Seed
from semalign.encoders.encoder import absolute
from semalign.encoders.workers import Workers

if TYPE_CHECKING:
    from PIL.Image import Image

PatchSize = Annotated[int, Field(ge=4, le=512)]


class DenseSift(Estimator):
    """RootSIFT (Arandjelović and Zisserman 2012) of upright patches on a regular grid.

    Args:
        max_side: Larger images are shrunk until their longer side has this many pixels.
        patch_sizes: The widths of the patches, in pixels.
        step: The distance between patches, in pixels.
        backend: "pooled" computes gradients once per image. "opencv" calls `cv2.SIFT.compute`,
            and gives the same descriptors, up to rounding, more slowly.
        per_image: The most descriptors that `sample` takes from one image.
        limit: The most descriptors that `sample` takes in all.
    """

    max_side: Annotated[int, Field(ge=16, le=4096)] = 300
    patch_sizes: Annotated[tuple[PatchSize, ...], Field(min_length=1)] = (16, 32)
    step: Count = 8
    backend: Literal["pooled", "opencv"] = "pooled"
    per_image: Count = 200
    limit: Count = 60_000
    seed: Seed = 0

    def read(self, source: str | bytes) -> "Image":
        """A picture's stored values, with no colour profile applied, as in the papers' features."""
        from semalign.media.decoding import decode

        return decode(source, self.max_side, applies_profile=False)

    def describe(self, image: "Image") -> Array:
        """(patches, 128) rows of length one. Flat patches have no descriptor."""
        return self.describe_and_locate(image)[0]

    def describe_and_locate(self, image: "Image") -> tuple[Array, Array]:
        """The descriptors, and how far down the image each lies, from 0 to below 1."""
        from semalign.lab.features import sift_backends

        backend = sift_backends.pooled if self.backend == "pooled" else sift_backends.opencv
        grey = np.asarray(image.convert("L"))
        histograms = backend(grey, self.patch_sizes, self.step)
        heights = sift_backends.heights(grey.shape, self.patch_sizes, self.step)
        totals = np.einsum("ij->i", histograms)
        textured = totals > 0
        descriptors = histograms[textured]
        descriptors /= totals[textured, None]
        return np.sqrt(descriptors, out=descriptors), heights[textured]

    def sample(self, paths: Sequence[str]) -> Array:
        """Random descriptors to train a codebook, from at most `limit / per_image` images."""
        sources = [absolute(path) for path in paths if path]
        rows = sample_rows(len(sources), math.ceil(self.limit / self.per_image), self.seed)
        chosen = [(row, sources[row]) for row in rows.tolist()]
        samples = Workers.from_environment().map(self._sample_image, chosen, "descriptors")
        return np.concatenate([np.empty((0, 128), np.float32), *samples])[: self.limit]

    def _sample_image(self, numbered: tuple[int, str]) -> Array:
        number, path = numbered
        descriptors = self.describe(self.read(path))
        order = np.random.default_rng([self.seed, number]).permutation(len(descriptors))
        return descriptors[order[: self.per_image]]
