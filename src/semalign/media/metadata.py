"""The description, keywords and date that photo managers write into XMP, IPTC and EXIF."""

import datetime
import re
import string
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from PIL import Image

MAX_XMP = 16 * 2**20

_DC = "{http://purl.org/dc/elements/1.1/}"
_ITEM = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}li"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_DATES = (
    "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal",
    "{http://ns.adobe.com/photoshop/1.0/}DateCreated",
    "{http://ns.adobe.com/xap/1.0/}CreateDate",
)

_BOILERPLATE = re.compile(
    r"<[^<]*>|<\?xml.*|\{.*\}|dcim[\\/].*|(maker|imagej|creator)[:=].*|lead technologies.*"
    r"|my beautiful picture|(back|front) camera|no description|autosave-file vom.*"
    r"|(created|processed|edited|made) (with|by) (the )?"
    r"(gimp|vsco|snapseed|picsart|moldiv|photopea).*"
    r"|\S+\.(jpe?g|png|tiff?|heic|dng)",
    re.I | re.DOTALL,
)
_WORD = re.compile(rf"[^\s{re.escape(string.punctuation)}]+")
_CAMERA_WORDS = re.compile(
    r"olympus|sony|konica|minolta|samsung|sanyo|kodak|nikon|canon|pentax|fujifilm|casio|ricoh|benq"
    r"|panasonic|leica|gopro|dji|digital|still|camera|dsc|csc|img|pictures?|image|photo|exif|jpeg"
    r"|ge|hp|photosmart|toshiba|fuji|vluu|digimax|kenox|cameringo"
    r"|default|untitled|screenshot|description|applemark|[a-z]*\d[a-z\d]*"
    r"|dav|sdr|hdr|mde|cof|ptr|rbt|btr|fbt|nor|oznor|smart|raw"  # Huawei's shooting modes
)


class Description(NamedTuple):
    caption: str = ""
    keywords: tuple[str, ...] = ()
    date: str = ""


def embedded(image: "Image.Image") -> Description:
    """Each field from the first of XMP, IPTC and EXIF that has it, of a picture that is loaded."""
    found, camera = [Description()], ""
    with suppress(Exception):  # Viewers, too, show a picture whose metadata is broken.
        camera = " ".join(_text(image.getexif().get(tag)) for tag in (271, 272))
    with suppress(Exception):
        found.append(from_xmp(image.info["xmp"][:MAX_XMP], camera))
    for read in (_from_iptc, _from_exif):
        with suppress(Exception):
            found.append(read(image, camera))
    found.append(Description(first_caption([_text(image.info.get("Description"))], camera)))
    return Description(*(max(field, key=bool) for field in zip(*found, strict=True)))


def from_xmp(packet: bytes, camera: str = "") -> Description:
    from defusedxml.ElementTree import fromstring

    root = fromstring(packet.strip(b"\0 \r\n"))
    return Description(
        first_caption([*_values(root, f"{_DC}description"), *_values(root, f"{_DC}title")], camera),
        _keywords(_values(root, f"{_DC}subject")),
        _date(value for name in _DATES for value in _values(root, name)),
    )


def _values(root: "Element", name: str) -> list[str]:
    """A property is an attribute, an element or a list, in which the default language leads."""
    values = [node.attrib[name] for node in root.iter() if name in node.attrib]
    for node in root.iter(name):
        items = sorted(node.iter(_ITEM), key=lambda item: item.get(_LANGUAGE) != "x-default")
        values += [item.text or "" for item in items or [node]]
    return values


def _from_iptc(image: Any, camera: str) -> Description:
    from PIL.IptcImagePlugin import getiptcinfo

    fields = getiptcinfo(image) or {}

    def texts(number: int) -> list[str]:
        values = fields.get((2, number), [])
        return [_text(value) for value in (values if isinstance(values, list) else [values])]

    return Description(first_caption(texts(120), camera), _keywords(texts(25)), _date(texts(55)))


def _from_exif(image: "Image.Image", camera: str) -> Description:
    from PIL.ExifTags import IFD, Base

    exif = image.getexif()
    title, comment, keywords = (
        bytes(exif.get(tag, b"")).decode("utf-16-le", "ignore").rstrip("\0")
        for tag in (Base.XPTitle, Base.XPComment, Base.XPKeywords)
    )
    # Some programs put the date beside the main tags.
    dates = (tags.get(Base.DateTimeOriginal) for tags in (exif.get_ifd(IFD.Exif), exif))
    return Description(
        first_caption([_text(exif.get(Base.ImageDescription)), comment, title], camera),
        _keywords(keywords.split(";")),
        _date(map(_text, dates)),
    )


def _text(value: object) -> str:
    """These fields name no encoding. Pillow takes EXIF for Latin-1; today's tools write UTF-8."""
    if not isinstance(value, str | bytes):
        return ""
    with suppress(UnicodeError):
        value = (value.encode("latin-1") if isinstance(value, str) else value).decode()
    return (value if isinstance(value, str) else value.decode("cp1252", "replace")).split("\0")[0]


def first_caption(texts: Iterable[str], camera: str = "") -> str:
    """The first text that says more than a camera or an editor does of itself."""
    own = set(_WORD.findall(camera.lower()))
    for text in map(str.strip, texts):
        words = set(_WORD.findall(text.lower())) - own
        if not _BOILERPLATE.fullmatch(text) and not all(map(_CAMERA_WORDS.fullmatch, words)):
            return text
    return ""


def _keywords(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, (" ".join(word.split()) for word in words)))


def _date(texts: Iterable[str]) -> str:
    for text in texts:
        if parts := re.match(r"\s*(\d{4})\D?(\d\d)\D?(\d\d)", text):
            with suppress(ValueError):  # A camera whose clock was never set writes zeros.
                return datetime.date(*map(int, parts.groups())).isoformat()
    return ""
