"""The metadata inside a picture's file: XMP, IPTC and EXIF."""

import re
import struct
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from semalign.core.errors import InputError
from semalign.media.dates import timestamp_in
from semalign.media.metadata import (
    Metadata,
    camera_name,
    clean_keywords,
    first_caption,
    overlay,
    parse_rating,
    typed_place,
)
from semalign.media.places import parse_position
from semalign.media.xmp import parse_xmp

_APPLE_CONTENT_IDENTIFIER = 0x11
_EXIF_IMAGE_TITLE = 0xA436
_IPTC_FIELDS = {
    5: "title",
    25: "keyword",
    55: "date",
    62: "digitised",
    90: "city",
    95: "state",
    101: "country",
    105: "headline",
    120: "caption",
}


@dataclass
class Blocks:
    """The blocks of metadata that a decoder found in a file.

    Attributes:
        exif: The tags of the main directory and of the EXIF directory.
        gps: The tags of EXIF's GPS directory.
        extended_xmp: The properties that did not fit into the 64 KB of a JPEG's segment.
        iptc: IPTC-IIM records, or Photoshop's resources that hold them.
        native: What the format's own fields say, such as a PNG's texts or a video's tags.
        warnings: What the decoder had to leave out, in words that follow the file's name.
    """

    exif: dict[int, Any] = field(default_factory=dict)
    gps: dict[int, Any] = field(default_factory=dict)
    xmp: bytes = b""
    extended_xmp: bytes = b""
    iptc: bytes = b""
    native: Metadata = field(default_factory=Metadata)
    warnings: list[str] = field(default_factory=list)

    def add_exif(self, exif: Image.Exif) -> None:
        """Take the tags that can be read. Viewers, too, show a picture whose EXIF is broken."""
        with suppress(Exception):
            self.exif.update(exif)
        with suppress(Exception):
            self.exif = {**exif.get_ifd(IFD.Exif), **self.exif}
        with suppress(Exception):
            self.gps.update(exif.get_ifd(IFD.GPSInfo))


def load_exif(block: bytes) -> Image.Exif:
    """The tags of an EXIF block or of a TIFF file; none if it is broken."""
    exif = Image.Exif()
    try:
        exif.load(block)
    except Exception:
        return Image.Exif()
    return exif


def read_blocks(blocks: Blocks) -> tuple[Metadata, list[str]]:
    """Each field from the first of XMP, IPTC and EXIF that has it, and the warnings.

    EXIF comes first for the dates, since editors write the time of their export into XMP.
    """
    warnings = list(blocks.warnings)
    exif = _from_exif(blocks.exif, blocks.gps)
    xmp = []
    for packet in filter(None, (blocks.xmp, blocks.extended_xmp)):
        try:
            xmp.append(parse_xmp(packet, exif.camera))
        except InputError as error:
            warnings.append(f"{error}, which is left out")
    merged = overlay([*xmp, _from_iptc(blocks.iptc, exif.camera), exif, blocks.native])
    taken = exif.taken or blocks.native.taken or merged.taken
    created = exif.created or blocks.native.created or merged.created
    return replace(merged, taken=taken, created=created, sidecar_for=""), warnings


def legacy_text(value: object) -> str:
    """Text from a field that names no encoding: UTF-8 as today's tools write, else Windows-1252."""
    if isinstance(value, str):
        value = value.encode("latin-1", "replace")  # Undoes Pillow's decoding.
    if not isinstance(value, bytes):
        return ""
    value = value.partition(b"\0")[0]
    try:
        return value.decode()
    except UnicodeError:
        return value.decode("cp1252", "replace")


