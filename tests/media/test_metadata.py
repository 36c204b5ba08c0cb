import struct
import zlib
from pathlib import Path

import pillow_heif
import pytest
from media_files import PICTURE, encoded, png_chunk, png_with, tiff
from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.PngImagePlugin import PngInfo

from semalign.core.errors import InputError
from semalign.media.dates import date_in_name
from semalign.media.metadata import Metadata, combine
from semalign.media.places import Place, Position, parse_position, place_of
from semalign.media.reading import read_file
from semalign.media.xmp import NAMESPACES, parse_xmp

pillow_heif.register_heif_opener()


def xmp(*properties, attributes="", toolkit="Other"):
    names = " ".join(f'xmlns:{name}="{uri}"' for name, uri in NAMESPACES.items() if name != "xml")
    return (
        f'<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="{toolkit}">'
        f'<rdf:RDF {names} xmlns:xmpMM="http://ns.adobe.com/xap/1.0/mm/">'
        f"<rdf:Description {attributes}>{''.join(properties)}</rdf:Description>"
        '</rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    ).encode()


def listed(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{i}</rdf:li>' for i in items)}</rdf:Bag></{name}>"


def exif(gps=None, **tags):
    data = Image.Exif()
    data.update({Base.Make: "ACME Corp.", Base.Model: "ACME Snapper"})
    for name, value in tags.items():
        (data.get_ifd(IFD.Exif) if 0x9000 <= Base[name] < 0x9C00 else data)[Base[name]] = value
    data.get_ifd(IFD.GPSInfo).update(gps or {})
    return data.tobytes()


def read(**options):
    return read_file(encoded(PICTURE, "JPEG", **options)).facts.metadata


def said(content):
    metadata = read_file(content).facts.metadata
    return metadata.caption, metadata.keywords, metadata.date


XMP = xmp(
    '<dc:description><rdf:Alt><rdf:li xml:lang="de">Kaffee</rdf:li>',
    '<rdf:li xml:lang="x-default">Café &amp; 猫</rdf:li></rdf:Alt></dc:description>',
    listed("dc:subject", "cat", "cup"),
    attributes='exif:DateTimeOriginal="2021-03-04T05:06:07+01:00"',
)
EXPECTED = ("Café & 猫", ("cat", "cup"), "2021-03-04")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_xmp_within_a_picture(format):
    notes = PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", XMP.decode())
    assert said(encoded(PICTURE, format, xmp=XMP, pnginfo=notes, tiffinfo={700: XMP})) == EXPECTED


@pytest.mark.parametrize("is_last", [False, True])
@pytest.mark.parametrize(
    "chunk",
    [
        png_chunk(b"tEXt", b"XML:com.adobe.xmp\0" + XMP),
        png_chunk(b"zTXt", b"XML:com.adobe.xmp\0\0" + zlib.compress(XMP)),
        png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(XMP + b" " * 3_000_000)),
        png_chunk(b"tEXt", b"Raw profile type xmp\0\nxmp\n  99\n" + XMP.hex("\n", 36).encode()),
    ],
    ids=["plain", "compressed", "megabytes", "hex"],
)
def test_a_pngs_xmp_is_found_in_any_text_chunk(chunk, is_last):
    plain = png_with()
    assert said(plain[:-12] + chunk + plain[-12:] if is_last else png_with(chunk)) == EXPECTED


@pytest.mark.parametrize(
    "packet",
    [XMP, b"\xef\xbb\xbf" + XMP, b"\r\n" + XMP + b"\0\0", XMP.decode().encode("utf-16")],
    ids=["plain", "mark", "padded", "UTF-16"],
)
def test_a_side_file_as_it_may_be_saved(packet):
    metadata = parse_xmp(packet)
    assert (metadata.caption, metadata.keywords, metadata.date) == EXPECTED


@pytest.mark.parametrize("packet", [b"", XMP[:300], b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'])
def test_malformed_xmp_is_refused(packet):
    with pytest.raises(InputError, match="not well formed"):
        parse_xmp(packet)


def test_xmp_that_spills_over_a_jpegs_segment():
    parts = [(0, XMP[:500]), (500, XMP[500:])]
    head = b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32
    bodies = [head + struct.pack(">II", len(XMP), start) + part for start, part in parts]
    segments = b"".join(b"\xff\xe1" + struct.pack(">H", len(body) + 2) + body for body in bodies)
    assert said(encoded(PICTURE, "JPEG", xmp=xmp(), extra=segments)) == EXPECTED


def test_exif_under_broken_xmp():
    tags = exif(
        ImageDescription="Café & 猫".encode(),
        DateTimeOriginal="2021:03:04 05:06:07",
        XPKeywords="cat; cup\0".encode("utf-16-le"),
    )
    content = encoded(PICTURE, "JPEG", exif=tags, xmp=XMP[:200])
    assert said(content) == EXPECTED
    assert "XMP that is not well formed" in read_file(content).facts.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_iptc(encoding, format):
    fields = [(5, "A title"), (120, "Café"), (25, "cat"), (25, "cup"), (55, "20210304")]
    values = [(number, text.encode(encoding)) for number, text in fields]
    data = b"".join(struct.pack(">BBBH", 28, 2, number, len(v)) + v for number, v in values)
    block = b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", len(data)) + data
    segment = b"\xff\xed" + struct.pack(">H", len(block) + 2) + block
    if format == "JPEG":
        content = encoded(PICTURE, "JPEG", extra=segment)
    else:
        content = tiff(b"\0", {256: 1, 257: 1, 258: 8, 262: 1, 33723: data})
    assert said(content) == ("Café", *EXPECTED[1:])


@pytest.mark.parametrize("text", ["A café", "Кошка спит", "公園で遊ぶ猫", "海边的日落"])
@pytest.mark.parametrize(
    ("tag", "prefix", "encoding"),
    [
        ("UserComment", b"UNICODE\0", "utf-16-le"),
        ("UserComment", b"UNICODE\0", "utf-16-be"),
        ("UserComment", b"ASCII\0\0\0", "utf-8"),
        ("UserComment", bytes(8), "utf-8"),
        ("XPComment", b"", "utf-16-le"),
        ("XPTitle", b"", "utf-16-le"),
        ("XPSubject", b"", "utf-16-le"),
    ],
)
def test_each_exif_caption_in_its_encoding(text, tag, prefix, encoding):
    assert read(exif=exif(**{tag: prefix + text.encode(encoding)})).caption == text


@pytest.mark.parametrize(
    ("text", "is_caption"),
    [
        *[(text, False) for text in ("OLYMPUS DIGITAL CAMERA   ", "SONY DSC", "   ", "default")],
        *[(text, False) for text in (r"DCIM\100GOPRO", "IMG_0042.JPG", "Acme Snapper", "sdr")],
        *[(text, False) for text in ("Created with GIMP", "<Digimax S500 / Kenox S500>")],
        *[(text, False) for text in ("GE DIGITAL CAMERA", "Back Camera", "CREATOR: gd-jpeg v1.0")],
        *[(text, False) for text in ("DCF 1.0", "KODAK Action Cam", "binary comment", "\1\2ab")],
        *[
            (text, False)
            for text in ("filter: 0; intensity: 0.0; mask: 0; hdr: on", "Exif_JPEG_420")
        ],
        *[(text, True) for text in ("cat", "An old Olympus camera", "Route 66", "<3 my dog")],
        *[(text, True) for text in ("Made with love", "2019年の猫", "🐈", "<p>A cat</p>", "1999")],
        *[(text, True) for text in ("Action", "Left: Ann; right: Bob")],
    ],
)
def test_a_cameras_boilerplate_is_no_caption(text, is_caption):
    assert read(exif=exif(ImageDescription=text.encode())).caption == text * is_caption


def test_only_our_own_side_files_may_say_what_a_camera_would():
    description = listed("dc:description", "SONY DSC")
    assert parse_xmp(xmp(description)).description is None
    assert parse_xmp(xmp(description, toolkit="semalign")).description == "SONY DSC"


def test_a_description_beats_a_title_wherever_each_stands():
    title = xmp(listed("dc:title", "A title"))
    assert read(xmp=title).caption == "A title"
    own = read(xmp=title, exif=exif(ImageDescription="A description"))
    assert own.caption == combine(own, [parse_xmp(title)]).caption == "A description"


def test_what_was_cleared_stays_cleared():
    tags = exif(ImageDescription="Old", XPTitle=b"T\0o\0p\0", XPKeywords=b"c\0a\0t\0", Rating=4)
    cleared = xmp(listed("dc:description", ""), listed("dc:subject"), attributes='xmp:Rating="0"')
    for metadata in (read(exif=tags, xmp=cleared), combine(read(exif=tags), [parse_xmp(cleared)])):
        assert (metadata.caption, metadata.keywords) == ("", ())
        assert "rating" not in metadata.columns()
    silent = combine(read(exif=tags), [parse_xmp(xmp())])
    assert (silent.caption, silent.keywords, silent.rating) == ("Old", ("cat",), 4)


def test_placed_documents_do_not_describe_the_picture():
    placed = f"<rdf:Description>{listed('dc:description', 'A logo')}</rdf:Description>"
    dated = '<rdf:Description xmp:CreateDate="2001-01-01" xmp:Rating="5"/>'
    assert parse_xmp(xmp(listed("xmpMM:Pantry", placed, dated))) == Metadata()


@pytest.mark.parametrize(
    ("properties", "keywords"),
    [
        ([listed("lr:hierarchicalSubject", "Animals|Cat")], ("Cat",)),
        ([listed("digiKam:TagsList", "Animals/Dog", "_Digikam_Internal_Tags_/Pick")], ("Dog",)),
        ([listed("MicrosoftPhoto:LastKeywordXMP", "Animals/Dog")], ("Dog",)),
        (["<pdf:Keywords>cat; red cup</pdf:Keywords>"], ("cat", "red cup")),
        (
            [listed("dc:subject", "AC/DC", "a, b"), listed("digiKam:TagsList", "AC/DC")],
            ("AC/DC", "a, b"),
        ),
        ([listed("dc:subject", "darktable|exported", "cat")], ("cat",)),
        (
            [
                listed("dc:subject", "darktable", "format", "jpg", "changed", "cat"),
                listed(
                    "lr:hierarchicalSubject", "darktable|format|jpg", "darktable|changed", "changed"
                ),
            ],
            ("changed", "cat"),
        ),
    ],
)
def test_keywords_with_hierarchies_and_without_bookkeeping(properties, keywords):
    assert parse_xmp(xmp(*properties)).keywords == keywords


def test_people_are_the_names_of_faces():
    regions = listed(
        "mwg-rs:RegionList",
        '<rdf:Description mwg-rs:Name="Rex" mwg-rs:Type="Face"/>',
        "<mwg-rs:Name>Ann</mwg-rs:Name><mwg-rs:Type>Face</mwg-rs:Type>",
        '<rdf:Description mwg-rs:Name="Centre" mwg-rs:Type="Focus"/>',
    )
    windows = listed("MP:Regions", '<rdf:Description MPReg:PersonDisplayName="Bob"/>')
    packet = xmp(
        listed("iptcExt:PersonInImage", "Ann"),
        f'<mwg-rs:Regions rdf:parseType="Resource">{regions}</mwg-rs:Regions>',
        f'<MP:RegionInfo rdf:parseType="Resource">{windows}</MP:RegionInfo>',
    )
    assert read(xmp=packet).columns() == {"people": "Ann|Rex|Bob"}


def test_the_order_of_dates():
    """Each source has a year of its own, and is taken away once it has won."""
    tags = {"DateTimeOriginal": "2001:01:01 10:00:00", "DateTimeDigitized": "2002:01:01 10:00:00"}
    tags["DateTime"] = "2006:01:01 10:00:00"
    packet = xmp(attributes='xmp:CreateDate="2003-01-01T10:00"')
    side_files = [Metadata(taken="2004-01-01")]

    def year(name="IMG-20050101-WA0001.jpg"):
        return combine(read(exif=exif(**tags), xmp=packet), side_files, name).date[:4]

    assert year() == "2001"
    tags["DateTimeOriginal"] = "0000:00:00 00:00:00"
    assert year() == "2002"
    del tags["DateTimeDigitized"]
    assert year() == "2003"
    packet = xmp()
    assert year() == "2004"
    side_files.clear()
    assert (year(), year("a.jpg")) == ("2005", "2006")


def test_a_name_gives_the_local_time_of_a_video():
    in_utc = Metadata(created="2022-01-01T05:00:10")
    assert combine(in_utc, name="VID_20211231_210000.mp4").date == "2021-12-31"
    assert combine(in_utc, name="VID_20230505_210000.mp4").date == "2022-01-01"


@pytest.mark.parametrize(
    ("name", "timestamp"),
    [
        ("IMG-20220121-WA0004.jpg", "2022-01-21"),
        ("WhatsApp Image 2022-01-22 at 15.41.14.jpeg", "2022-01-22T15:41:14"),
        ("Screenshot 2022-01-22 at 3.41.14\u202fPM.png", "2022-01-22T15:41:14"),
        ("PXL_20220122_154114123.MP.jpg", "2022-01-22T15:41:14"),
        ("IMG20220122154114.jpg", "2022-01-22T15:41:14"),
        ("signal-2022-01-22-154114.jpg", "2022-01-22T15:41:14"),
        ("photo_2022-01-22_15-41-14.jpg", "2022-01-22T15:41:14"),
        ("1985.07.04 beach.tif", "1985-07-04"),
        *[(name, "") for name in ("2008_001203.jpg", "000020190102.jpg", "3f20190102ab77.jpg")],
        *[(name, "") for name in ("20191345.jpg", "2019-01-02/a.jpg", "2019010234_c4b5d.jpg")],
    ],
)
def test_a_date_in_a_name(name, timestamp):
    assert date_in_name(name) == timestamp


def test_a_position_in_exif_or_xmp_gives_the_place():
    gps = {1: "N", 2: (38.0, 41.0, 30.0), 3: "W", 4: (9.0, 12.0, 57.0)}
    lisbon = {"city": "Lisbon", "state": "Lisbon", "country": "Portugal"}
    assert read(exif=exif(gps)).columns() == lisbon | {"camera": "ACME Snapper"}
    packet = xmp(attributes='exif:GPSLatitude="38,41.5N" exif:GPSLongitude="9,12,57W"')
    assert read(xmp=packet).columns() == lisbon
    assert combine(read(xmp=packet), [Metadata(place=Place(country="PT"))]).place.city == "Lisbon"
    paris = Metadata(position=Position(48.858, 2.294))
    assert combine(read(xmp=packet), [paris]).place.city == "Paris"


def test_a_typed_place_serves_where_there_is_no_position():
    assert read(xmp=xmp(attributes='photoshop:City="Atlantis"')).place == Place("Atlantis")


@pytest.mark.parametrize(
    ("latitude", "longitude", "city"),
    [
        (40.678, -73.944, "New York City"),  # Brooklyn
        (52.535, 13.200, "Berlin"),  # Spandau
        (35.660, 139.700, "Tokyo"),  # Shibuya
        (41.889, 12.470, "Rome"),  # Trastevere, whose nearest town is Vatican City
        (-33.891, 151.277, "Sydney"),  # Bondi
        (51.461, -0.116, "London"),  # Brixton
        (48.887, 2.343, "Paris"),  # Montmartre
        (22.319, 114.169, "Hong Kong"),  # Kowloon
        (41.023, 29.015, "Istanbul"),  # Üsküdar
        (-12.120, -77.030, "Lima"),  # Miraflores
        (40.720, -74.050, "Jersey City"),
        (42.373, -71.110, "Cambridge"),  # Across the river from Boston
        (38.679, -9.157, "Almada"),  # Across the river from Lisbon
        (51.656, -0.390, "Watford"),
        (50.200, -1.000, ""),  # The Channel
    ],
)
def test_a_district_gives_its_city_and_a_neighbouring_town_does_not(latitude, longitude, city):
    assert place_of(Position(latitude, longitude)).city == city


def test_no_place_on_the_ocean_or_without_a_fix():
    assert place_of(Position(35, -40)) is None
    for latitude, longitude in [("0", "0.0"), ("91", "5"), ("nan", "5"), (" N", "5")]:
        assert parse_position(latitude, longitude) is None


@pytest.mark.parametrize(
    "texts",
    [
        ("-33.85", "151.2"),
        ("33,51S", "151,12,0E"),
        ("33 deg 51' 0.00\" South", "151 deg 12' 0.00\" East"),
        ("33.0, 51.0, nan S", "151.0, 12.0, 1e-05 E"),
    ],
)
def test_a_position_in_any_tools_form(texts):
    assert parse_position(*texts) == (-33.85, 151.2)


def test_a_country_has_its_usual_name():
    assert place_of(Position(37.5, 127.0)).country == "South Korea"


def test_the_identifier_of_a_live_photo():
    note = b"Apple iOS\0\0\1MM" + struct.pack(">HHHIII", 1, 0x11, 2, 8, 32, 0) + b"ABC-123\0"
    assert read(exif=exif(MakerNote=note)).live_id == "ABC-123"


def test_a_phones_heic():
    assert said(Path(__file__).with_name("quarters.heic").read_bytes())[0] == "Four colours"
