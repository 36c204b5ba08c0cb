"""Videos and RAW files are items, unless they are part of a still's."""

import struct
from pathlib import Path

import pytest
from media_files import PICTURE, dng, write_video
from PIL import ExifTags, Image

from semalign.media.reading import facts_of
from semalign.sources.loading import list_source, load_dataset
from semalign.sources.options import SourceOptions

NOON = "2021:04:10 12:00:00"


def still(path, live_id=None):
    exif = Image.Exif()
    tags = exif.get_ifd(ExifTags.IFD.Exif)
    tags[ExifTags.Base.DateTimeOriginal] = NOON
    if live_id:
        entry = struct.pack(">HHHIII", 1, 0x11, 2, 8, 32, 0)
        tags[ExifTags.Base.MakerNote] = b"Apple iOS\0\0\1MM" + entry + live_id.encode() + b"\0"
    path.parent.mkdir(exist_ok=True)
    PICTURE.save(path, exif=exif.tobytes())


def video(path, seconds=3, live_id=None, **metadata):
    if live_id:
        metadata["com.apple.quicktime.content.identifier"] = live_id
    path.parent.mkdir(exist_ok=True)
    flags = {"movflags": "use_metadata_tags"}
    write_video(path, [PICTURE] * seconds, rate=1, metadata=metadata, flags=flags)


def raw(path, taken=NOON):
    path.write_bytes(dng(tags={ExifTags.Base.DateTimeOriginal: taken}))


def files(found):
    return {
        name: [Path(path).name for path in item.companions] for name, item in found.items.items()
    }


def test_a_raw_file_and_its_jpeg_are_one_item_with_the_side_files_of_both(tmp_path, put, scan):
    still(tmp_path / "a.JPG")
    raw(tmp_path / "a.dng")
    raw(tmp_path / "b.dng")
    put({"a.dng.txt": "Four colours"})
    found = scan()
    assert files(found) == {"a.JPG": ["a.dng"], "b.dng": []}
    assert found.captions["a.JPG"] == "Four colours"
    put({"manifest.csv": "image\na.dng\n"})
    assert files(scan()) == {"a.dng": ["a.JPG"], "b.dng": []}


def test_a_name_alone_pairs_nothing(tmp_path, scan):
    for name in "abcd":
        still(tmp_path / f"{name}.jpg", live_id=f"STILL-{name}")
    raw(tmp_path / "a.dng", taken="2023:01:01 09:00:00")
    video(tmp_path / "b.mov", live_id="ANOTHER")
    video(tmp_path / "c.mp4", seconds=9)
    video(tmp_path / "d.mp4", creation_time="2023-01-01T09:00:00Z")
    found = scan()
    assert list(files(found).values()) == [[]] * 8
    videos = [name for name, item in found.items.items() if item.kind == "video"]
    assert videos == ["b.mov", "c.mp4", "d.mp4"]


def test_a_damaged_jpeg_does_not_hide_its_raw_file(tmp_path, put, scan):
    raw(tmp_path / "a.dng")
    put({"a.jpg": "nothing"})
    found = scan()
    assert (list(found.items), len(found.skipped)) == (["a.dng"], 1)


@pytest.mark.parametrize(
    ("name", "live_id"), [("1/a.mp4", None), ("1/a.mov", "ABC-123"), ("2/a_3.mov", "ABC-123")]
)
def test_a_live_photo_is_one_picture(tmp_path, scan, name, live_id):
    still(tmp_path / "1/a.jpg", live_id)
    video(tmp_path / name, seconds=6 if live_id else 3, live_id=live_id)
    assert files(scan()) == {"1/a.jpg": [Path(name).name]}


def test_stills_are_read_first_and_companions_never(tmp_path):
    video(tmp_path / "a.mov", seconds=9)
    still(tmp_path / "b.jpg")
    video(tmp_path / "b.mov")
    inventory = list_source(tmp_path, SourceOptions())
    assert [Path(path).name for path in inventory.paths] == ["b.jpg", "a.mov"]
    so_far = inventory.collection(facts_of(inventory.paths[:1]))
    assert ([item.id for item in so_far.items], so_far.skipped) == (["b.jpg"], [])
    assert len(inventory.collection(facts_of(inventory.paths)).items) == 2


def test_a_deleted_still_takes_its_video_along(tmp_path, put, scan):
    still(tmp_path / "a.jpg")
    still(tmp_path / "b.jpg")
    video(tmp_path / "b.mp4", seconds=9)
    put({"b.jpg.json": {"trashed": True}})
    assert list(scan().items) == ["a.jpg"]


def test_files_as_devices_write_them(benchmark_data):
    items = load_dataset(benchmark_data("camera-files")).pictures().to_items()
    assert len(items) == 10
    live = next(item for item in items if item.id == "live.jpg")
    assert [Path(path).name for path in live.companions] == ["live.mov"]
    assert (live.columns["date"], live.columns["city"]) == ("2021-04-10", "Northampton")


@pytest.mark.parametrize(
    ("still_name", "raw_name"),
    [
        ("JPG/a.jpg", "RAW/a.dng"),
        ("a.jpg", "raw/a.dng"),
        ("PXL_1.RAW-01.MP.COVER.jpg", "PXL_1.RAW-02.ORIGINAL.dng"),
    ],
)
def test_a_pair_may_be_sorted_or_named_by_format(tmp_path, scan, still_name, raw_name):
    still(tmp_path / still_name)
    (tmp_path / raw_name).parent.mkdir(exist_ok=True)
    raw(tmp_path / raw_name)
    assert files(scan()) == {still_name: [Path(raw_name).name]}
