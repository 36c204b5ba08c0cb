"""From stored pixels to what a viewer shows: 8-bit sRGB, upright, at the size that is wanted."""

import io
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np
from PIL import Image, ImageCms, ImageStat
from PIL.ExifTags import Base

from semalign.core.arrays import Array

Size: TypeAlias = tuple[int, int]

STRIP_PIXELS = 4_000_000
PALE_LEVEL = 224
"""A drawing whose mean grey level is above this would vanish on white."""
DARK_GROUND = (48, 48, 48)

# By EXIF orientation. ImageOps.exif_transpose fails on tags that cameras get wrong.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Fit:
    """How far to shrink a picture: until its longer side is `longer` or its shorter `shorter`.

    With `by_whole_factor` it may stay up to twice that large. A network's vector suffers when its
    input was resampled twice by small ratios. Without `applies_profile`, colours stay as stored.
    """

    longer: int | None = None
    shorter: int = 0
    by_whole_factor: bool = False
    applies_profile: bool = True

    def __call__(self, size: Size) -> Size:
        """The size for a picture of `size`, which is never enlarged."""
        if self.longer is None:
            return size
        scale = min(1, max(self.longer / max(size), self.shorter / min(size)))
        if self.by_whole_factor:
            factor = int(round(1 / scale, 6))
            return max(1, size[0] // factor), max(1, size[1] // factor)
        return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def render(image: Image.Image, size: Size) -> Image.Image:
    """The image at `size` in sRGB: RGBA if it has transparency, and else RGB."""
    # Averaging blocks is quick, and as good as the filter down to three times the final size.
    factor = max(1, min(image.width // size[0], image.height // size[1]) // 3)
    reduced = _reduce(image, factor)
    box = (0, 0, image.width / factor, image.height / factor)
    picture = reduced.resize(size, Image.Resampling.HAMMING, box)
    picture = _to_srgb(picture, image.info.get("icc_profile"))
    picture.info.clear()
    return picture


def flatten(picture: Image.Image) -> Image.Image:
    """An RGB picture, with transparency laid on white, or on dark grey if the rest is pale."""
    if picture.mode == "RGB":
        return picture
    grey, alpha = picture.convert("LA").split()
    coverage = ImageStat.Stat(alpha).mean[0]
    on_black = Image.composite(grey, Image.new("L", picture.size), alpha)
    is_pale = 255 * ImageStat.Stat(on_black).mean[0] > PALE_LEVEL * coverage
    canvas = Image.new("RGB", picture.size, DARK_GROUND if is_pale else "white")
    canvas.paste(picture, mask=alpha)
    return canvas


def upright(picture: Image.Image, orientation: int) -> Image.Image:
    """The picture turned and mirrored as an EXIF orientation says."""
    return picture.transpose(_TURNS[orientation]) if orientation in _TURNS else picture


def upright_size(size: Size, orientation: int) -> Size:
    """The size that `upright` gives."""
    return (size[1], size[0]) if orientation in (5, 6, 7, 8) else size


def level_scaler(sample: Array, tags: Mapping[int, Any]) -> Callable[[Array], Array]:
    """A function from deep levels like those of `sample` to 8 bits, given a TIFF's tags.

    Sensors of 10 or 12 bits are stored in 16 or 32, so white is that of the least depth that fits.
    In floating point it is 1, however bright the highlights. But if the median level would then be
    black or beyond white, the scale is another, and white is the 99th percentile.
    """
    levels = _finite(sample)
    if sample.dtype.kind == "f":
        lit = levels[levels > 0]
        has_other_scale = lit.size and not 1 / 255 < np.median(lit) <= 1
        white = float(np.percentile(lit, 99)) if has_other_scale else 1
    else:
        depths = (12,) if tags.get(Base.BitsPerSample) in (12, (12,)) else (8, 10, 12, 16)
        whites = [2**bits - 1 for bits in depths if 2**bits - 1 >= levels.max()]
        white = min(whites, default=float(levels.max()))
    is_white_zero = tags.get(Base.PhotometricInterpretation) == 0

    def scale(stored: Array) -> Array:
        scaled = (_finite(stored).clip(0, white) * (255 / white)).round().astype(np.uint8)
        return 255 - scaled if is_white_zero else scaled

    return scale


def _finite(stored: Array) -> Array:
    return np.nan_to_num(stored.astype(np.float32), posinf=0, neginf=0)


def _reduce(image: Image.Image, factor: int) -> Image.Image:
    """Convert to 8 bits and average blocks, by strips, so that no full-size copy is made."""
    if image.mode in ("L", "RGB", "CMYK") and not image.has_transparency_data:
        return image.reduce(factor) if factor > 1 else image
    convert = _converter(image)
    rows = factor * max(1, STRIP_PIXELS // (image.width * factor))
    size = (math.ceil(image.width / factor), math.ceil(image.height / factor))
    reduced = None
    for top in range(0, image.height, rows):
        strip = convert(image.crop((0, top, image.width, min(top + rows, image.height))))
        reduced = reduced or Image.new(strip.mode, size)
        reduced.paste(strip.reduce(factor), (0, top // factor))
    return reduced or image


def _converter(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """What turns a strip of the image into L, RGB or RGBA."""
    if image.mode.startswith(("I", "F")):
        return _deep_grey_converter(image)
    if image.has_transparency_data:
        return partial(Image.Image.convert, mode="RGBA")
    return partial(Image.Image.convert, mode="L" if image.mode == "1" else "RGB")


def _deep_grey_converter(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """Pillow's own conversion would clip such levels to white."""
    tags = getattr(image, "tag_v2", {})
    # Pillow takes a TIFF's unsigned 32-bit levels for signed.
    is_unsigned = image.mode == "I" and tags and tags.get(Base.SampleFormat, (1,)) == (1,)

    def levels(part: Image.Image) -> Array:
        return np.asarray(part).view(np.uint32) if is_unsigned else np.asarray(part)

    sample = image.resize(Fit(1024)(image.size), Image.Resampling.NEAREST)
    scale = level_scaler(levels(sample), tags)

    def convert(strip: Image.Image) -> Image.Image:
        stored = levels(strip)
        grey = scale(stored)
        if "transparency" in image.info:
            grey[stored == image.info["transparency"]] = 255
        return Image.fromarray(grey)

    return convert


def _to_srgb(picture: Image.Image, profile: object) -> Image.Image:
    transform = _transform(profile, picture.mode) if isinstance(profile, bytes) else None
    if transform:
        return transform.apply(picture)
    return picture if picture.mode in ("RGB", "RGBA") else picture.convert("RGB")


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """From an ICC profile to sRGB. None if it is sRGB, is broken or does not fit the mode."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if (source.profile.profile_description or "").startswith("sRGB IEC"):
            return None
        target = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(source, target, mode, "RGBA" if mode == "RGBA" else "RGB")
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
