"""Writing keywords and a description into an XMP side file, and keeping all else in it."""

from collections.abc import Collection, Sequence
from typing import Any

from lxml import etree

from semalign.core.errors import InputError
from semalign.core.sheets import xml_safe
from semalign.media.xmp import HIERARCHY_SEPARATORS, NAMESPACES, OWN_TOOLKIT, parse_xmp

EMPTY_FILE = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="">
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
"""
LANGUAGE = f"{{{NAMESPACES['xml']}}}lang"


class XmpDocument:
    """A side file that is being changed. Properties are named as in "dc:subject".

    Args:
        content: The file as it is, or b"" for a new one.
        namespaces: Prefixes beyond those of `media.xmp`.

    Raises:
        InputError: The content is no XMP. The message follows the file's name.
    """

    def __init__(self, content: bytes, namespaces: dict[str, str]) -> None:
        content = content if content.strip() else EMPTY_FILE
        self.metadata = parse_xmp(content)  # This also refuses entities and oversized files.
        self._namespaces = NAMESPACES | namespaces
        try:
            self._root = etree.fromstring(content.lstrip())
        except etree.XMLSyntaxError as error:
            raise InputError(f"has XMP that is not well formed ({error})") from None
        rdf = next(self._root.iter(self._tag("rdf:RDF")), None)
        if rdf is None:
            raise InputError("holds no XMP")
        if self._root is not rdf:  # The toolkit that wrote the file last
            self._root.set("{adobe:ns:meta/}xmptk", OWN_TOOLKIT)
        self._descriptions = rdf.findall("*") or [
            etree.SubElement(rdf, self._tag("rdf:Description"), {self._tag("rdf:about"): ""})
        ]

    def to_bytes(self) -> bytes:
        """The file, in UTF-8."""
        return etree.tostring(self._root.getroottree(), encoding="utf-8") + b"\n"

    def text(self, name: str) -> str:
        """The value of a simple property, or ""."""
        node = self._find(name)
        if node is not None:
            return node.text or ""
        return "".join(description.get(self._tag(name), "") for description in self._descriptions)

    def set_text(self, name: str, text: str) -> None:
        """Set a simple property."""
        self._property(name).text = text

    def set_keywords(self, keywords: Sequence[str], removed: Collection[str]) -> None:
        """Add keywords and take others out, in `dc:subject` and in each hierarchy that is there.

        digiKam, darktable and Lightroom each prefer their own hierarchy to the flat list.
        """
        new = [word for word in keywords if word not in (self.metadata.keywords or ())]
        self._change_list("dc:subject", "|", keywords, removed)
        for name, separator in HIERARCHY_SEPARATORS.items():
            if self._find(name) is not None:
                self._change_list(name, separator, new, removed)

    def set_description(self, text: str) -> None:
        """Set `dc:description` in the default language. Translations stay, unless it is cleared."""
        alternatives = self._list("dc:description", "rdf:Alt")
        items = alternatives.findall(self._tag("rdf:li"))
        default = next((item for item in items if item.get(LANGUAGE) == "x-default"), None)
        if default is None:
            default = etree.Element(self._tag("rdf:li"), {LANGUAGE: "x-default"})
            alternatives.insert(0, default)
        old_text = default.text
        for item in [*items, default]:
            if item.text == old_text or not text:  # XMP repeats the default under its language.
                item.text = xml_safe(text) or None

    def _change_list(
        self, name: str, separator: str, added: Sequence[str], removed: Collection[str]
    ) -> None:
        bag = self._list(name, "rdf:Bag")
        present = set()
        for item in bag.findall(self._tag("rdf:li")):
            path = " ".join((item.text or "").split())
            if path in removed or path.rpartition(separator)[2] in removed:
                bag.remove(item)
            else:
                present.add(path)
        for keyword in added:
            if " ".join(xml_safe(keyword).split()) not in present:
                etree.SubElement(bag, self._tag("rdf:li")).text = xml_safe(keyword)

    def _list(self, name: str, container: str) -> Any:
        """The container of a property's items. A lone value becomes its first item."""
        node = self._property(name)
        items = node.find("*")
        if items is None:
            items = etree.SubElement(node, self._tag(container))
            if (node.text or "").strip():
                language = {LANGUAGE: "x-default"} if container == "rdf:Alt" else {}
                etree.SubElement(items, self._tag("rdf:li"), language).text = node.text
            node.text = None
        return items

    def _property(self, name: str) -> Any:
        """A property's element. One that is missing, or is an attribute, is made."""
        node = self._find(name)
        if node is None:
            text = self.text(name)
            for description in self._descriptions:
                description.attrib.pop(self._tag(name), None)
            prefix = name.partition(":")[0]
            declared = {prefix: self._namespaces[prefix]}
            node = etree.SubElement(self._descriptions[0], self._tag(name), nsmap=declared)
            node.text = text
            node.tail = "\n  "
        return node

    def _find(self, name: str) -> Any:
        nodes = (description.find(self._tag(name)) for description in self._descriptions)
        return next((node for node in nodes if node is not None), None)

    def _tag(self, name: str) -> str:
        prefix, _, local_name = name.partition(":")
        return f"{{{self._namespaces[prefix]}}}{local_name}"
