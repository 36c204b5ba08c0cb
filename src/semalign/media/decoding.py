"""The one way to a file's pixels, so that training, search and thumbnails see the same ones.

A file's content chooses its decoder. Every decoder but those of ordinary JPEGs and PNGs runs in a
helper process.
"""

import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeAlias, TypeVar

from PIL import Image

from semalign.media import isolation
from semalign.media.embedded import Blocks
from semalign.media.formats import (
    HEADER_BYTES,
    MAX_PICTURE_BYTES,
    RAW_SUFFIXES,
    UnreadableError,
    video_type,
)
from semalign.media.pixels import Fit, Size
from semalign.media.png import SIGNATURE as PNG_SIGNATURE
from semalign.media.raw import read_raw
from semalign.media.stills import read_pages, read_still
from semalign.media.videos import Frame, VideoHeader, choose_moments, read_frame, read_video

T = TypeVar("T")
Source: TypeAlias = str | Path | bytes
"""A file's path, or its content."""

MAX_UPLOAD_BYTES = 64 * 2**20
_ORDINARY_JPEG_SCANS = 500
"""Each scan of a progressive JPEG costs a pass over the picture, however few bytes it has."""


@dataclass(frozen=True)
class Decoded:
    """A picture's one frame or a video's moments, with the full upright size and the metadata."""

    frames: list[Frame]
    size: Size
    media_type: str
    blocks: Blocks
    duration: float = 0


class MediaFile:
    """An open picture or video. A picture is read whole, once; a video stays on the disk.

    Attributes:
        video_type: A video's media type, or "".
        content: A picture's bytes.
    """

    def __init__(self, source: Source, file: BinaryIO) -> None:
        self.file = file
        # A helper process has a working folder of its own.
        self.source = source if isinstance(source, bytes) else Path(source).absolute()
        self.video_type = video_type(file.read(HEADER_BYTES))
        if not self.video_type and file.seek(0, io.SEEK_END) > MAX_PICTURE_BYTES:
            raise UnreadableError(f"is no video, and larger than {MAX_PICTURE_BYTES // 2**30} GB")
        file.seek(0)
        self.content = b"" if self.video_type else file.read()

    def decode(self, fit: Fit) -> Decoded:
        """Its frames, shrunk as `fit` says, and its metadata."""
        if self.video_type:
            results = list(isolation.iterate(read_video, self.source, fit))
            frames = [result for result in results if isinstance(result, Frame)]
            (header,) = (result for result in results if isinstance(result, VideoHeader))
            moments = choose_moments(frames, header.duration)
            return Decoded(moments, header.size, self.video_type, header.blocks, header.duration)
        # Most RAW files look like TIFFs, so only the name tells, if there is one.
        may_be_raw = isinstance(self.source, bytes) or self.source.suffix.lower() in RAW_SUFFIXES
        still = self.run(read_raw if may_be_raw and not self._is_ordinary() else read_still, fit)
        return Decoded([Frame(still.picture)], still.size, still.media_type, still.blocks)

    def run(self, decoder: Callable[[bytes, Fit], T], fit: Fit) -> T:
        """Apply a decoder of pictures to the content, in a helper process unless it is ordinary."""
        if self._is_ordinary():
            return decoder(self.content, fit)
        return isolation.call(decoder, self.content, fit)

    def _is_ordinary(self) -> bool:
        if self.content.startswith(b"\xff\xd8"):
            return self.content.count(b"\xff\xda") <= _ORDINARY_JPEG_SCANS
        return self.content.startswith(PNG_SIGNATURE)


@contextmanager
def open_media(source: Source) -> Iterator[MediaFile]:
    """Open a picture or video. Any error in the block becomes an `UnreadableError`."""
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else open_regular(source) as file:
            yield MediaFile(source, file)
    except Exception as error:
        name = "the image" if isinstance(source, bytes) else source
        raise UnreadableError.caused_by(error, name) from None


def open_regular(path: str | Path) -> BinaryIO:
    """Open a file for reading, unless it is a pipe or a device, which may never end."""
    if not stat.S_ISREG(os.stat(path).st_mode):  # noqa: PTH116
        raise UnreadableError("is not a regular file", path, is_lasting=False)
    return Path(path).open("rb")


def decode(source: Source, max_side: int | None = None, time: float | None = None) -> Image.Image:
    """An upright sRGB picture with no transparency, from a file or its bytes.

    Args:
        max_side: The picture is shrunk, never enlarged, until its longer side is at most this.
        time: For a video, the frame's time in seconds. By default it is the first.

    Raises:
        UnreadableError: The file is missing, damaged, too large or of an unknown format.
    """
    with open_media(source) as media:
        if media.video_type:
            return isolation.call(read_frame, media.source, Fit(max_side), time or 0)
        return media.decode(Fit(max_side)).frames[0].picture


def all_frames(source: Source, max_side: int | None = None) -> list[Image.Image]:
    """Every frame or page of a picture, upright and in RGBA. A video is refused."""
    with open_media(source) as media:
        if media.video_type:
            raise UnreadableError("is a video")
        if isinstance(media.source, Path) and media.source.suffix.lower() in RAW_SUFFIXES:
            return [media.decode(Fit(max_side)).frames[0].picture.convert("RGBA")]
        return media.run(read_pages, Fit(max_side))


def jpeg_of(picture: Image.Image) -> bytes:
    """An RGB picture as a JPEG file, for showing."""
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


# To go, once their callers have moved.
def verify(source: Source) -> None:
    """Use `read_file`."""
    decode(source, 1)


def thumbnail(source: Source, side: int = 256) -> bytes:
    """Use `jpeg_of`."""
    return jpeg_of(decode(source, side))


@contextmanager
def opened(source: Source) -> Iterator[Image.Image]:
    """Use `Facts.media_type`."""
    from semalign.media.stills import open_image

    with open_media(source) as media:
        yield open_image(media.content)[0]
