"""A picture's regions: groups of patches that a vision transformer describes alike."""

import math

import numpy as np

from semalign.core.arrays import Array, unit_rows

REGIONS = 16
BLUR_PATCHES = 0.8
"""The blur of a region's map. It gave the best overlap with the boxes of COCO's objects."""


def find_regions(tokens: Array) -> tuple[Array, Array]:
    """Group a picture's patches by Ward's clustering of their centred unit vectors.

    Args:
        tokens: (patches, channels), for a square grid of patches in reading order.

    Returns:
        (regions, patches) masks, and (regions, 4) boxes as left, top, right and bottom.
    """
    directions = unit_rows(tokens - tokens.mean(axis=0))
    cosines = directions @ directions.T
    clusters = _ward_clusters(cosines)
    masks = np.unique(clusters)[:, None] == clusters
    side = math.isqrt(len(tokens))
    grids = masks.reshape(-1, side, side)
    similarities = (masks @ cosines).reshape(grids.shape)
    boxes = [_box(grid, similarity) for grid, similarity in zip(grids, similarities, strict=True)]
    return masks, np.array(boxes) / side


def _ward_clusters(cosines: Array) -> Array:
    from scipy.cluster.hierarchy import fcluster, ward

    if len(cosines) <= REGIONS:
        return np.arange(len(cosines))
    pairs = cosines[np.triu_indices(len(cosines), 1)]
    distances = np.sqrt(np.maximum(2 - 2 * pairs, 0))
    return fcluster(ward(distances), REGIONS, "maxclust")


def _box(mask: Array, similarity: Array) -> list[int]:
    """The bounds, in patches, of the thing that a region lies on.

    A region's own bounds would not do: it may be one part of a thing, and have stray patches all
    over the picture. So each patch's similarity to the region is blurred and cut at half of its
    peak, and the connected area that holds most of the region is taken.
    """
    from scipy import ndimage

    heat = ndimage.gaussian_filter(np.maximum(similarity, 0), BLUR_PATCHES, mode="constant")
    areas, count = ndimage.label(heat >= heat.max() / 2)
    overlaps = np.bincount(areas[mask], minlength=count + 1)[1:]
    rows, columns = ndimage.find_objects(areas)[overlaps.argmax()]
    return [columns.start, rows.start, columns.stop, rows.stop]