def _from_exif(tags: Mapping[int, Any], gps: Mapping[int, Any]) -> Metadata:
    def text(tag: int) -> str:
        return legacy_text(tags.get(tag))

    def windows_text(tag: int) -> str:
        with suppress(TypeError, ValueError):
            if isinstance(tags.get(tag), bytes | tuple):
                return bytes(tags[tag]).decode("utf-16-le", "ignore").partition("\0")[0]
        return ""

    def coordinate(tag: int, reference: int) -> str:
        return f"{gps.get(tag, '')} {legacy_text(gps.get(reference))}".lstrip("(")

    camera = camera_name(text(Base.Make), text(Base.Model))
    descriptions = [
        text(Base.ImageDescription),
        windows_text(Base.XPComment),
        _user_comment(tags.get(Base.UserComment)),
    ]
    titles = [text(_EXIF_IMAGE_TITLE), windows_text(Base.XPTitle), windows_text(Base.XPSubject)]
    return Metadata(
        description=first_caption(descriptions, camera) or None,
        title=first_caption(titles, camera),
        keywords=clean_keywords(windows_text(Base.XPKeywords).split(";")) or None,
        taken=timestamp_in(text(Base.DateTimeOriginal)),
        created=timestamp_in(text(Base.DateTimeDigitized)),
        modified=timestamp_in(text(Base.DateTime)),
        position=parse_position(
            coordinate(GPS.GPSLatitude, GPS.GPSLatitudeRef),
            coordinate(GPS.GPSLongitude, GPS.GPSLongitudeRef),
        ),
        camera=camera,
        rating=parse_rating(str(tags.get(Base.Rating))),
        live_id=_live_id(tags.get(Base.MakerNote)),
    )


def _user_comment(value: object) -> str:
    """Eight bytes name the comment's encoding (EXIF 2.3, table 9)."""
    if not isinstance(value, bytes):
        return legacy_text(value)
    encoding, text = value[:8].rstrip(b"\0 ").upper(), value[8:]
    if encoding == b"UNICODE":
        return _utf16(text)
    if encoding == b"JIS":
        codec = "iso2022_jp" if text.isascii() else "shift_jis"
        return text.decode(codec, "ignore").partition("\0")[0]
    return legacy_text(text if encoding in (b"ASCII", b"") else value)


def _utf16(text: bytes) -> str:
    """Tools disagree on the byte order, so the reading that looks more like a text is taken."""
    if text.startswith((b"\xff\xfe", b"\xfe\xff")):
        codec = "utf-16"
    else:
        readings = ("utf-16-le", "utf-16-be")
        codec = min(readings, key=lambda codec: _oddness(text.decode(codec, "replace")))
    return text.decode(codec, "ignore").partition("\0")[0]


def _oddness(text: str) -> int:
    """How many blocks of 256 code points a text draws on, plus its unprintable characters."""
    signs = set(text) - set("\0\r\n\t")
    rows = {ord(sign) >> 8 for sign in signs} - {0}
    return len(rows) + sum(not sign.isprintable() for sign in signs)


def _live_id(maker_note: object) -> str:
    """Apple's maker note is a header of 14 bytes, then a big-endian TIFF directory."""
    if not isinstance(maker_note, bytes) or not maker_note.startswith(b"Apple iOS"):
        return ""
    with suppress(struct.error):
        (count,) = struct.unpack_from(">H", maker_note, 14)
        for entry in range(count):
            tag, _, length, start = struct.unpack_from(">HHII", maker_note, 16 + 12 * entry)
            if tag == _APPLE_CONTENT_IDENTIFIER:
                return legacy_text(maker_note[start : start + length])
    return ""


def _from_iptc(records: bytes, camera: str) -> Metadata:
    """A field of record 2 is 0x1C, 2, its number, a length of two bytes, and its value."""
    values = defaultdict(list)
    header = re.compile(rb"\x1c\x02(.)(..)", re.DOTALL)
    found = header.search(records)
    while found:
        end = found.end() + int.from_bytes(found[2])
        values[_IPTC_FIELDS.get(found[1][0])].append(legacy_text(records[found.end() : end]))
        found = header.search(records, end)
    return Metadata(
        description=first_caption(values["caption"], camera) or None,
        title=first_caption(values["title"] + values["headline"], camera),
        keywords=clean_keywords(values["keyword"]) or None,
        taken=timestamp_in("".join(values["date"][:1])),
        created=timestamp_in("".join(values["digitised"][:1])),
        place=typed_place(*("".join(values[name][:1]) for name in ("city", "state", "country"))),
    )
