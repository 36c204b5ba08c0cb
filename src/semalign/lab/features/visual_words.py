"""Images as histograms of visual words."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, shares
from semalign.core.estimator import Share
from semalign.core.features import Features
from semalign.encoders.encoder import ImageEncoder
from semalign.encoders.store import Encoded, digest_of
from semalign.lab.features.codebook import Codebook
from semalign.lab.features.sift import DenseSift

if TYPE_CHECKING:
    from PIL.Image import Image

CODE = (
    "lab/features/codebook.py",
    "lab/features/sift*.py",
    "lab/features/visual_words.py",
    "media/*.py",
)
HSV_BINS = (8, 4, 4)
COLOURS = 8 * 4 * 4


class VisualWords(ImageEncoder):
    """The share of an image's descriptors that falls to each word; uniform for a blank image.

    Args:
        bands: Above 1, words are also counted in this many horizontal bands, which together
            weigh as much as the whole image.
        colour: The share of each row that goes to a histogram of hue, saturation and value.
    """

    bands: Annotated[int, Field(ge=1, le=8)] = 1
    colour: Share = 0.0

    @classmethod
    def of(cls, sift: DenseSift, codebook: Codebook, **params: Any) -> Self:
        return cls.from_params(params)._using(sift, codebook)

    def _using(self, sift: DenseSift, codebook: Codebook) -> Self:
        self.sift_, self.codebook_ = sift, codebook
        return self

    def _width(self) -> int:
        regions = 1 if self.bands == 1 else 1 + self.bands
        return regions * len(self.codebook_.centres_) + (COLOURS if self.colour else 0)

    def _identity(self) -> str:
        # A project may edit this code, and its stages must then not get the old code's vectors.
        package = Path(__file__).parents[2]
        code = [file.read_bytes() for pattern in CODE for file in sorted(package.glob(pattern))]
        words = [self.codebook_.axes_.tobytes(), self.codebook_.centres_.tobytes()]
        return f"{self!r} {self.sift_!r} {digest_of(b''.join(code + words))}"

    def _decode(self, content: bytes) -> "Image":
        return self.sift_.read(content)

    def _features(self, values: Array, present: Array) -> Features:
        return Features(values, "histogram", present)

    def _describe(self, pictures: Sequence["Image"]) -> list[Encoded]:
        return list(map(self._histogram, pictures))

    def _histogram(self, image: "Image") -> Encoded:
        descriptors, heights = self.sift_.describe_and_locate(image)
        row = self._word_shares(self.codebook_.assign(descriptors), heights)
        if self.colour:
            row = np.append((1 - self.colour) * row, self.colour * _colours(np.asarray(image)))
        return Encoded(row.astype(np.float32), not len(descriptors))

    def _word_shares(self, words: Array, heights: Array) -> Array:
        counts = np.zeros((self.bands, len(self.codebook_.centres_)))
        np.add.at(counts, ((heights * self.bands).astype(int), words), 1)
        if self.bands > 1:
            counts = np.vstack([counts.sum(axis=0), counts])
        return shares(counts.reshape(1, -1))[0]


def _colours(rgb: Array) -> Array:
    import cv2

    hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
    counts = cv2.calcHist([hsv], [0, 1, 2], None, HSV_BINS, [0, 180, 0, 256, 0, 256])
    return counts.ravel() / counts.sum()
