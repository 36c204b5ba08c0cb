"""Images as histograms of visual words (Csurka et al. 2004)."""

import hashlib
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, shares
from semalign.core.estimator import Share
from semalign.core.features import Features
from semalign.encoders.encoder import ImageEncoder
from semalign.encoders.store import Embedding
from semalign.lab.features.codebook import Codebook
from semalign.lab.features.sift import DenseSift

if TYPE_CHECKING:
    from PIL.Image import Image

    from semalign.media.facts import Facts
    from semalign.media.reading import Content
    from semalign.media.videos import Frame

SOURCE_FILES = (
    "lab/features/codebook.py",
    "lab/features/sift*.py",
    "lab/features/visual_words.py",
    "media/*.py",
)
"""The code that a histogram depends on, within the package."""

HSV_BINS = (8, 4, 4)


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
        """The encoder that assigns these descriptors to the words of a fitted codebook."""
        return cls.from_params(params)._using(sift, codebook)

    def features(self, vectors: Array, present: Array | None = None) -> Features:
        """Histograms of this encoder as features. By default all are present."""
        if present is None:
            present = np.ones(len(vectors), bool)
        return Features(vectors, "histogram", present)

    def identity(self) -> str:
        """The parameters, the codebook, and the code itself, which a project may edit."""
        digest = hashlib.sha256(self.codebook_.axes_.tobytes() + self.codebook_.centres_.tobytes())
        package = Path(__file__).parents[2]
        for pattern in SOURCE_FILES:
            for file in sorted(package.glob(pattern)):
                digest.update(file.read_bytes())
        return f"{self!r} {self.sift_!r} {digest.hexdigest()}"

    def decode(
        self, source: str | bytes, needs_frames: Callable[["Facts"], bool]
    ) -> tuple["Content", list["Frame"]]:
        """A picture is decoded in SIFT's own way, apart from the reading that gives its facts."""
        from semalign.media.facts import Facts
        from semalign.media.formats import UnreadableError
        from semalign.media.reading import Content, current_digest, read_file
        from semalign.media.videos import Frame

        def needs_moments(facts: Facts) -> bool:
            return facts.kind == "video" and needs_frames(facts)

        content = read_file(source, needs_frames=needs_moments)
        if content.facts.kind == "video" or not needs_frames(content.facts):
            return content, content.frames
        try:
            picture = self.sift_.read(source)
        except UnreadableError as error:
            return Content(Facts(fault=error.fault)), []
        if isinstance(source, str) and current_digest(source) != content.facts.digest:
            return Content(Facts(fault="changed while it was read: run again")), []
        return content, [Frame(picture, None)]

    def width(self) -> int:
        """The number of bins."""
        histograms = 1 if self.bands == 1 else 1 + self.bands
        colour_bins = math.prod(HSV_BINS) if self.colour else 0
        return histograms * len(self.codebook_.centres_) + colour_bins

    def embed(self, pictures: Sequence["Image"]) -> list[Embedding]:
        """The histogram of each picture."""
        return [self._histogram(picture) for picture in pictures]

    def _using(self, sift: DenseSift, codebook: Codebook) -> Self:
        self.sift_ = sift
        self.codebook_ = codebook
        return self

    def _histogram(self, image: "Image") -> Embedding:
        descriptors, heights = self.sift_.describe_and_locate(image)
        row = self._word_shares(self.codebook_.assign(descriptors), heights)
        if self.colour:
            colours = _colour_shares(np.asarray(image))
            row = np.append((1 - self.colour) * row, self.colour * colours)
        return Embedding(row.astype(np.float32), blank=len(descriptors) == 0)

    def _word_shares(self, words: Array, heights: Array) -> Array:
        counts = np.zeros((self.bands, len(self.codebook_.centres_)))
        bands = (heights * self.bands).astype(int)
        np.add.at(counts, (bands, words), 1)
        if self.bands > 1:
            counts = np.vstack([counts.sum(axis=0), counts])
        return shares(counts.reshape(1, -1))[0]


def _colour_shares(rgb: Array) -> Array:
    import cv2

    hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
    counts = cv2.calcHist([hsv], [0, 1, 2], None, HSV_BINS, [0, 180, 0, 256, 0, 256])
    return counts.ravel() / counts.sum()
