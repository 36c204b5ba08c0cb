"""Decoding still pictures, through Pillow and its plugins."""

import io
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

import numpy as np
from PIL import Image, ImageSequence, PngImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base

from semalign.media import formats
from semalign.media.embedded import Blocks, load_exif
from semalign.media.formats import UnreadableError, check_size
from semalign.media.pixels import Fit, Size, flatten, level_scaler, render, upright, upright_size
from semalign.media.png import SIGNATURE as PNG_SIGNATURE
from semalign.media.png import split_png
from semalign.media.xmp import find_packet

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF", "JXL")
MAX_FRAMES = 1_000

TIFF_SIGNATURES = (b"II*\0", b"MM\0*")
_JXL_SIGNATURES = (b"\xff\x0a", b"\0\0\0\x0cJXL ")
_PHOTOSHOP_IPTC = 0x0404
_XMP_EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
_XMP_EXTENSION_HEADER_BYTES = 75

# Pillow's own limits are below a phone's 200 megapixels and a printer's colour profile.
Image.MAX_IMAGE_PIXELS = formats.MAX_PIXELS
PngImagePlugin.MAX_TEXT_CHUNK = 16 * 2**20
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")  # Bad EXIF


@dataclass(frozen=True)
class Still:
    """A decoded picture: upright RGB and perhaps shrunk, with its full upright size."""

    picture: Image.Image
    size: Size
    media_type: str
    blocks: Blocks
    has_more_frames: bool = False


def read_still(content: bytes, fit: Fit) -> Still:
    """Decode a picture, or an animation's first frame, at as small a size as `fit` allows."""
    image, blocks = open_image(content)
    size, picture = shrink(image, fit)
    _add_blocks(blocks, image, content)
    orientation = _orientation(image, content)
    return Still(
        picture=upright(flatten(picture), orientation),
        size=upright_size(size, orientation),
        media_type="image/jpeg" if image.format == "MPO" else f"image/{image.format}".lower(),
        blocks=blocks,
        has_more_frames=_has_more_frames(image),
    )


def still_blocks(content: bytes) -> Blocks:
    """A picture's metadata, without decoding it where its format allows that."""
    image, blocks = open_image(content)
    _add_blocks(blocks, image, content)
    return blocks


def read_pages(content: bytes, fit: Fit) -> list[Image.Image]:
    """Every frame of an animation or page of a document, upright and in RGBA."""
    image, _ = open_image(content)
    pages = []
    decoded_pixels = 0
    for page in ImageSequence.Iterator(image) if _has_more_frames(image) else [image]:
        _, picture = shrink(page, fit)
        pages.append(upright(picture, _orientation(page, content)).convert("RGBA"))
        decoded_pixels += page.width * page.height
        if len(pages) > MAX_FRAMES or decoded_pixels > formats.MAX_DECODED_PIXELS:
            raise UnreadableError(
                f"has more than {MAX_FRAMES:,} frames or {formats.MAX_DECODED_PIXELS:,} pixels"
            )
    return pages


