import hashlib
import io
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from media_files import PICTURE, QUARTERS, encoded, quarters
from PIL import Image

from semalign.core.errors import InputError
from semalign.media import decoding, reading, thumbnails
from semalign.media.decoding import MediaFile
from semalign.media.facts import Facts, known_facts
from semalign.media.perceptual_hash import HASH_BYTES, perceptual_hash_of
from semalign.media.reading import current_digest, facts_of, header_facts, read_file


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path / "home"))
    for grey in range(4):
        Image.new("L", (8, 8), grey).save(tmp_path / f"{grey}.png", compress_level=0)
    return [str(tmp_path / f"{grey}.png") for grey in range(4)]


@pytest.fixture
def decodes(monkeypatch):
    """The files that were decoded."""
    sources = []
    decode = MediaFile.decode

    def counting(media, fit):
        sources.append(str(media.source))
        return decode(media, fit)

    monkeypatch.setattr(MediaFile, "decode", counting)
    return sources


def opened(paths):
    with mock.patch.object(decoding, "open_media", wraps=decoding.open_media) as open_media:
        facts_of(paths)
    return open_media.call_count


def digest(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def test_only_new_and_changed_files_are_opened(paths):
    assert [opened(paths[:3]), opened(paths), opened(paths)] == [3, 1, 0]
    before = Path(paths[0]).stat()
    Image.new("L", (8, 8), 99).save(paths[0], compress_level=0)
    os.utime(paths[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert current_digest(paths[0]) == digest(paths[0])
    assert opened(paths) == 1
    assert [found.digest for found in known_facts(paths).values()] == list(map(digest, paths))


def test_a_moved_file_is_not_decoded_again(paths, decodes):
    before = read_file(paths[0]).facts
    moved = str(Path(paths[0]).rename(Path(paths[0]).with_name("moved.png")))
    assert facts_of([moved, paths[0]]) == {moved: before}
    assert decodes == [paths[0]]


@pytest.mark.parametrize("changes", [1, reading.ATTEMPTS])
def test_a_file_that_changes_while_it_is_read_gets_no_wrong_digest(paths, monkeypatch, changes):
    greys = list(range(100, 100 + changes))

    def change_and_hash(picture):
        if greys:
            Image.new("L", (8, 8), greys.pop()).save(paths[0])
        return perceptual_hash_of(picture)

    monkeypatch.setattr(reading, "perceptual_hash_of", change_and_hash)
    first, second = (facts_of(paths[:1])[paths[0]] for _ in range(2))
    assert (second.digest, second.perceptual_hash[0]) == (digest(paths[0]), 100)
    assert first == (second if changes == 1 else Facts(fault="keeps changing while it is read"))


def test_several_readers_share_the_cache(paths):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(facts_of, ([path] for path in paths)))
    assert opened(paths) == 0


def test_a_damaged_or_unwritable_cache_costs_only_time(paths, tmp_path, monkeypatch):
    expected = facts_of(paths)
    (database,) = (tmp_path / "home").rglob("*.sqlite")
    database.write_bytes(b"not a database" * 100)
    assert (facts_of(paths), opened(paths)) == (expected, 0)
    monkeypatch.setenv("SEMALIGN_HOME", paths[0])
    assert facts_of(paths) == expected


@pytest.mark.parametrize(
    ("size", "frame"),
    [((4032, 3024), (504, 378)), ((1600, 1200), (800, 600)), ((640, 480), (640, 480))],
)
def test_a_frame_serves_both_the_network_and_the_thumbnail(size, frame):
    content = read_file(encoded(PICTURE.resize(size), "JPEG"))
    assert content.frames[0].picture.size == frame
    assert (content.facts.width, content.facts.height) == size


def test_the_perceptual_hash_agrees_with_those_in_stored_indexes():
    """Those are of a JPEG's draft, shrunk to 128 pixels."""
    colours = np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype=np.uint8)
    data = encoded(Image.fromarray(colours).resize((1600, 1200)), "JPEG")
    draft = Image.open(io.BytesIO(data))
    draft.draft(None, (128, 96))
    stored = perceptual_hash_of(draft.resize((128, 96), Image.Resampling.HAMMING, reducing_gap=3))
    found = read_file(data).facts.perceptual_hash
    np.testing.assert_allclose(list(found[:HASH_BYTES]), list(stored[:HASH_BYTES]), atol=2)


def test_a_header_is_read_without_decoding(tmp_path, decodes):
    exif = Image.Exif()
    exif[36867] = "2021:04:10 11:44:00"
    for name in ("a.jpg", "a.png", "a.webp"):
        PICTURE.save(tmp_path / name, exif=exif)
        assert header_facts(str(tmp_path / name)).metadata.taken == "2021-04-10T11:44:00"
    assert "cannot be opened" in header_facts(str(tmp_path / "absent.jpg")).fault
    assert not decodes


def test_a_thumbnail_outlasts_its_file_until_it_is_forgotten(paths):
    PICTURE.resize((900, 600)).save(paths[0])
    content = read_file(paths[0])
    thumbnails.store(content)
    Path(paths[0]).unlink()
    shown = Image.open(io.BytesIO(thumbnails.thumbnail(content.facts.digest, paths[0])))
    assert shown.size == (384, 256)
    np.testing.assert_allclose(quarters(shown), QUARTERS, atol=6)
    thumbnails.forget([content.facts.digest])
    with pytest.raises(InputError, match="cannot be opened"):
        thumbnails.thumbnail(content.facts.digest, paths[0])


def test_a_thumbnail_is_never_of_another_picture(paths):
    assert thumbnails.thumbnail(digest(paths[0]), paths[0]).startswith(b"\xff\xd8")
    with pytest.raises(InputError, match="has changed"):
        thumbnails.thumbnail(digest(paths[1]), paths[0])


CAMERA_FILES = {
    "hevc.mov": ((720, 1280), "2023-09-22T18:34:05", "Berlin"),
    "live.jpg": ((4032, 3024), "2021-04-10T11:44:00", "Northampton"),
    "live.mov": ((1440, 1080), "2021-04-10T11:43:59", "Northampton"),
    "motion-photo.heic": ((3000, 4000), "2024-01-12T21:38:53", None),
    "no-end-marker.jpg": ((3840, 2160), "2016-05-30T14:20:55", None),
    "phone.heic": ((4032, 3024), "2019-03-21T11:04:22", "Ralston"),
    "photo.jxl": ((1440, 1080), "", None),
    "raw.dng": ((1224, 816), "2019-06-06T07:29:51", None),
    "turned-by-exif.heic": ((3024, 4032), "2018-09-10T12:16:13", "Himeji"),
    "with-gps.mov": ((320, 568), "2019-07-24T11:25:40", "Petaẖ Tiqva"),
    "with-gps.mp4": ((1920, 1080), "2017-02-22T08:20:28", "London"),
}
"""Upright sizes and times as ExifTool gives them, and the towns of its positions."""


@pytest.mark.parametrize("name", CAMERA_FILES)
def test_files_as_cameras_write_them(benchmark_data, name):
    path = str(benchmark_data("camera-files") / name)
    facts = read_file(path).facts
    found = (facts.width, facts.height), facts.metadata.timestamp
    assert (*found, facts.metadata.columns().get("city")) == CAMERA_FILES[name]
    assert header_facts(path).metadata.timestamp == facts.metadata.timestamp
    assert facts.metadata.live_id.startswith("E905E6C6") == name.startswith("live")
