import struct
from pathlib import Path

import numpy as np
import pillow_heif
import pillow_jxl
import pytest
from media_files import PICTURE, QUARTERS, dng, encoded, png_chunk, png_with, quarters, tiff
from PIL import Image, ImageDraw, ImageOps

from semalign.core.errors import InputError
from semalign.media import decoding
from semalign.media.reading import read_file

pillow_heif.register_heif_opener()

NOISE = Image.fromarray(np.random.default_rng(0).integers(256, size=(200, 1000, 3), dtype=np.uint8))


@pytest.mark.parametrize(
    ("format", "mode"),
    [(format, "RGB") for format in ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "JXL")]
    + [("JPEG", "CMYK"), ("TIFF", "CMYK"), ("PNG", "P"), ("BMP", "P"), ("WEBP", "RGBA")],
)
def test_every_format_gives_the_same_colours_whatever_the_file_is_called(tmp_path, format, mode):
    path = tmp_path / "снимок 猫.jpg"
    path.write_bytes(encoded(PICTURE.convert(mode), format, lossless=True))
    for source in (path, str(path), path.read_bytes()):
        image = decoding.decode(source)
        assert (image.mode, image.size) == ("RGB", (96, 64))
        np.testing.assert_allclose(quarters(image), QUARTERS, atol=6)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("max_side", [None, 24])
