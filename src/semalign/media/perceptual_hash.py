"""A picture's perceptual hash: a tiny image that survives resizing and recompression.

It holds 16 × 16 grey levels and 4 × 4 of each chroma. A checksum of the exact pixels follows,
since two pages that differ in a word have the same tiny image. Hashes that indexes of formats 1
and 2 hold have no checksum.
"""

import hashlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL import Image

SIDE = 16
COLOUR_SIDE = 4
HASH_BYTES = SIDE**2 + 2 * COLOUR_SIDE**2
"""The length of the tiny image, without the checksum."""
CHECKSUM_BYTES = 8
DECODE_SIDE = 128
"""Decode at least this large for a hash. A smaller JPEG draft shifts the pixels too far."""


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
