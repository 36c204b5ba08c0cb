"""Comparing two pictures pixel by pixel, closely enough to see one changed digit on a page.

Resizing and compression leave small errors along every edge, while an edit leaves a large one in
one place. So the largest difference is bounded by the usual difference at the picture's edges.
"""

from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageFilter

from semalign.core.arrays import Array
from semalign.media.decoding import all_frames
from semalign.media.formats import UnreadableError

COMPARED_SIDE = 2048
TILE = 8
MIN_SHARPNESS = 0.7
"""The least ratio of two copies' gradients. Bilinear halving keeps 0.75, and a blur of 1 px 0.6."""
MAX_CHROMA_GAP = 12
MIN_LETTERS = 5

Frames: TypeAlias = list[Image.Image]


def frames_of(file: str | Path | bytes) -> Frames:
    """Every frame or page, as RGBA; none if the file cannot be read."""
    try:
        return list(all_frames(file, COMPARED_SIDE))
    except UnreadableError:
        return []


def difference(one: Frames, other: Frames) -> float:
    """How much two files differ, as a multiple of what copies may: above 1, they are no copies."""
    if not one or len(one) != len(other):
        return np.inf
    return max(_frame_difference(*pair) for pair in zip(one, other, strict=True))


def is_page(file: str) -> bool:
    """Whether a picture is mostly plain paper, with separate marks on it as small as letters."""
    from scipy import ndimage

    frames = frames_of(file)
    if not frames:
        return False
    grey = np.asarray(frames[0].convert("L"), int)
    from_paper = np.abs(grey - np.median(grey))
    if np.mean(from_paper <= 2) < 0.5:
        return False
    marks, _ = ndimage.label(from_paper > 48)
    heights = np.array([rows.stop - rows.start for rows, _ in ndimage.find_objects(marks)])
    is_letter = (heights >= 5) & (heights <= max(grey.shape) / 20)
    return bool(is_letter.sum() >= MIN_LETTERS)


def _frame_difference(one: Image.Image, other: Image.Image) -> float:
    """Compare at the smaller picture's size, and colour at the eighth of it that JPEG keeps."""
    small, large = sorted([one, other], key=lambda picture: picture.width)
    skew = abs(small.width * large.height - small.height * large.width)
    if skew > 2 * max(large.size):  # Their shapes differ by more than rounding.
        return np.inf
    small_colours, small_alpha = _colours_and_alpha(small)
    large_colours, large_alpha = _colours_and_alpha(large)
    chroma_size = (max(small.width // 8, 1), max(small.height // 8, 1))
    chroma_gap = np.abs(_chroma(small_colours, chroma_size) - _chroma(large_colours, chroma_size))
    differences = [
        chroma_gap.max() / MAX_CHROMA_GAP,
        _plane_difference(small_colours.convert("L"), large_colours.convert("L")),
    ]
    if _is_transparent(small_alpha) or _is_transparent(large_alpha):
        differences.append(_plane_difference(small_alpha, large_alpha))
    return float(max(differences))


def _plane_difference(small: Image.Image, large: Image.Image) -> float:
    planes = [small, large.resize(small.size, Image.Resampling.BICUBIC)]
    softer, sharper = sorted(map(_sharpness, planes))
    if softer + 0.5 < MIN_SHARPNESS * sharper:
        return np.inf
    one, other = (np.asarray(plane.filter(ImageFilter.BoxBlur(1))) for plane in planes)
    highs = np.maximum(one, other)
    lows = np.minimum(one, other)
    gaps = _tile_maxima(highs - lows)
    contrasts = _tile_maxima(one) - (255 - _tile_maxima(255 - one))
    usual_gap = np.quantile(gaps[contrasts >= contrasts.max() / 2], 0.75)
    # The second bound holds where most edges differ, as in two fields of stars.
    allowed = min(3 + 2.5 * usual_gap, 4 + 0.2 * contrasts.max())
    return float(gaps.max() / allowed)


def _colours_and_alpha(picture: Image.Image) -> tuple[Image.Image, Image.Image]:
    """What lies under a transparent pixel is never seen, so the colours are laid on black."""
    alpha = picture.getchannel("A")
    colours = Image.new("RGB", picture.size)
    colours.paste(picture, mask=alpha if _is_transparent(alpha) else None)
    return colours, alpha


def _is_transparent(alpha: Image.Image) -> bool:
    return alpha.getextrema() != (255, 255)


def _chroma(picture: Image.Image, size: tuple[int, int]) -> Array:
    shrunk = picture.resize(size, Image.Resampling.BILINEAR)
    return np.asarray(shrunk.convert("YCbCr"), np.int16)[..., 1:]


def _sharpness(plane: Image.Image) -> float:
    """The root mean square of the differences between neighbouring pixels."""
    levels = np.asarray(plane, np.float32)
    energy = sum(np.square(np.diff(levels, axis=axis)).sum() for axis in (0, 1))
    return float(np.sqrt(energy / levels.size))


def _tile_maxima(levels: Array) -> Array:
    for axis in (0, 1):
        levels = np.maximum.reduceat(levels, np.arange(0, levels.shape[axis], TILE), axis=axis)
    return levels
