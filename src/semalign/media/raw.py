"""Decoding cameras' RAW files: by their embedded preview where it is enough, else by LibRaw."""

import io
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from semalign.media import formats
from semalign.media.embedded import Blocks, load_exif
from semalign.media.formats import UnreadableError, check_size
from semalign.media.pixels import Fit, Size, render, upright, upright_size
from semalign.media.stills import TIFF_SIGNATURES, Still, open_image, read_pages, read_still, shrink
from semalign.media.xmp import find_packet

_RAW = "image/x-raw"
_ORIENTATION_OF_FLIP = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}
_DATA_TAGS = ((Base.StripOffsets, Base.StripByteCounts), (Base.TileOffsets, Base.TileByteCounts))
_MAX_DIRECTORIES = 32
_HEADER_BYTES = 2**18


def read_raw(content: bytes, fit: Fit) -> Still:
    """Decode a RAW file. Anything that LibRaw does not know is read as an ordinary picture."""
    import rawpy

    _check_whole(content)
    try:
        raw = rawpy.imread(io.BytesIO(content))
    except rawpy.LibRawError:
        tags = load_exif(content)
        if Base.DNGVersion in tags or Base.SubIFDs in tags:  # Pillow would give its thumbnail.
            raise UnreadableError("is damaged, or is a kind of RAW that cannot be read") from None
        return read_still(content, fit)
    with raw:
        sizes = raw.sizes
        size = (sizes.width, sizes.height)
        check_size(*size, formats.MAX_PIXELS)
        orientation = _ORIENTATION_OF_FLIP.get(sizes.flip, 1)
        picture = _preview(raw, size, fit) or _developed(raw, size, fit)
    is_preview_upright = picture.height > picture.width and sizes.width > sizes.height
    return Still(
        picture=picture if is_preview_upright else upright(picture, orientation),
        size=upright_size(size, orientation),
        media_type=_RAW,
        blocks=raw_blocks(content),
    )


def read_raw_pages(content: bytes, fit: Fit) -> list[Image.Image]:
    """A RAW file's one picture in RGBA, or the pages of a file that only starts like one."""
    still = read_raw(content, fit)
    return [still.picture.convert("RGBA")] if still.media_type == _RAW else read_pages(content, fit)


def raw_blocks(content: bytes) -> Blocks:
    """A RAW file's metadata, of which LibRaw gives too little."""
    blocks = Blocks(xmp=find_packet(content))
    header = content[:_HEADER_BYTES]
    if content.startswith((b"II", b"MM")):
        # Olympus and Panasonic write TIFF under a magic number of their own.
        signature = TIFF_SIGNATURES[content.startswith(b"MM")]
        blocks.add_exif(load_exif(signature + content[4:]))
    elif content[4:11] == b"ftypcrx":
        # Canon's CR3 has a box for each of the main, EXIF and GPS directories.
        for box, tags in ((b"CMT1", blocks.exif), (b"CMT2", blocks.exif), (b"CMT4", blocks.gps)):
            with suppress(Exception):
                tags.update(load_exif(header.partition(box)[2]))
    else:
        # Fujifilm's is that of its preview.
        blocks.add_exif(load_exif(header.partition(b"Exif\0\0")[2]))
    return blocks


def _preview(raw: Any, size: Size, fit: Fit) -> Image.Image | None:
    """The embedded preview, unless it is missing, broken or too small."""
    with suppress(Exception):
        data = raw.extract_thumb().data
        preview = open_image(data)[0] if isinstance(data, bytes) else Image.fromarray(data)
        # A full-size preview lacks the few pixels at the sensor's edge.
        if max(preview.size) >= 0.95 * max(fit(size)):
            return shrink(preview, fit)[1]
    return None


def _developed(raw: Any, size: Size, fit: Fit) -> Image.Image:
    """At half size each 2 × 2 cell of the sensor is one pixel, which needs no demosaicing."""
    check_size(*size, formats.MAX_DECODED_PIXELS)
    is_half_enough = 2 * max(fit(size)) <= max(size)
    levels = raw.postprocess(half_size=is_half_enough, use_camera_wb=True, user_flip=0)
    image = Image.fromarray(levels.squeeze())
    return render(image, fit(image.size))


def _check_whole(content: bytes) -> None:
    """Refuse a TIFF-based file that ends before its sensor data. Its preview may be intact."""
    if not content.startswith(TIFF_SIGNATURES):
        return
    file = io.BytesIO(content)
    directory = ImageFileDirectory_v2(content[:8])
    offsets = [directory.next]
    for _ in range(_MAX_DIRECTORIES):
        if not offsets:
            return
        file.seek(offsets.pop())
        directory.load(file)
        for starts, lengths in _DATA_TAGS:
            ends = np.add(directory.get(starts, 0), directory.get(lengths, 0))
            if ends.max() > len(content):
                raise UnreadableError("is damaged: it was cut short")
        offsets += filter(None, [directory.next, *np.ravel(directory.get(Base.SubIFDs, 0))])
