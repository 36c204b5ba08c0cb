"""The file formats that are read, the limits on them, and the error for a file that is not."""

import re

from semalign.core.errors import InputError

PICTURE_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .webp .tif .tiff .bmp .gif .avif .heic .heif .hif .jxl".split()  # noqa: SIM905
)
RAW_SUFFIXES = frozenset(
    ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef .raf "  # noqa: SIM905
    ".rw2 .rwl .sr2 .srf .srw".split()
)
VIDEO_SUFFIXES = frozenset(
    ".3gp .avi .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .webm .wmv".split()  # noqa: SIM905
)
MEDIA_SUFFIXES = PICTURE_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES

MAX_PIXELS = 250_000_000
MAX_DECODED_PIXELS = 125_000_000
"""Half a gigabyte in memory. Only a picture that can be decoded at a reduced size may have more."""
MAX_SIDE = 100_000
MAX_PICTURE_BYTES = 2**30

HEADER_BYTES = 256
"""Enough of a file's start to tell its format."""

_VIDEO_SIGNATURES = {
    "video/quicktime": rb"....(ftypqt|moov|mdat|wide|free|skip)",
    # HEIF, AVIF and Canon's CR3 use the same container, under brands of their own.
    "video/mp4": rb"....ftyp(?!he[iv]|m[is]f|avi[fs]|crx)",
    "video/webm": rb"\x1a\x45\xdf\xa3.{,60}webm",
    "video/x-matroska": rb"\x1a\x45\xdf\xa3",
    "video/x-msvideo": rb"RIFF....AVI ",
    "video/mp2t": rb"(?!GIF8)(G.{187}G|....G.{191}G)",
    "video/mpeg": rb"\0\0\x01\xba",
    "video/x-ms-wmv": rb"\x30\x26\xb2\x75",
}
_PICTURE_SIGNATURES = rb"\xff\xd8|\xff\x0a|\x89PNG|II|MM|BM|RIFF....WEBP"


class UnreadableError(InputError):
    """A picture or video cannot be read.

    Attributes:
        fault: Why, in words that follow the file's name, such as "is damaged".
        name: The file's name, where it is known.
        is_lasting: False if another try may succeed, as after a lack of memory.
    """

    def __init__(self, fault: str, name: object = "the image", is_lasting: bool = True) -> None:
        super().__init__(fault, name, is_lasting)
        self.fault = fault
        self.name = name
        self.is_lasting = is_lasting

    def __str__(self) -> str:
        return f"{self.name} {self.fault}"

    @classmethod
    def caused_by(cls, error: Exception, name: object = "the image") -> "UnreadableError":
        """From whatever a decoder raised. They raise dozens of types for damaged files."""
        if isinstance(error, UnreadableError):
            return cls(error.fault, name, error.is_lasting)
        if isinstance(error, MemoryError):
            return cls("needs more memory than there is", name, is_lasting=False)
        if isinstance(error, ImportError):
            return cls(f"needs a decoder that cannot be loaded: {error}", name, is_lasting=False)
        # Only the system's own errors have a number and one of Python's types.
        if isinstance(error, OSError) and error.errno and type(error).__module__ == "builtins":
            return cls(f"cannot be opened: {error.strerror}", name, is_lasting=False)
        return cls(f"is damaged: {getattr(error, 'strerror', None) or error}", name)


def video_type(header: bytes) -> str:
    """The media type of a file that starts so, if it is a video; else ""."""
    if re.match(_PICTURE_SIGNATURES, header, re.DOTALL):
        return ""
    for media_type, signature in _VIDEO_SIGNATURES.items():
        if re.match(signature, header, re.DOTALL):
            return media_type
    return ""


def may_be_raw(header: bytes) -> bool:
    """Whether a file starts as RAW files do. Most of them start as TIFFs do, too."""
    return bool(re.match(rb"II|MM|FUJIFILM|....ftypcrx", header, re.DOTALL))


def check_size(width: int, height: int, max_pixels: int) -> None:
    """Refuse a picture or frame by the size that its header states, before it is decoded."""
    if width * height > max_pixels:
        raise UnreadableError(f"has more than {max_pixels:,} pixels: shrink it")
    if max(width, height) > MAX_SIDE:
        raise UnreadableError(f"has a side of more than {MAX_SIDE:,} pixels: shrink it")
