"""Whether two pictures are one, resized or recompressed.

Both tests bound the largest difference and not the mean, so that one changed detail counts. The
bound grows with the contrast, as the errors of resampling do, so blank pages get little leeway.
"""

from typing import TYPE_CHECKING

import numpy as np

from semalign.core.arrays import Array
from semalign.media.perceptual_hash import SIDE

if TYPE_CHECKING:
    from PIL import Image

DETAIL_SIDE = 256
"""The size at which `same_details` wants its pictures."""


def look_distances(looks: Array, others: Array) -> Array:
    """Row by row, the mean difference of two looks; infinite unless one may be the other's copy."""
    gaps = np.maximum(looks, others) - np.minimum(looks, others)
    contrast = np.maximum(*(np.ptp(side[:, : SIDE**2], axis=1) for side in (looks, others)))
    same_shapes = gaps[:, : SIDE**2].max(axis=1) <= 3 + 0.15 * contrast
    same_colours = gaps[:, SIDE**2 :].max(axis=1) <= 3 + 0.02 * contrast
    return np.where(same_shapes & same_colours, gaps.mean(axis=1), np.inf)


def same_details(one: "Image.Image", other: "Image.Image") -> bool:
    """Compare grey at half the smaller picture's size, and colour at the eighth that JPEG keeps."""
    size = np.minimum(one.size, other.size)
    greys = np.array([_shrunk(picture, size // 2)[..., 0] for picture in (one, other)])
    colours = np.array([_shrunk(picture, size // 8)[..., 1:] for picture in (one, other)])
    same_shapes = np.ptp(greys, axis=0).max() <= 4 + 0.18 * np.ptp(greys)
    return bool(same_shapes and np.ptp(colours, axis=0).max() <= 12)


def _shrunk(picture: "Image.Image", size: Array) -> Array:
    from PIL import Image

    width, height = np.maximum(size, 1).tolist()
    return np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR).convert("YCbCr"))
