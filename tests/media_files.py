"""Pictures, RAW files and videos as devices write them."""

import io
import struct
import zlib
from fractions import Fraction

import av
import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2

# Four flat quarters, so that lossy formats keep their centres.
QUARTERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8)
PICTURE = Image.fromarray(QUARTERS.repeat(32, axis=0).repeat(48, axis=1))


def quarters(image):
    """The colours at the centres of a picture's quarters."""
    rows, columns = (np.array([1, 3]) * side // 4 for side in (image.height, image.width))
    return np.asarray(image, int)[np.ix_(rows, columns)]


def encoded(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png_with(*chunks):
    """PICTURE, with these chunks after its header."""
    data = encoded(PICTURE, "PNG")
    return data[:33] + b"".join(chunks) + data[33:]


def png_that_claims(width, height):
    data = encoded(PICTURE.convert("RGBA"), "PNG")
    return (
        data[:8] + png_chunk(b"IHDR", struct.pack(">II", width, height) + data[24:29]) + data[33:]
    )


def tiff(data, tags):
    """A little-endian TIFF of one strip, with the tags first."""
    directory = ImageFileDirectory_v2()
    # Pillow counts the strip's offset from the end of the tags.
    directory.update({259: 1, 273: 0, 278: tags[257], 279: len(data), **tags})
    return b"II*\0\x08\0\0\0" + directory.tobytes(8) + data


def dng(orientation=1, preview=None, tags=None):
    """PICTURE, enlarged eight times, as a Bayer mosaic. A preview is a JPEG's bytes."""
    colours = np.asarray(PICTURE).repeat(8, axis=0).repeat(8, axis=1).astype("<u2") * 256
    mosaic = colours[..., 1].copy()
    mosaic[::2, ::2] = colours[::2, ::2, 0]
    mosaic[1::2, 1::2] = colours[1::2, 1::2, 2]
    height, width = mosaic.shape
    sensor = {254: 0, 256: width, 257: height, 258: 16, 262: 32803, 274: orientation, 277: 1}
    sensor |= {33421: (2, 2), 33422: bytes([0, 1, 1, 2]), 50706: bytes([1, 4, 0, 0])}
    sensor |= {271: "ACME", 272: "Snapper", 50728: (1.0, 1.0, 1.0), **(tags or {})}
    content = bytearray(tiff(mosaic.tobytes(), sensor))
    if preview:
        size = Image.open(io.BytesIO(preview)).size
        fields = {254: 1, 256: size[0], 257: size[1], 258: 8, 259: 7, 262: 6, 277: 3}
        fields |= {273: len(content), 279: len(preview)}
        content += preview
        (count,) = struct.unpack_from("<H", content, 8)
        struct.pack_into("<I", content, 10 + 12 * count, len(content))
        content += struct.pack("<H", len(fields))
        content += b"".join(struct.pack("<HHII", tag, 4, 1, fields[tag]) for tag in sorted(fields))
        content += bytes(4)
    return bytes(content)


def write_video(path, frames, rate=10, codec="libx264", options=None, **features):
    """Features are `rotation` (anticlockwise), `metadata`, `sound` and the muxer's `flags`."""
    frames = list(frames)
    flags = features.get("flags", {})
    with path.open("wb") as file, av.open(file, "w", options=flags) as container:
        container.metadata.update(features.get("metadata", {}))
        stream = container.add_stream(codec, rate, options)
        stream.width, stream.height = frames[0].size
        stream.thread_count = 1
        if "rotation" in features:
            stream.set_display_rotation(features["rotation"])
        if features.get("sound"):
            add_silence(container, len(frames) / rate)
        for picture in frames:
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode(None))
    return path


def add_silence(container, seconds):
    stream = container.add_stream("aac", 8000, layout="mono")
    samples = np.zeros((1, round(8000 * seconds)), np.float32)
    frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
    frame.sample_rate = 8000
    frame.time_base = Fraction(1, 8000)
    frame.pts = 0
    container.mux(stream.encode(frame) + stream.encode(None))
