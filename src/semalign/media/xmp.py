"""Reading XMP, the RDF that photo managers write into pictures and side files."""

import codecs
from xml.etree.ElementTree import Element, ParseError

from semalign.core.errors import InputError
from semalign.media.dates import timestamp_in
from semalign.media.metadata import (
    Metadata,
    camera_name,
    clean_keywords,
    distinct_names,
    first_caption,
    parse_rating,
    split_keywords,
    typed_place,
)
from semalign.media.places import parse_position

MAX_XMP_BYTES = 16 * 2**20
MAX_XMP_NODES = 300_000
"""Tags and attributes. It is their number, and not the bytes, that costs time and memory."""

OWN_TOOLKIT = "semalign"
"""The `x:xmptk` of the side files that we write."""

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xml": "http://www.w3.org/XML/1998/namespace",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "pdf": "http://ns.adobe.com/pdf/1.3/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "iptcCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "iptcExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
}
_PREFIXES = {uri.rstrip("/"): prefix for prefix, uri in NAMESPACES.items()}

_DESCRIPTIONS = (
    "dc:description",
    "tiff:ImageDescription",
    "exif:UserComment",
    "acdsee:notes",
    "iptcCore:AltTextAccessibility",
)
_TITLES = ("dc:title", "photoshop:Headline", "acdsee:caption")
HIERARCHY_SEPARATORS = {
    "lr:hierarchicalSubject": "|",
    "mediapro:CatalogSets": "|",
    "acdsee:keywords": "|",
    "digiKam:TagsList": "/",
    "MicrosoftPhoto:LastKeywordXMP": "/",
}


def parse_xmp(packet: bytes, camera: str = "") -> Metadata:
    """The metadata in an XMP packet or side file.

    Args:
        camera: The camera's name, where it is known, which is then not taken for a caption.

    Raises:
        InputError: It is malformed or oversized. The message follows the file's name.
    """
    root = _parse(packet)
    xmp = _Properties(list(next(root.iter(f"{{{NAMESPACES['rdf']}}}RDF"), [])))
    own_camera = camera_name(xmp.text("tiff:Make"), xmp.text("tiff:Model"))

    def caption(names: tuple[str, ...]) -> str:
        texts = xmp.texts(*names)
        # Other tools copy a camera's boilerplate into their side files.
        if root.get("{adobe:ns:meta/}xmptk") == OWN_TOOLKIT:
            return next(filter(None, texts), "")
        return first_caption(texts, f"{camera} {own_camera}")

    is_cleared = "dc:description" in xmp and not any(xmp.texts("dc:description"))
    return Metadata(
        description="" if is_cleared else caption(_DESCRIPTIONS) or None,
        title=caption(_TITLES),
        keywords=_keywords(xmp),
        taken=xmp.timestamp("exif:DateTimeOriginal", "photoshop:DateCreated"),
        created=xmp.timestamp("exif:DateTimeDigitized", "xmp:CreateDate"),
        position=parse_position(
            xmp.text("exif:GPSLatitude") + xmp.text("exif:GPSLatitudeRef"),
            xmp.text("exif:GPSLongitude") + xmp.text("exif:GPSLongitudeRef"),
        ),
        place=typed_place(
            xmp.text("photoshop:City"), xmp.text("photoshop:State"), xmp.text("photoshop:Country")
        ),
        camera=own_camera,
        rating=parse_rating(xmp.text("xmp:Rating")),
        people=_people(xmp),
        sidecar_for=xmp.text("photoshop:SidecarForExtension").lower().lstrip("."),
    )


def find_packet(content: bytes) -> bytes:
    """The first XMP packet in a file of any format, found by its markers; or b""."""
    start = content.find(b"<x:xmpmeta")
    end = content.find(b"</x:xmpmeta>", max(start, 0))
    return content[start:end] + b"</x:xmpmeta>" if 0 <= start < end else b""


class _Properties:
    """The properties of one resource, which RDF may write as attributes or as child elements.

    Those of nested resources, such as the placed documents in `xmpMM:Pantry`, are not among them.
    """

    def __init__(self, descriptions: list[Element]) -> None:
        self._nodes: dict[str, Element] = {}
        for description in descriptions:
            for tag, value in description.attrib.items():
                node = Element(tag)
                node.text = value
                self._nodes.setdefault(_prefixed(tag), node)
            for node in description:
                self._nodes.setdefault(_prefixed(node.tag), node)

    def __contains__(self, name: str) -> bool:
        return name in self._nodes

    def texts(self, *names: str) -> list[str]:
        """The values of these properties. In a list of translations, the default one leads."""
        language = f"{{{NAMESPACES['xml']}}}lang"
        texts = []
        for node in (self._nodes[name] for name in names if name in self._nodes):
            items = node.findall("*/rdf:li", NAMESPACES) or [node]
            items.sort(key=lambda item: item.get(language) != "x-default")
            texts += [(item.text or "").strip() for item in items]
        return texts

    def text(self, name: str) -> str:
        return next(iter(self.texts(name)), "")

    def timestamp(self, *names: str) -> str:
        return next(filter(None, map(timestamp_in, self.texts(*names))), "")

    def list_items(self, name: str) -> list["_Properties"]:
        """The structures that are listed anywhere under a property."""
        items = self._nodes[name].iterfind(".//rdf:li", NAMESPACES) if name in self else ()
        return [_Properties([item, *item.findall("rdf:Description", NAMESPACES)]) for item in items]


def _parse(packet: bytes) -> Element:
    from defusedxml.ElementTree import fromstring

    if len(packet) > MAX_XMP_BYTES or packet.count(b"<") + packet.count(b"=") > MAX_XMP_NODES:
        raise InputError(
            f"has XMP of more than {MAX_XMP_BYTES // 2**20} MB or {MAX_XMP_NODES:,} tags"
        )
    if not packet.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        packet = packet.strip(b"\0 \t\r\n")  # The padding that lets a packet grow in place
    try:
        return fromstring(packet)
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"has XMP that is not well formed ({error})") from None


def _prefixed(tag: str) -> str:
    """ElementTree's `{uri}name` as `prefix:name`. Tools differ on a URI's last slash."""
    uri, _, name = tag.removeprefix("{").rpartition("}")
    return f"{_PREFIXES.get(uri.rstrip('/'), uri)}:{name}"


def _keywords(xmp: _Properties) -> tuple[str, ...] | None:
    if not any(name in xmp for name in ("dc:subject", "pdf:Keywords", *HIERARCHY_SEPARATORS)):
        return None
    flat = xmp.texts("dc:subject") or split_keywords(xmp.text("pdf:Keywords"))
    whole = {keyword for keyword in flat if "|" not in keyword}  # "AC/DC" is no path.
    paths = [
        [text] if text in whole else text.split(separator)
        for name, separator in HIERARCHY_SEPARATORS.items()
        for text in xmp.texts(name)
    ]
    return clean_keywords(flat, paths)


def _people(xmp: _Properties) -> tuple[str, ...]:
    names = xmp.texts("iptcExt:PersonInImage")
    for region in xmp.list_items("mwg-rs:Regions"):
        if region.text("mwg-rs:Type") in ("Face", "Pet", ""):
            names.append(region.text("mwg-rs:Name"))
    for region in xmp.list_items("MP:RegionInfo"):
        names.append(region.text("MPReg:PersonDisplayName"))
    return distinct_names(name.replace("|", " ") for name in names)
