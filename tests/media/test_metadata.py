import shutil
import struct
from pathlib import Path

import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from semalign.sources.loading import read_collection
from semalign.sources.options import SourceOptions

XMP = """<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"
  xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:DateTimeOriginal="2021-03-04T05:06:07+01:00">
<dc:description><rdf:Alt><rdf:li xml:lang="de">Kaffee</rdf:li>
<rdf:li xml:lang="x-default">Café &amp; 猫</rdf:li></rdf:Alt></dc:description>
<dc:subject><rdf:Bag><rdf:li>cat</rdf:li><rdf:li>cup</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()
EXPECTED = (("Café & 猫",), ("cat", "cup"), {"date": "2021-03-04"})
PICTURE = Image.new("RGB", (8, 8))


def exif(description, **tags):
    data = Image.Exif()
    data.update({270: description.encode(), 271: "ACME", 272: "Snapper"})
    data.get_ifd(0x8769)[36867] = tags.get("date", "0000:00:00 00:00:00")
    data[0x9C9E] = tags.get("keywords", "").encode("utf-16-le") + bytes(2)
    return data.tobytes()


def read(folder):
    item, *_ = read_collection(folder, SourceOptions()).items
    return item.captions, item.labels, item.columns


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
def test_xmp_within_a_picture(tmp_path, suffix):
    (notes := PngInfo()).add_itxt("XML:com.adobe.xmp", XMP.decode())
    PICTURE.save(tmp_path / f"a.{suffix}", xmp=XMP, pnginfo=notes, tiffinfo={700: XMP})
    assert read(tmp_path) == EXPECTED


@pytest.mark.parametrize("name", ["a.xmp", "a.jpg.xmp", "a.XMP"])
def test_xmp_beside_a_picture_wins_over_its_own(tmp_path, name):
    PICTURE.save(tmp_path / "a.jpg", exif=exif("Old words", date="1999:01:01 00:00:00"))
    (tmp_path / name).write_bytes(XMP)
    assert read(tmp_path) == EXPECTED


def test_exif_under_broken_xmp(tmp_path):
    data = exif("Café & 猫", date="2021:03:04 05:06:07", keywords="cat; cup")
    PICTURE.save(tmp_path / "a.jpg", exif=data, xmp=XMP[:200])
    assert read(tmp_path) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_iptc(tmp_path, encoding):
    fields = [(120, "Café"), (25, "cat"), (25, "cup"), (55, "20210304")]
    values = [(number, text.encode(encoding)) for number, text in fields]
    data = b"".join(struct.pack(">BBBH", 28, 2, number, len(v)) + v for number, v in values)
    block = b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", len(data)) + data
    PICTURE.save(tmp_path / "a.jpg", extra=b"\xff\xed" + struct.pack(">H", len(block) + 2) + block)
    assert read(tmp_path) == (("Café",), *EXPECTED[1:])


@pytest.mark.parametrize(
    ("text", "is_caption"),
    [
        *[(text, False) for text in ("OLYMPUS DIGITAL CAMERA   ", "SONY DSC", "   ", "default")],
        *[(text, False) for text in (r"DCIM\100GOPRO", "IMG_0042.JPG", "Acme Snapper", "sdr")],
        *[(text, False) for text in ("Created with GIMP", "<Digimax S500 / Kenox S500>")],
        *[(text, True) for text in ("cat", "An old Olympus camera", "Route 66", "<3 my dog")],
        *[(text, True) for text in ("Made with love", "2019年の猫", "🐈", "<p>A cat</p>")],
        *[(text, False) for text in ("GE DIGITAL CAMERA", "Back Camera", "CREATOR: gd-jpeg v1.0")],
    ],
)
def test_a_cameras_boilerplate_is_no_caption(tmp_path, text, is_caption):
    PICTURE.save(tmp_path / "a.jpg", exif=exif(text))
    assert read(tmp_path) == ((text,) * is_caption, (), {})


def test_beside_class_folders_keywords_are_a_column(tmp_path):
    for name in ("indoors", "outdoors"):
        (tmp_path / name).mkdir()
        PICTURE.save(tmp_path / name / "a.jpg", xmp=XMP)
    columns = {"keywords": "cat|cup", "folder": "indoors", "date": "2021-03-04"}
    assert read(tmp_path)[1:] == (("indoors",), columns)


def test_a_manifest_is_all_that_describes_its_pictures(tmp_path):
    PICTURE.save(tmp_path / "a.jpg", xmp=XMP)
    (tmp_path / "manifest.csv").write_text("image,text\na.jpg,\n")
    assert read(tmp_path) == ((), (), {"date": "2021-03-04"})


def test_a_phones_heic(tmp_path):
    shutil.copy(Path(__file__).with_name("quarters.heic"), tmp_path / "IMG_1.HEIC")
    assert read(tmp_path) == (("Four colours",), (), {})
