"""The one way to a file's pixels, so that training, search and thumbnails see the same ones.

A file's content chooses its decoder. Every decoder but those of ordinary JPEGs and PNGs runs in a
helper process.
"""

import hashlib
import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias, TypeVar

from PIL import Image
from PIL.ExifTags import Base

from semalign.media import isolation
from semalign.media.embedded import Blocks
from semalign.media.formats import (
    HEADER_BYTES,
    MAX_PICTURE_BYTES,
    RAW_SUFFIXES,
    UnreadableError,
    may_be_raw,
    video_type,
)
from semalign.media.pixels import Fit, Size
from semalign.media.png import SIGNATURE as PNG_SIGNATURE
from semalign.media.raw import raw_blocks, read_raw, read_raw_pages
from semalign.media.stills import read_pages, read_still, still_blocks
from semalign.media.videos import (
    Frame,
    VideoHeader,
    choose_moments,
    read_frame,
    read_video,
    read_video_header,
)

T = TypeVar("T")
Source: TypeAlias = str | Path | bytes
"""A file's path, or its content."""

MAX_UPLOAD_BYTES = 64 * 2**20
_MOMENT_SIDE = 256
_USUAL_METADATA_BYTES = 2**19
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
    has_more_frames: bool = False


class MediaFile:
    """An open picture or video. A picture is read whole, once; a video stays on the disk.

    Attributes:
        source: Its bytes, or its absolute path.
        video_type: A video's media type, or "".
    """

    def __init__(self, source: Source, file: io.BufferedIOBase) -> None:
        self._file = file
        # A helper process has a working folder of its own.
        self.source = source if isinstance(source, bytes) else Path(source).absolute()
        self._start = self._read(HEADER_BYTES)
        self.video_type = video_type(self._start)
        self._is_jpeg = self._start.startswith(b"\xff\xd8")
        if isinstance(source, bytes):
            self._may_be_raw = may_be_raw(self._start)
        else:
            self._may_be_raw = Path(source).suffix.lower() in RAW_SUFFIXES and not self._is_jpeg

    def digest(self) -> str:
        """The SHA-256 of its bytes."""
        if not self.video_type:
            return hashlib.sha256(self._content).hexdigest()
        self._file.seek(0)
        return hashlib.file_digest(self._file, "sha256").hexdigest()

    def decode(self, fit: Fit) -> Decoded:
        """Its frames, shrunk as `fit` says, and its metadata."""
        if self.video_type:
            return self._decode_video(fit)
        still = self._run(read_raw if self._may_be_raw else read_still, fit)
        return Decoded(
            frames=[Frame(still.picture)],
            size=still.size,
            media_type=still.media_type,
            blocks=still.blocks,
            has_more_frames=still.has_more_frames,
        )

    def pages(self, fit: Fit) -> list[Image.Image]:
        """Every frame or page of a picture, in RGBA."""
        if self.video_type:
            raise UnreadableError("is a video")
        return self._run(read_raw_pages if self._may_be_raw else read_pages, fit)

    def header(self) -> tuple[Blocks, float]:
        """Its metadata and stated duration, from as little of the file as will do."""
        if self.video_type:
            header = isolation.call(read_video_header, self.source)
            return header.blocks, header.duration
        read = raw_blocks if self._may_be_raw else still_blocks
        if self._is_jpeg or self._may_be_raw:
            with suppress(Exception):  # Its metadata may lie further on.
                blocks = read(self._read(_USUAL_METADATA_BYTES))
                if Base.DateTimeOriginal in blocks.exif:
                    return blocks, 0
        return self._run(read), 0

    def _decode_video(self, fit: Fit) -> Decoded:
        # Hundreds of frames may be held at once, so they get no pixels to spare.
        fit = Fit(fit.longer, min(fit.shorter, _MOMENT_SIDE))
        results = list(isolation.iterate(read_video, self.source, fit))
        frames = [result for result in results if isinstance(result, Frame)]
        (header,) = (result for result in results if isinstance(result, VideoHeader))
        moments = choose_moments(frames, header.duration)
        return Decoded(moments, header.size, self.video_type, header.blocks, header.duration)

    def _run(self, decoder: Callable[..., T], *arguments: object) -> T:
        """Apply a decoder to a picture's bytes, in a helper process unless they are ordinary."""
        if self._is_ordinary:
            return decoder(self._content, *arguments)
        return isolation.call(decoder, self._content, *arguments)

    @cached_property
    def _is_ordinary(self) -> bool:
        if self._is_jpeg:
            return self._content.count(b"\xff\xda") <= _ORDINARY_JPEG_SCANS
        return self._start.startswith(PNG_SIGNATURE)

    @cached_property
    def _content(self) -> bytes:
        size = self._file.seek(0, io.SEEK_END)
        if size > MAX_PICTURE_BYTES:
            raise UnreadableError(f"is no video, and larger than {MAX_PICTURE_BYTES // 2**30} GB")
        return self._read(size)

    def _read(self, size: int) -> bytes:
        self._file.seek(0)
        return self._file.read(size)


@contextmanager
def open_media(source: Source) -> Iterator[MediaFile]:
    """Open a picture or video. Any error in the block becomes an `UnreadableError`."""
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else _open_regular(source) as file:
            yield MediaFile(source, file)
    except Exception as error:
        name = "the image" if isinstance(source, bytes) else source
        raise UnreadableError.caused_by(error, name) from None


def _open_regular(path: str | Path) -> io.BufferedReader:
    """Open a file for reading, unless it is a pipe or a device, which may never end."""
    if not stat.S_ISREG(os.stat(path).st_mode):  # noqa: PTH116
        raise UnreadableError("is not a regular file", is_lasting=False)
    return Path(path).open("rb")


def decode(
    source: Source,
    max_side: int | None = None,
    time: float | None = None,
    applies_profile: bool = True,
) -> Image.Image:
    """An upright sRGB picture with no transparency, from a file or its bytes.

    Args:
        max_side: The picture is shrunk, never enlarged, until its longer side is at most this.
        time: For a video, the frame's time in seconds. By default it is the first.
        applies_profile: False ignores a colour profile, and gives the values that the file stores.

    Raises:
        UnreadableError: The file is missing, damaged, too large or of an unknown format.
    """
    with open_media(source) as media:
        if media.video_type:
            return isolation.call(read_frame, media.source, Fit(max_side), time or 0)
        return media.decode(Fit(max_side, applies_profile=applies_profile)).frames[0].picture


def all_frames(source: Source, max_side: int | None = None) -> list[Image.Image]:
    """Every frame or page of a picture, upright and in RGBA. A video is refused."""
    with open_media(source) as media:
        return media.pages(Fit(max_side))


def media_type(source: Source) -> str:
    """What a file's content is, whatever its name says, such as "image/png" or "video/mp4"."""
    with open_media(source) as media:
        return media.video_type or media.decode(Fit(1)).media_type


def jpeg_of(picture: Image.Image) -> bytes:
    """An RGB picture as a JPEG file, for showing."""
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