def test_exif_orientation_is_applied_once(tmp_path, format, orientation, max_side):
    tagged = PICTURE.copy()
    tagged.getexif()[274] = orientation
    path = tmp_path / "turned"
    path.write_bytes(encoded(PICTURE, format, exif=tagged.getexif().tobytes()))
    upright = ImageOps.exif_transpose(tagged)
    image = decoding.decode(path, max_side)
    assert image.size == tuple(side // (4 if max_side else 1) for side in upright.size)
    np.testing.assert_allclose(quarters(image), quarters(upright), atol=20)
    assert 274 not in image.getexif()
    facts = read_file(path.read_bytes()).facts
    assert (facts.width, facts.height) == upright.size


@pytest.mark.parametrize("exif", [b"Exif\0\0not a TIFF header", b"Exif\0\0II*\0\xff\xff\xff\x7f"])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_broken_metadata_does_not_cost_the_picture(format, exif):
    data = encoded(PICTURE, format, exif=exif)
    np.testing.assert_allclose(quarters(decoding.decode(data)), QUARTERS, atol=6)


@pytest.mark.parametrize(
    ("image", "format", "options", "grey"),
    [
        (Image.new("RGBA", (4, 4), (0, 0, 0, 0)), "PNG", {}, 255),
        (Image.new("RGBA", (4, 4), (0, 0, 0, 128)), "PNG", {}, 127),
        (Image.new("LA", (4, 4), (0, 0)), "PNG", {}, 255),
        (Image.new("P", (4, 4), 0), "GIF", {"transparency": 0}, 255),
        (Image.new("RGB", (4, 4)), "PNG", {"transparency": (0, 0, 0)}, 255),
        (Image.new("I;16", (4, 4), 7), "PNG", {"transparency": 7}, 255),
        (Image.new("I;16", (4, 4), 100 * 257), "PNG", {}, 100),
        (Image.new("I;16B", (4, 4), 100 * 257), "TIFF", {}, 100),
        (Image.new("I", (4, 4), 100 * 257), "TIFF", {}, 100),
        (Image.new("I;16", (4, 4), 2048), "PNG", {}, 128),
        (Image.new("I", (4, 4), 100), "TIFF", {}, 100),
        (Image.new("F", (4, 4), 0.2), "TIFF", {}, 51),
        (Image.new("1", (4, 4), 1), "TIFF", {}, 255),
    ],
)
def test_transparency_is_white_and_deep_grey_is_scaled(image, format, options, grey):
    assert decoding.decode(encoded(image, format, **options)).getpixel((1, 1)) == (grey,) * 3


@pytest.mark.parametrize(
    ("bits", "data", "greys"),
    [(12, b"\x20\x01\x00", [32, 16]), (32, struct.pack("<II", 2**32 - 1, 2**31), [255, 128])],
)
def test_unsigned_levels_of_any_depth_fill_the_range(bits, data, greys):
    tags = {256: 2, 257: 1, 258: bits, 262: 1, 273: 8, 279: len(data)}
    fields = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    tiff = b"II*\0\x10\0\0\0" + data.ljust(8, b"\0") + struct.pack("<H", 6) + fields + bytes(4)
    assert np.asarray(decoding.decode(tiff))[0, :, 0].tolist() == greys


@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_an_uncompressed_tiff_is_turned_whole(tmp_path, mode):
    PICTURE.convert(mode).save(tmp_path / "a.tif", tiffinfo={274: 6})
    upright = PICTURE.convert(mode).convert("RGB").transpose(Image.Transpose.ROTATE_270)
    np.testing.assert_array_equal(decoding.decode(tmp_path / "a.tif"), upright)


def test_heic_is_read_and_turned_once():
    """The file is PICTURE with orientation 6."""
    image = decoding.decode(Path(__file__).with_name("quarters.heic"))
    assert image.size == (64, 96)
    np.testing.assert_allclose(quarters(image), np.rot90(QUARTERS, -1), atol=6)


def test_a_heic_that_only_its_exif_turns_is_upright():
    exif = Image.Exif()
    exif[274] = 1
    tag = b"\x01\x12\0\x03\0\0\0\x01\0"
    data = encoded(PICTURE, "HEIF", exif=exif.tobytes()).replace(tag + b"\1", tag + b"\6")
    np.testing.assert_allclose(quarters(decoding.decode(data)), np.rot90(QUARTERS, -1), atol=6)


def test_a_jpeg_xl_made_of_a_turned_jpeg_is_upright():
    exif = Image.Exif()
    exif[274] = 6
    data = bytes(
        pillow_jxl.Encoder(
            "RGB",
            lossless=True,
            quality=90,
            decoding_speed=0,
            effort=1,
            use_container=True,
            use_original_profile=True,
            num_threads=1,
        )(encoded(PICTURE, "JPEG", exif=exif.tobytes()), 96, 64, jpeg_encode=True)
    )
    np.testing.assert_allclose(quarters(decoding.decode(data)), np.rot90(QUARTERS, -1), atol=6)


def matrix_profile(primaries):
    """An ICC profile with a gamma of 2.2."""

    def xyz(values):
        return struct.pack(">4s4x3i", b"XYZ ", *(round(65536 * value) for value in values))

    tags = {b"wtpt": xyz((0.9642, 1, 0.8249))}
    for channel, primary in zip((b"r", b"g", b"b"), primaries, strict=True):
        tags[channel + b"XYZ"] = xyz(primary)
        tags[channel + b"TRC"] = b"curv" + struct.pack(">4xIH", 1, 563).ljust(16, b"\0")
    header = bytearray(128)
    start = 132 + 12 * len(tags)
    struct.pack_into(">I4xI12s", header, 0, start + 20 * len(tags), 2 << 24, b"mntrRGB XYZ ")
    header[36:40] = b"acsp"
    table = [struct.pack(">4sII", tag, start + 20 * row, 20) for row, tag in enumerate(tags)]
    return b"".join([header, struct.pack(">I", len(tags)), *table, *tags.values()])


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF"])
def test_a_colour_profile_is_applied(format):
    """The profile has the primaries of sRGB in the order blue, green, red."""
    swapped = [(0.1431, 0.0606, 0.7142), (0.3851, 0.7169, 0.0971), (0.4361, 0.2225, 0.0139)]
    data = encoded(PICTURE, format, icc_profile=matrix_profile(swapped))
    np.testing.assert_allclose(quarters(decoding.decode(data)), QUARTERS[..., ::-1], atol=8)
    stored = decoding.decode(data, applies_profile=False)
    np.testing.assert_allclose(quarters(stored), QUARTERS, atol=8)


def test_a_broken_colour_profile_is_ignored():
    data = encoded(PICTURE, "PNG", icc_profile=b"not a profile")
    np.testing.assert_array_equal(quarters(decoding.decode(data)), QUARTERS)


def test_a_tiff_with_colours_in_floating_point():
    light = np.asarray(PICTURE, "<f4") / 255
    tags = {256: 96, 257: 64, 258: (32,) * 3, 262: 2, 274: 6, 277: 3, 339: (3,) * 3}
    picture = decoding.decode(tiff(light.tobytes(), tags))
    np.testing.assert_array_equal(quarters(picture), np.rot90(QUARTERS, -1))


@pytest.mark.parametrize("side", [3, 20])
def test_highlights_do_not_darken_a_floating_point_tiff(side):
    light = np.full((64, 64), 0.4, np.float32)
    light[:side, :side] = 500
    assert decoding.decode(encoded(Image.fromarray(light), "TIFF")).getpixel((30, 30)) == (102,) * 3


@pytest.mark.parametrize("white", [1e-4, 1, 255])
def test_floating_point_levels_may_have_any_scale(white):
    light = np.float32([0, 0.4, 1]).repeat(20)[None] * np.float32(white)
    picture = decoding.decode(encoded(Image.fromarray(light), "TIFF"))
    assert np.asarray(picture)[0, ::20, 0].tolist() == [0, 102, 255]


@pytest.mark.parametrize(
    ("levels", "sample_format"),
    [(np.uint8([0, 255]), 1), (np.uint16([0, 65535]), 1), (np.float32([0, 1]), 3)],
)
def test_white_may_be_zero(levels, sample_format):
    tags = {256: 2, 257: 1, 258: 8 * levels.itemsize, 262: 0, 339: sample_format}
    assert np.asarray(decoding.decode(tiff(levels.tobytes(), tags)))[0, :, 0].tolist() == [255, 0]


@pytest.mark.parametrize("format", ["PNG", "WEBP", "GIF"])
def test_a_white_icon_shows_on_its_transparent_ground(format):
    icon = Image.new("RGBA", (64, 64))
    ImageDraw.Draw(icon).rectangle((16, 16, 48, 48), "white")
    picture = decoding.decode(encoded(icon, format))
    assert min(picture.getpixel((32, 32))) > 250
    assert max(picture.getpixel((2, 2))) < 64


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_without_its_end_marker_has_every_pixel(progressive):
    data = encoded(NOISE, "JPEG", progressive=progressive)
    np.testing.assert_array_equal(decoding.decode(data[:-2]), decoding.decode(data))


def test_a_motion_photo_is_one_picture():
    facts = read_file(encoded(PICTURE, "JPEG") + b"\0\0\0\x18ftypmp42" + bytes(999)).facts
    assert (facts.kind, facts.width, facts.fault) == ("picture", 96, "")


@pytest.mark.parametrize(
    "chunk",
    [
        png_chunk(b"tEXt", b"Comment\0words")[:-1] + b"?",
        png_chunk(b"zTXt", b"Description\0\0not deflated"),
        png_chunk(b"zTXt", b"Description\0\7unknown method"),
        png_chunk(b"iTXt", b"Title\0"),
        png_chunk(b"gAMA", bytes(4))[:-1] + b"?",
    ],
)
def test_a_bad_optional_chunk_does_not_cost_a_png(chunk):
    np.testing.assert_array_equal(decoding.decode(png_with(chunk)), PICTURE)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "I;16"])
