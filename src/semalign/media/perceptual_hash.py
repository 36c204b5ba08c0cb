"""A picture's look: a few pixels, which tell a copy of it from another photograph."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL import Image

SIDE = 16
COLOUR_SIDE = 4
HASH_BYTES = SIDE**2 + 2 * COLOUR_SIDE**2
DECODE_SIDE = 128
"""Decode at least this large for a look. A smaller JPEG draft shifts the pixels too far."""


def perceptual_hash_of(picture: "Image.Image") -> bytes:
    """16 × 16 grey levels, then 4 × 4 of each chroma, of an upright RGB picture."""
    from PIL import Image

    grey, *chromas = picture.convert("YCbCr").split()
    planes = [(grey, SIDE), *((chroma, COLOUR_SIDE) for chroma in chromas)]
    return b"".join(
        plane.resize((side, side), Image.Resampling.BILINEAR).tobytes() for plane, side in planes
    )
