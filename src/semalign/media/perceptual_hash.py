"""A picture's perceptual hash: a tiny image that survives resizing and recompression.

It holds 16 × 16 grey levels and 4 × 4 of each chroma. A checksum of the exact pixels follows,
since two pages that differ in a word have the same tiny image. Hashes that indexes of formats 1
and 2 hold have no checksum.
"""

import hashlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from semalign.core.arrays import Array

if TYPE_CHECKING:
    from PIL import Image

SIDE = 16
COLOUR_SIDE = 4
HASH_BYTES = SIDE**2 + 2 * COLOUR_SIDE**2
"""The length of the tiny image, without the checksum."""
CHECKSUM_BYTES = 8
DECODE_SIDE = 128
"""Decode at least this large for a hash. A smaller JPEG draft shifts the pixels too far."""

RESAVED_LEVELS = 4
"""How far saving a picture again moves a level of its hash, at most."""
MIN_TEXTURE = 2
"""Below this, a picture is mostly flat, as a page is, and others have the same tiny image."""


def perceptual_hash_of(picture: "Image.Image") -> bytes:
    """The hash of an upright RGB picture."""
    from PIL import Image

    grey, blue, red = picture.convert("YCbCr").split()
    planes = [
        grey.resize((SIDE, SIDE), Image.Resampling.BILINEAR),
        blue.resize((COLOUR_SIDE, COLOUR_SIDE), Image.Resampling.BILINEAR),
        red.resize((COLOUR_SIDE, COLOUR_SIDE), Image.Resampling.BILINEAR),
    ]
    checksum = hashlib.sha256(picture.tobytes()).digest()[:CHECKSUM_BYTES]
    return b"".join(plane.tobytes() for plane in planes) + checksum


def pixel_digest(perceptual_hash: bytes) -> str:
    """What files with the same pixels share, whatever their metadata; "" if the hash lacks it."""
    return perceptual_hash[HASH_BYTES:].hex()


def hash_distances(hashes: Array, others: Array) -> Array:
    """Row by row, the mean difference of two tiny images; infinite unless they may be copies.

    The largest difference is bounded, not the mean, so that one changed detail counts. The bound
    grows with the contrast, as the errors of resampling do.
    """
    gaps = np.maximum(hashes, others) - np.minimum(hashes, others)
    greys = slice(None, SIDE**2)
    colours = slice(SIDE**2, None)
    contrast = np.maximum(np.ptp(hashes[:, greys], axis=1), np.ptp(others[:, greys], axis=1))
    same_shapes = gaps[:, greys].max(axis=1) <= 3 + 0.15 * contrast
    same_colours = gaps[:, colours].max(axis=1) <= 3 + 0.02 * contrast
    return np.where(same_shapes & same_colours, gaps.mean(axis=1), np.inf)


def is_resaved(old: bytes, new: bytes) -> bool:
    """Whether two hashes are surely of one photograph, perhaps turned or compressed again.

    A `new` one without a checksum never is, since it shows only one frame of several.
    """
    if not pixel_digest(new):
        return False
    grey, colours = _planes(old)
    return _texture(grey) >= MIN_TEXTURE and any(
        np.abs(new_grey - grey).max() <= RESAVED_LEVELS
        and np.abs(new_colours - colours).max() <= RESAVED_LEVELS
        for new_grey, new_colours in _orientations(new)
    )


def resaved_rows(olds: Iterable[bytes], hashes: Array) -> Iterator[set[int]]:
    """For each old hash, the rows of an (n, HASH_BYTES) array that may be `is_resaved` from it."""
    brightness = hashes[:, : SIDE**2].mean(axis=1)
    for old in olds:
        as_bright = np.flatnonzero(np.abs(brightness - _planes(old)[0].mean()) <= RESAVED_LEVELS)
        found = set()
        for grey, _ in _orientations(old):
            rows = as_bright
            for column, level in enumerate(grey.flat):
                rows = rows[np.abs(hashes[rows, column] - level) <= RESAVED_LEVELS]
                if not len(rows):
                    break
            found.update(rows.tolist())
        yield found


def is_turned(old: bytes, new: bytes) -> bool:
    """Whether a hash fits another better when it is turned or mirrored than as it is."""
    grey, _ = _planes(old)
    gaps = [np.std(new_grey - grey) for new_grey, _ in _orientations(new)]
    return bool(min(gaps) < gaps[0] / 2)


def is_retouched(old: bytes, new: bytes) -> bool:
    """Whether a hash may be of another's picture after it was turned or lightly retouched.

    Brightness and contrast may change: `new = gain · old + offset` is fitted to the grey levels.
    The residuals may be those of compression, plus about as much as the picture has texture. So a
    photograph gets leeway, and a page, on which any change is another text, gets none.
    """
    if not pixel_digest(new):
        return False
    grey, colours = _planes(old)
    contrast = grey.std()
    leeway = min(_texture(grey), 0.35 * contrast)
    centred = grey - grey.mean()
    for new_grey, new_colours in _orientations(new):
        new_centred = new_grey - new_grey.mean()
        gain = np.clip((centred * new_centred).sum() / max((centred**2).sum(), 1), 2 / 3, 3 / 2)
        residuals = new_centred - gain * centred
        tone_shift = max(abs(new_grey.mean() - grey.mean()), np.abs(new_colours - colours).max())
        if (
            residuals.std() <= 0.5 + 0.03 * contrast + leeway
            and np.abs(residuals).max() <= 1.5 + 0.1 * contrast + 15 * leeway
            and tone_shift <= RESAVED_LEVELS + contrast
        ):
            return True
    return False


def _planes(perceptual_hash: bytes) -> tuple[Array, Array]:
    """The (16, 16) grey levels and the (2, 4, 4) chromas."""
    levels = np.frombuffer(perceptual_hash[:HASH_BYTES], np.uint8).astype(float)
    grey, colours = np.split(levels, [SIDE**2])
    return grey.reshape(SIDE, SIDE), colours.reshape(2, COLOUR_SIDE, COLOUR_SIDE)


def _orientations(perceptual_hash: bytes) -> Iterator[tuple[Array, Array]]:
    """The planes as they are, and then in each other turn and mirror image."""
    grey, colours = _planes(perceptual_hash)
    for turns in range(4):
        turned_grey = np.rot90(grey, turns)
        turned_colours = np.rot90(colours, turns, axes=(1, 2))
        yield turned_grey, turned_colours
        yield turned_grey[..., ::-1], turned_colours[..., ::-1]


def _texture(grey: Array) -> float:
    """The median difference between neighbouring cells."""
    return float(np.median(np.abs([np.diff(grey), np.diff(grey.T)])))
