import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from semalign.core.errors import InputError
from semalign.media import decoding

# Four flat quarters, so that lossy formats keep their centres.
QUARTERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8)
PICTURE = Image.fromarray(QUARTERS.repeat(32, axis=0).repeat(48, axis=1))


def encoded(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def quarters(image):
    rows, columns = (np.array([1, 3]) * side // 4 for side in (image.height, image.width))
    return np.asarray(image, int)[np.ix_(rows, columns)]


@pytest.mark.parametrize(
    ("format", "mode"),
    [(format, "RGB") for format in ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")]
    + [("JPEG", "CMYK"), ("TIFF", "CMYK"), ("PNG", "P"), ("BMP", "P"), ("WEBP", "RGBA")],
)
def test_every_format_gives_the_same_colours_whatever_the_file_is_called(tmp_path, format, mode):
    path = tmp_path / "снимок 猫.jpg"
    path.write_bytes(encoded(PICTURE.convert(mode), format))
    decoding.verify(path)
    for source in (path, str(path), path.read_bytes()):
        image = decoding.decode(source)
        assert (image.mode, image.size) == ("RGB", (96, 64))
        np.testing.assert_allclose(quarters(image), QUARTERS, atol=6)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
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


@pytest.mark.parametrize("exif", [b"Exif\0\0not a TIFF header", b"Exif\0\0II*\0\xff\xff\xff\x7f"])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_broken_metadata_does_not_cost_the_picture(format, exif):
    data = encoded(PICTURE, format, exif=exif)
    decoding.verify(data)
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
    """The file is PICTURE with orientation 6. The library that reads it cannot write one."""
    image = decoding.decode(Path(__file__).with_name("quarters.heic"))
    assert image.size == (64, 96)
    np.testing.assert_allclose(quarters(image), np.rot90(QUARTERS, -1), atol=6)


def test_a_png_may_hold_megabytes_of_xmp():
    (notes := PngInfo()).add_itxt("XML:com.adobe.xmp", "<x>" + " " * 3_000_000 + "</x>", zip=True)
    assert decoding.decode(encoded(PICTURE, "PNG", pnginfo=notes)).size == PICTURE.size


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
    thumbnail = Image.open(io.BytesIO(decoding.thumbnail(data, 100)))
    assert (thumbnail.format, thumbnail.size) == ("JPEG", fitted)


def png_that_claims(width, height):
    data = encoded(PICTURE, "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize("read", [decoding.decode, decoding.verify])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "cannot be opened"),
        (b"", "not a picture"),
        (b"<html>Not found</html>", "not a picture"),
        (encoded(PICTURE, "JPEG")[:-200], "damaged"),
        (encoded(PICTURE, "PNG")[:-100], "damaged"),
        (png_that_claims(16_000, 16_000), "more than 250,000,000 pixels"),
        (png_that_claims(90_000, 90_000), "more than 250,000,000 pixels"),
    ],
    ids=["absent", "empty", "page", "cut JPEG", "cut PNG", "large", "vast"],
)
def test_a_bad_file_is_named(tmp_path, read, content, reason):
    if content is not None:
        (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.jpg .*{reason}"):
        read(tmp_path / "bad.jpg")
