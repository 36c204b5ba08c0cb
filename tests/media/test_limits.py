"""Oversized input is quick or refused at once, and a decoder's failure costs only its file."""

import json
import os
import signal
import struct
import subprocess
import sys
import time
import zlib

import pytest
from media_files import PICTURE, encoded, png_chunk, png_that_claims, png_with

from semalign.media import isolation
from semalign.media.decoding import decode
from semalign.media.facts import known_facts
from semalign.media.formats import UnreadableError
from semalign.media.reading import read_file

CAPPED = """
import json, resource, sys
from semalign.media.reading import read_file
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]) * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
found = [read_file(path).facts for path in sys.argv[2:]]
print(json.dumps([[one.fault, one.metadata.caption, " ".join(one.warnings)] for one in found]))
"""

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")


def read_capped(megabytes, paths):
    """Each file's fault, caption and warnings, from a process with little memory and time."""
    command = [sys.executable, "-c", CAPPED, str(megabytes), *map(str, paths)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output(command, env=environment, timeout=120)
    return dict(zip((path.stem for path in paths), json.loads(output), strict=True))


def png_with_xmp(body):
    packet = (
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/"><rdf:Description>{body}'
        "</rdf:Description></rdf:RDF>"
    )
    return png_with(png_chunk(b"tEXt", b"XML:com.adobe.xmp\0" + packet.encode()))


@on_linux
def test_oversized_input_within_400_megabytes(tmp_path):
    nested = "<dc:subject><rdf:li>" * 6000 + "</rdf:li></dc:subject>" * 6000
    keywords = "".join(f"<rdf:li>{number}</rdf:li>" for number in range(5000))
    files = {
        "deep": png_with_xmp(f"<dc:title>A cat</dc:title>{nested}"),
        "tags": png_with_xmp("<a/>" * 2_000_000),
        "caption": png_with_xmp(f"<dc:description>{'cat ' * 500_000}</dc:description>"),
        "keywords": png_with_xmp(f"<dc:subject><rdf:Bag>{keywords}</rdf:Bag></dc:subject>"),
        "text": png_with(png_chunk(b"tEXt", b"Description\0" + b"a " * 30_000_000)),
        "bomb": png_with(png_chunk(b"zTXt", b"Title\0\0" + zlib.compress(bytes(10**8), 1)) * 20),
        "thin": png_that_claims(1, 100_000_000),
        "alpha": png_that_claims(15_000, 15_000),
        "vast": png_that_claims(90_000, 90_000),
    }
    for name, content in files.items():
        (tmp_path / f"{name}.png").write_bytes(content)
    os.mkfifo(tmp_path / "pipe.png")
    found = read_capped(400, list(tmp_path.glob("*.png")))
    assert found["deep"] == ["", "A cat", ""]
    for name in ("tags", "caption", "keywords", "text", "bomb"):
        assert found[name][:2] == ["", ""]
        assert "left out" in found[name][2]
    assert "a side of more than 100,000 pixels" in found["thin"][0]
    assert "more than 125,000,000 pixels" in found["alpha"][0]
    assert "more than 250,000,000 pixels" in found["vast"][0]
    assert found["pipe"][0] == "is not a regular file"


@on_linux
def test_the_largest_png_with_alpha_is_read_without_a_second_copy(tmp_path):
    side = 11_000
    compressor = zlib.compressobj(1)
    row = bytes(1 + 4 * side)
    data = b"".join(compressor.compress(row) for _ in range(side)) + compressor.flush()
    header = png_chunk(b"IHDR", struct.pack(">IIBB3x", side, side, 8, 6))
    chunks = header + png_chunk(b"IDAT", data) + png_chunk(b"IEND", b"")
    (tmp_path / "large.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    assert read_capped(750, [tmp_path / "large.png"]) == {"large": ["", "", ""]}


def test_a_crash_costs_one_call():
    with pytest.raises(UnreadableError, match="crashed its decoder"):
        isolation.call(os._exit, 1)
    assert decode(encoded(PICTURE, "WEBP")).size == PICTURE.size


@on_linux
def test_a_hang_costs_one_file_which_is_tried_again_next_time(tmp_path, monkeypatch):
    path = str(tmp_path / "a.webp")
    PICTURE.save(path)
    os.kill(isolation.call(os.getpid), signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(isolation, "TIMEOUT_SECONDS", 0.2)
        assert "kept its decoder busy" in read_file(path).facts.fault
    assert not known_facts([path])
    assert read_file(path).facts.width == PICTURE.width


@on_linux
def test_a_helper_that_died_while_idle_costs_nothing():
    helper = isolation.call(os.getpid)
    os.kill(helper, signal.SIGKILL)
    os.waitid(os.P_PID, helper, os.WEXITED | os.WNOWAIT)
    assert isolation.call(time.time) > 0