def test_shrinking_by_strips_gives_the_picture_of_shrinking_whole(monkeypatch, mode):
    monkeypatch.setattr("semalign.media.pixels.STRIP_PIXELS", 30_000)
    image = NOISE.convert("L").convert(mode)
    whole = image.convert("RGB").resize((50, 10), Image.Resampling.HAMMING, reducing_gap=3)
    np.testing.assert_array_equal(decoding.decode(encoded(image, "PNG"), 50), whole)


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_a_raw_file_without_a_preview_is_developed_upright(tmp_path, orientation, turns):
    (tmp_path / "a.DNG").write_bytes(dng(orientation, tags={36867: "2019:06:06 07:29:51"}))
    content = read_file(str(tmp_path / "a.DNG"))
    found = quarters(content.frames[0].picture) > 127
    np.testing.assert_array_equal(found, np.rot90(QUARTERS, turns) > 127)
    assert (content.facts.width, content.facts.height) == ((512, 768) if turns % 2 else (768, 512))
    assert content.facts.metadata.columns() == {"date": "2019-06-06", "camera": "ACME Snapper"}


@pytest.mark.parametrize(("size", "is_used"), [((600, 400), True), ((150, 100), False)])
def test_a_raw_files_preview_is_used_if_it_is_large_enough(size, is_used):
    data = dng(6, preview=encoded(Image.new("RGB", size, "grey"), "JPEG"))
    picture = decoding.decode(data, 384)
    assert picture.size == (256, 384)
    assert (np.ptp(picture) < 5) == is_used


@pytest.mark.parametrize("format", ["GIF", "TIFF", "PNG"])
def test_all_frames_come_with_their_transparency(format):
    frames = [Image.new("RGBA", (40, 20)) for _ in range(3)]
    for number, frame in enumerate(frames):
        frame.paste("red", (10 * number, 0, 10 * number + 10, 20))
    options = {"disposal": 2} if format == "GIF" else {}
    data = encoded(frames[0], format, save_all=True, append_images=frames[1:], **options)
    found = [np.asarray(frame)[5, 5:35:10, 3] for frame in decoding.all_frames(data, 100)]
    np.testing.assert_array_equal(found, 255 * np.eye(3))


def test_an_animation_gives_its_first_frame():
    data = encoded(PICTURE, "GIF", save_all=True, append_images=[Image.new("RGB", PICTURE.size)])
    np.testing.assert_array_equal(quarters(decoding.decode(data)), QUARTERS)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize(
    ("size", "fitted"),
    [((1, 1), (1, 1)), ((30, 20), (30, 20)), ((4000, 1), (100, 1)), ((600, 900), (67, 100))],
)
def test_shrinking_keeps_the_shape_and_never_enlarges(format, size, fitted):
    data = encoded(Image.new("RGB", size), format)
    assert decoding.decode(data, 100).size == fitted


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("absent.jpg", None, "cannot be opened"),
        ("empty.jpg", b"", "not a picture"),
        ("page.jpg", b"<html>Not found</html>", "not a picture"),
        ("cut.jpg", encoded(NOISE, "JPEG")[:-20_000], "damaged"),
        ("cut.png", encoded(PICTURE, "PNG")[:-100], "damaged"),
        ("cut.heic", encoded(PICTURE, "HEIF")[:-50], "cut short"),
        ("cut.jxl", encoded(PICTURE, "JXL")[:-50], "damaged"),
        ("cut.dng", dng()[:-5000], "cut short"),
        ("noise.nef", NOISE.tobytes(), "not a picture"),
        ("vast.dng", dng(tags={256: 60_000, 257: 60_000}), "more than .* pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named(tmp_path, name, content, reason):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=rf"{name} .*{reason}"):
        decoding.decode(tmp_path / name)
