"""The one image decoder, so that training, search and thumbnails see the same pixels."""

import io
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
from pi_heif import register_heif_opener
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError

from semalign.core.errors import InputError

MAX_PIXELS = 250_000_000
MAX_UPLOAD_BYTES = 64 * 2**20
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF")

Source: TypeAlias = str | Path | bytes | BinaryIO

# ImageOps.exif_transpose also rewrites the metadata, and fails on tags that cameras get wrong.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow's own limit is below the 200 megapixels of a phone's camera.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")  # Bad EXIF
# Photoshop's XMP can pass Pillow's limit for one text, 1 MB. That for all of them stays.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
register_heif_opener()


class UnreadableError(InputError):
    """A picture does not decode. `complaint` says why, without the file's name."""

    def __init__(self, name: object, complaint: str) -> None:
        super().__init__(name, complaint)
        self.name, self.complaint = name, complaint

    def __str__(self) -> str:
        return f"{self.name} {self.complaint}"


def decode(source: Source, max_side: int | None = None) -> Image.Image:
    """An upright RGB picture, with transparency laid on white, from a file or its bytes.

    The picture is shrunk, never enlarged, so that its longer side is at most `max_side`. A JPEG
    is then decoded at as little as an eighth of its size.
    """
    with opened(source) as image:
        return pixels(image, max_side)


def pixels(image: Image.Image, max_side: int | None) -> Image.Image:
    """What `decode` gives, of a picture that is `opened`."""
    image.draft(None, size := _fitted(image.size, max_side))
    picture = _rgb(image).resize(size, Image.Resampling.HAMMING, reducing_gap=3)
    picture.info.clear()
    turn = _UPRIGHT.get(_orientation(image))
    return picture if turn is None else picture.transpose(turn)


def verify(source: Source) -> None:
    """Raise the error that `decode` would, at a fraction of its cost."""
    decode(source, 1)


def thumbnail(source: Source, side: int = 256) -> bytes:
    """A JPEG file of the picture that fits in a square of `side` pixels."""
    buffer = io.BytesIO()
    decode(source, side).save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


@contextmanager
def opened(source: Source) -> Iterator[Image.Image]:
    """The picture as Pillow opens it. Any error in the block becomes an `UnreadableError`."""
    try:
        with _stream(source) as file, Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Exception as error:  # Pillow's decoders raise a dozen types on damaged files.
        name = source if isinstance(source, str | Path) else "the image"
        raise UnreadableError(name, _complaint(error)) from None


def _stream(source: Source) -> AbstractContextManager[BinaryIO]:
    """Given a path, Pillow maps an uncompressed TIFF into memory, and scrambles a turned one."""
    if isinstance(source, str | Path):
        return Path(source).open("rb")
    return io.BytesIO(source) if isinstance(source, bytes) else nullcontext(source)


def _complaint(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning):
        return f"has more than {MAX_PIXELS:,} pixels: shrink it"
    if isinstance(error, UnidentifiedImageError):
        return f"is not a picture in a known format ({', '.join(FORMATS)}): convert or replace it"
    if isinstance(error, OSError) and error.strerror:
        return f"cannot be opened: {error.strerror}"
    return f"is damaged: {error}"


def _orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Viewers, too, show a picture whose metadata is broken.
        return 1


def _fitted(size: tuple[int, int], max_side: int | None) -> tuple[int, int]:
    scale = min(1, max_side / max(size)) if max_side else 1
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    if not image.has_transparency_data:
        image.load()
        return image if image.mode == "RGB" else image.convert("RGB")  # Which would copy it.
    canvas = Image.new("RGB", image.size, "white")
    layer = image.convert("RGBA")
    canvas.paste(layer, mask=layer)
    return canvas


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep grey levels, which Pillow's own conversion would clip to white.

    Sensors of 10 or 12 bits are stored in 16 or 32, so white is that of the least depth that fits.
    """
    stored, tags = np.asarray(image), getattr(image, "tag_v2", None)
    if image.mode == "I" and tags and tags.get(ExifTags.Base.SampleFormat, (1,)) == (1,):
        stored = stored.view(np.uint32)  # Pillow takes unsigned levels for signed.
    levels = np.nan_to_num(stored.astype(np.float32), posinf=0, neginf=0)
    whites = [1] if image.mode == "F" else [2**bits - 1 for bits in (8, 10, 12, 16)]
    if tags and tags.get(ExifTags.Base.BitsPerSample) == (12,):
        whites = [2**12 - 1]
    white = next((white for white in whites if white >= levels.max()), levels.max())
    if "transparency" in image.info:
        levels[levels == image.info["transparency"]] = white
    return Image.fromarray((levels.clip(0) * (255 / white)).round().astype(np.uint8))
