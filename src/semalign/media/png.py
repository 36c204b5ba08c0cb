"""A PNG's text chunks, read apart from its pixels so that a bad or vast one costs only itself."""

import zlib
from collections.abc import Iterator
from contextlib import suppress

from semalign.media.dates import timestamp_in
from semalign.media.embedded import Blocks, legacy_text, load_exif
from semalign.media.metadata import Metadata, first_caption
from semalign.media.xmp import MAX_XMP_BYTES

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_KEYWORDS = (
    "xml:com.adobe.xmp",
    "description",
    "title",
    "creation time",
    *(f"raw profile type {name}" for name in ("xmp", "exif", "app1", "iptc", "8bim")),
)


def split_png(content: bytes) -> tuple[bytes, Blocks]:
    """The file without its texts and its damaged optional chunks, and the metadata in the texts."""
    kept: list[bytes | memoryview] = [SIGNATURE]
    texts: dict[str, bytes] = {}
    warnings = []
    for kind, chunk in _chunks(content):
        if kind in _TEXT_CHUNKS:
            keyword = bytes(chunk[8:88]).partition(b"\0")[0].decode("latin-1").lower()
            if keyword in _KEYWORDS and keyword not in texts:
                try:
                    texts[keyword] = _text(kind, chunk[9 + len(keyword) : -4])
                except (ValueError, zlib.error):
                    texts[keyword] = b""
                    warnings.append(
                        f"has a text {keyword!r} that is damaged or larger than "
                        f"{MAX_XMP_BYTES // 2**20} MB, which is left out"
                    )
        elif kind[:1].isupper() or zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:]):
            kept.append(chunk)
    return b"".join(kept), _blocks(texts, warnings)


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """A chunk is its data's length, its kind, its data and a checksum."""
    view = memoryview(content)
    start = len(SIGNATURE)
    kind = b""
    while start < len(content) and kind != b"IEND":
        kind = content[start + 4 : start + 8]
        if not kind.isalpha():
            return
        end = start + 12 + int.from_bytes(content[start : start + 4])
        yield kind, view[start:end]
        start = end


def _text(kind: bytes, after_keyword: memoryview) -> bytes:
    text = bytes(after_keyword[: MAX_XMP_BYTES + 1])
    is_compressed = kind == b"zTXt" or (kind == b"iTXt" and text.startswith(b"\1"))
    if kind == b"zTXt":
        text = text[1:]
    elif kind == b"iTXt":
        _language, _translated_keyword, text = text[2:].split(b"\0", 2)
    if is_compressed:
        text = zlib.decompressobj().decompress(text, MAX_XMP_BYTES + 1)
    if max(len(text), len(after_keyword)) > MAX_XMP_BYTES:
        raise ValueError("too long")
    return text


def _blocks(texts: dict[str, bytes], warnings: list[str]) -> Blocks:
    def profile(name: str) -> bytes:
        """ImageMagick and Exiv2 write a block as its name, its length, and lines of hex."""
        with suppress(ValueError, IndexError):
            return bytes.fromhex(texts[f"raw profile type {name}"].split(None, 2)[2].decode())
        return b""

    texts = dict.fromkeys(_KEYWORDS, b"") | texts
    blocks = Blocks(
        xmp=texts["xml:com.adobe.xmp"] or profile("xmp"),
        iptc=profile("iptc") or profile("8bim"),
        native=Metadata(
            description=first_caption([legacy_text(texts["description"])]) or None,
            title=first_caption([legacy_text(texts["title"])]),
            created=timestamp_in(legacy_text(texts["creation time"])),
        ),
        warnings=warnings,
    )
    blocks.add_exif(load_exif(profile("exif") or profile("app1")))
    return blocks