def open_image(content: bytes) -> tuple[Image.Image, Blocks]:
    """The image before it is decoded, and any metadata that was taken out of its way."""
    blocks = Blocks()
    if content.startswith(PNG_SIGNATURE):
        content, blocks = split_png(content)
    _load_plugin(content)
    file = io.BytesIO(content)
    try:
        image = Image.open(file, formats=[name for name in FORMATS if name in Image.OPEN])
    except Image.DecompressionBombError:
        raise UnreadableError(f"has more than {formats.MAX_PIXELS:,} pixels: shrink it") from None
    except UnidentifiedImageError:
        if content.startswith(TIFF_SIGNATURES):
            return _open_deep_tiff(content), blocks
        raise UnreadableError(
            "is not a picture or video in a known format, or its header is damaged"
        ) from None
    if image.format == "HEIF" and _lacks_image_data(content):
        raise UnreadableError("is damaged: it was cut short")
    if image.format in ("JPEG", "MPO") and not content.endswith(b"\xff\xd9"):
        # A progressive JPEG needs its end marker. Given one, a baseline JPEG that lacks half its
        # data would be filled up with grey, so that gets only enough for its last few blocks.
        padding = bytes(16 + len(content) // 1000)
        file.seek(0, io.SEEK_END)
        file.write(b"\xff\xd9" if image.info.get("progressive") else padding)
    return image, blocks


def shrink(image: Image.Image, fit: Fit) -> tuple[Size, Image.Image]:
    """Decode an image: its full size, and its pixels as `fit` wants them, not yet turned.

    A JPEG is decoded at as little as an eighth of its size, and a HEIF from its thumbnail if that
    is large enough.
    """
    size = image.size
    check_size(*size, formats.MAX_PIXELS)
    image.draft(None, fit(size))
    # A progressive JPEG is held whole in memory, at whatever size it is decoded.
    check_size(*(size if image.info.get("progressive") else image.size), formats.MAX_DECODED_PIXELS)
    image.load()
    if not fit.applies_profile:
        image.info.pop("icc_profile", None)
    return size, render(image, fit(image.size if fit.by_whole_factor else size))


def _lacks_image_data(content: bytes) -> bool:
    """Whether a HEIF ends within its box of data. libheif would paint the lost tiles green."""
    end = 0
    while end + 8 <= len(content):
        header = content[end : end + 16]
        length = int.from_bytes(header[:4])
        if length == 1:  # It has 64 bits, and follows the box's kind.
            length = int.from_bytes(header[8:])
        if header[4:8] == b"mdat":
            return end + length > len(content)
        end += length or len(content)
    return False


def _has_more_frames(image: Image.Image) -> bool:
    """An MPO's other frames are only previews and gain maps."""
    return image.format != "MPO" and getattr(image, "is_animated", False)


def _load_plugin(content: bytes) -> None:
    """Load only the decoders that this file may need. Pillow's full set is slow to import."""
    Image.preinit()
    if content.startswith(_JXL_SIGNATURES):
        import_module("pillow_jxl")
    elif content[4:8] == b"ftyp":
        import_module("PIL.AvifImagePlugin")
        import_module("pillow_heif").register_heif_opener()
    else:
        import_module("PIL.TiffImagePlugin")
        import_module("PIL.WebPImagePlugin")


def _open_deep_tiff(content: bytes) -> Image.Image:
    """Pillow has no mode for some TIFFs, such as those with colours in floating point."""
    import cv2

    exif = load_exif(content)
    check_size(
        exif.get(Base.ImageWidth, 0), exif.get(Base.ImageLength, 0), formats.MAX_DECODED_PIXELS // 4
    )
    stored = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if stored is None:
        raise UnreadableError("is damaged, or is a kind of TIFF that cannot be read")
    if stored.ndim == 3:
        stored = stored[..., 2::-1]  # OpenCV's order is blue, green, red.
    image = Image.fromarray(level_scaler(stored, exif)(stored))
    image.format = "TIFF"
    image.info.update(exif=content, icc_profile=exif.get(Base.InterColorProfile))
    return image


def _add_blocks(blocks: Blocks, image: Image.Image, content: bytes) -> None:
    with suppress(Exception):
        blocks.add_exif(image.getexif())
    xmp = image.info.get("xmp") or blocks.exif.get(Base.XMLPacket)
    if not xmp and image.format in ("GIF", "JXL"):
        xmp = find_packet(content)
    if xmp and isinstance(xmp, bytes | str):
        blocks.xmp = xmp if isinstance(xmp, bytes) else xmp.encode("latin-1", "replace")
    segments = [segment for _, segment in getattr(image, "applist", [])]
    parts = [segment for segment in segments if segment.startswith(_XMP_EXTENSION)]
    blocks.extended_xmp = b"".join(part[_XMP_EXTENSION_HEADER_BYTES:] for part in parts)
    with suppress(Exception):
        blocks.iptc = image.info["photoshop"][_PHOTOSHOP_IPTC]
    with suppress(Exception):
        # A TIFF declares these bytes as numbers, so only the undecoded tag has them whole.
        blocks.iptc = image.tag_v2._tagdata[Base.IPTCNAA]  # type: ignore[attr-defined]


def _orientation(image: Image.Image, content: bytes) -> int:
    """The EXIF orientation that is left to apply to a loaded image."""
    if image.format == "HEIF":
        # libheif applies the container's turn. Some converters write only EXIF's.
        turns = re.search(rb"\0\0\0\x09(irot[\1-\3]|imir)", content)
        return 1 if turns else image.info.get("original_orientation") or 1
    if image.format == "TIFF" or (image.format == "JXL" and not getattr(image, "jpeg", False)):
        return 1  # Their decoders have applied it.
    try:
        return int(image.getexif().get(Base.Orientation, 1))
    except Exception:  # Viewers, too, show a picture whose metadata is broken.
        return 1
