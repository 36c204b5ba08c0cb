"""Two ways to compute upright SIFT histograms (Lowe 2004) on a regular grid.

Both take a grey uint8 image, the patch sizes and the grid's step. They return float32 rows of
4 × 4 cells × 8 orientations, for each size in turn, with the grid in reading order. Rows are
clipped as Lowe describes and have no particular scale; a flat patch gives a zero row.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from semalign.core.arrays import Array, squared_norms

CELLS = 4
ORIENTATIONS = 8
LENGTH = CELLS * CELLS * ORIENTATIONS
BLUR = (1.6**2 - 0.5**2) ** 0.5  # From a camera's assumed blur to that of SIFT's first octave.
CLIP = 0.2
FLAT = 0.01  # Below this norm, in grey levels, a histogram holds only rounding errors.


def opencv(grey: Array, sizes: Sequence[int], step: int) -> Array:
    """The reference: `cv2.SIFT.compute`, with a keypoint per patch."""
    # OpenCV's patch is six times as wide as its keypoint's size.
    keypoints = [
        cv2.KeyPoint(x, y, size / 6, angle=0)
        for size in sizes
        for y in _centres(grey.shape[0], size, step)
        for x in _centres(grey.shape[1], size, step)
    ]
    return np.asarray(cv2.SIFT.create().compute(grey, keypoints)[1])


def pooled(grey: Array, sizes: Sequence[int], step: int) -> Array:
    """The same histograms from gradients that are computed once.

    A pixel's weight in a cell is a function of its row times a function of its column, so
    pooling down and then across gives every cell of every patch.
    """
    height, width = grey.shape
    planes = _orientation_planes(grey).reshape(height, -1)
    by_size = []
    for size in sizes:
        down = _pool(planes, size, step)  # (y, cell row, orientation × width)
        columns = cv2.transpose(down.reshape(-1, width))
        across = _pool(columns, size, step)  # (x, cell column, y × cell row × orientation)
        cells = across.reshape(len(across), CELLS, len(down), CELLS, ORIENTATIONS)
        by_size.append(cells.transpose(2, 0, 3, 1, 4).reshape(-1, LENGTH))
    histograms = np.concatenate(by_size)
    norms = np.sqrt(squared_norms(histograms))[:, None]
    ceilings = np.where(norms > FLAT, CLIP * norms, 0)
    return np.minimum(histograms, ceilings, out=histograms)


def heights(shape: tuple[int, ...], sizes: Sequence[int], step: int) -> Array:
    """How far down the image each patch's centre lies, from 0 to below 1."""
    rows = [
        np.repeat(_centres(shape[0], size, step), len(_centres(shape[1], size, step)))
        for size in sizes
    ]
    return np.concatenate(rows) / shape[0]


def _centres(length: int, size: int, step: int) -> range:
    """Where patches fit along an axis; its middle if none does."""
    first = min(size, length) // 2
    return range(first, first + max(length - size, 0) + 1, step)


def _orientation_planes(grey: Array) -> Array:
    """(height, 8, width): each gradient's length, shared by its two nearest orientations."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), BLUR)
    right = np.zeros_like(smooth)
    up = np.zeros_like(smooth)
    np.subtract(smooth[1:-1, 2:], smooth[1:-1, :-2], out=right[1:-1, 1:-1])
    np.subtract(smooth[:-2, 1:-1], smooth[2:, 1:-1], out=up[1:-1, 1:-1])
    length, angle = (values.ravel() for values in cv2.cartToPolar(right, up))
    position = angle * np.float32(ORIENTATIONS / (2 * np.pi))
    below = np.floor(position)
    upper_share = length * (position - below)
    orientation = below.astype(np.int32)
    height, width = grey.shape
    planes = np.zeros((height, ORIENTATIONS, width), np.float32)
    # Each pixel's place in the flattened planes, at orientation 0.
    pixels = (np.arange(height)[:, None] * ORIENTATIONS * width + np.arange(width)).ravel()
    for offset, share in enumerate([length - upper_share, upper_share]):
        plane = (orientation + offset) & (ORIENTATIONS - 1)  # Modulo 8, but quicker.
        planes.ravel()[pixels + plane * width] = share
    return planes


def _pool(lines: Array, size: int, step: int) -> Array:
    """Sum a matrix's rows into the cells of each patch: (length, n) to (patches, 4, n)."""
    weights = _cell_weights(size)
    reach = weights.shape[1] // 2
    centres = _centres(len(lines), size, step)
    cells = np.empty((len(centres), CELLS, lines.shape[1]), np.float32)
    for patch, centre in zip(cells, centres, strict=True):
        window = lines[max(centre - reach, 0) : centre + reach + 1]
        outside = max(reach - centre, 0)
        np.matmul(weights[:, outside : outside + len(window)], window, out=patch)
    return cells


@cache
def _cell_weights(size: int) -> Array:
    """(4, pixels): linear interpolation between cells, under a Gaussian of half the patch."""
    reach = int(size * (CELLS + 1) / (2 * CELLS))
    offsets = np.arange(-reach, reach + 1) * CELLS / size
    middles = np.arange(CELLS)[:, None] - (CELLS - 1) / 2
    triangles = np.maximum(1 - np.abs(offsets - middles), 0)
    return (triangles * np.exp(-2 * (offsets / CELLS) ** 2)).astype(np.float32)
