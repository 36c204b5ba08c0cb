import io
import os
import struct
import sys

import av
import numpy as np
import pytest
from media_files import PICTURE, QUARTERS, add_silence, quarters, write_video
from PIL import Image

from semalign.core.errors import InputError
from semalign.media import thumbnails, videos
from semalign.media.decoding import decode
from semalign.media.pixels import Fit
from semalign.media.playback import transcode
from semalign.media.reading import read_file

RANDOM = np.random.default_rng(0)
SCENES = [
    Image.fromarray(RANDOM.integers(256, size=(6, 8, 3), dtype=np.uint8)).resize((128, 96))
    for _ in range(4)
]
FRAMES = [SCENES[0]] * 20 + [SCENES[1]] * 15 + [SCENES[2]] * 80 + [SCENES[3]] * 15
"""At ten a second, the scenes start at 0, 2, 3.5 and 11.5 seconds."""


def scene_of(picture):
    gaps = [np.abs(np.asarray(picture, int) - np.asarray(scene)).mean() for scene in SCENES]
    assert min(gaps) < 20
    return int(np.argmin(gaps))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    return write_video(path, FRAMES, sound=True, flags={"movflags": "use_metadata_tags"})


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("one-keyframe.mp4", "libx264", {"x264-params": "scenecut=0:keyint=999"}),
        ("phone.mov", "libx264", {"x264-params": "scenecut=0:keyint=10"}),
        ("a.mov", "libx265", {"preset": "ultrafast", "x265-params": "log-level=none"}),
        ("a.mkv", "libx264", {}),
        ("a.webm", "libvpx-vp9", {"deadline": "realtime"}),
        ("a.avi", "libx264", {}),
        ("old.avi", "mpeg4", {}),
        ("a.mts", "libx264", {}),
    ],
)
def test_each_scene_has_a_moment_and_a_long_one_has_several(tmp_path, name, codec, options):
    path = write_video(tmp_path / name, FRAMES, codec=codec, options=options)
    content = read_file(str(path))
    assert (content.facts.kind, content.facts.fault) == ("video", "")
    assert content.facts.duration == pytest.approx(13, abs=0.3)
    scenes = [scene_of(frame.picture) for frame in content.frames]
    assert scenes in ([0, 1, 2, 2, 3], [0, 1, 2, 2, 2, 3])
    starts = [content.frames[scenes.index(scene)].time for scene in range(4)]
    assert starts == pytest.approx([0, 2, 3.5, 11.5], abs=1)
    assert [scene_of(decode(path, time=time)) for time in (0, 2.5, 9, 12, 14)] == [0, 1, 2, 3, 3]


def test_a_cut_just_after_a_regular_moment_is_not_missed(tmp_path):
    path = write_video(tmp_path / "a.mp4", [SCENES[0]] * 34 + [SCENES[1]] * 20 + [SCENES[2]] * 20)
    assert [scene_of(frame.picture) for frame in read_file(str(path)).frames][-2:] == [1, 2]


def test_a_long_video_has_a_limited_number_of_moments_from_end_to_end(tmp_path):
    frames = [SCENES[second // 2 % 3] for second in range(900)]
    path = write_video(tmp_path / "a.avi", frames, rate=1, codec="mpeg4")
    times = [frame.time for frame in read_file(str(path)).frames]
    assert len(times) == videos.MAX_MOMENTS
    assert max(np.diff([0, *times, 900])) < 2 * 900 / videos.MAX_MOMENTS


def test_a_phones_video_is_read_from_its_keyframes(tmp_path):
    """All other frames are ruined."""
    frames = [scene for scene in SCENES for _ in range(20)]
    path = write_video(tmp_path / "a.mp4", frames, options={"x264-params": "scenecut=0:keyint=10"})
    content = bytearray(path.read_bytes())
    with av.open(path) as container:
        for packet in container.demux():
            if packet.size and not packet.is_keyframe:
                content[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    with pytest.raises(av.FFmpegError):
        list(av.open(io.BytesIO(content)).decode(video=0))
    frames = read_file(bytes(content)).frames
    assert {scene_of(frame.picture) for frame in frames} == {0, 1, 2, 3}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
@pytest.mark.parametrize("name", [b"No\xebl.mp4", b"concat:a|b %d.mp4"])
def test_a_videos_name_is_only_a_name(clip, name):
    path = clip.with_name(os.fsdecode(name))
    path.write_bytes(clip.read_bytes())
    assert len(read_file(str(path)).frames) == len(read_file(str(clip)).frames) > 0


def test_a_black_opening_is_no_moment(tmp_path):
    path = write_video(tmp_path / "a.mp4", [Image.new("RGB", (128, 96))] * 20 + [SCENES[1]] * 20)
    assert [scene_of(frame.picture) for frame in read_file(str(path)).frames] == [1]


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_video_is_upright_wherever_it_is_shown(tmp_path, rotation):
    path = write_video(tmp_path / "a.mov", [PICTURE] * 3, rotation=rotation)
    content = read_file(str(path))
    played = next(av.open(io.BytesIO(b"".join(transcode(path)))).decode(video=0)).to_image()
    for picture in (content.frames[0].picture, decode(path), played):
        np.testing.assert_allclose(quarters(picture), np.rot90(QUARTERS, rotation // 90), atol=12)
        assert picture.size == (content.facts.width, content.facts.height)


def test_a_videos_date_place_and_camera(tmp_path):
    tags = {
        "creation_time": "2022-01-01T05:00:00Z",
        "com.apple.quicktime.creationdate": "2021-12-31T21:00:00-0800",
        "com.apple.quicktime.location.ISO6709": "+37.7749-122.4194+010.000/",
        "com.apple.quicktime.make": "Apple",
        "com.apple.quicktime.model": "iPhone 12",
        "com.apple.quicktime.content.identifier": "ABC",
        "description": "Fireworks",
    }
    flags = {"movflags": "use_metadata_tags"}
    path = write_video(tmp_path / "a.mov", [PICTURE], metadata=tags, flags=flags)
    metadata = read_file(str(path)).facts.metadata
    assert (metadata.caption, metadata.live_id) == ("Fireworks", "ABC")
    assert metadata.columns() == {
        "date": "2021-12-31",
        "city": "San Francisco",
        "state": "California",
        "country": "United States",
        "camera": "Apple iPhone 12",
    }


def test_each_moment_has_a_thumbnail_when_the_file_is_away(clip):
    content = read_file(str(clip))
    thumbnails.store(content)

    def shown(time):
        return Image.open(io.BytesIO(thumbnails.thumbnail(content.facts.digest, "away.mp4", time)))

    assert [scene_of(shown(time)) for time in (None, 2, 3.5, 11.5)] == [0, 1, 2, 3]
    thumbnails.forget([content.facts.digest])
    with pytest.raises(InputError):
        shown(2)


def test_playing_starts_at_the_time_asked_for_with_sound(clip):
    with av.open(io.BytesIO(b"".join(transcode(clip, 10.5)))) as played:
        assert [stream.codec_context.name for stream in played.streams] == ["vp8", "opus"]
        frames = list(played.decode(*played.streams))
    pictures = [frame for frame in frames if isinstance(frame, av.VideoFrame)]
    assert [scene_of(frame.to_image()) for frame in pictures] == [2] * 10 + [3] * 15
    assert pictures[-1].time == pytest.approx(2.4, abs=0.05)
    assert len(frames) > len(pictures)


def with_field(content, box, offset, layout, *values):
    content = bytearray(content)
    struct.pack_into(layout, content, content.rindex(box) + offset, *values)
    return bytes(content)


def with_vast_frames(content):
    """In the container's header, with no frame that could correct it."""
    header = content[: content.index(b"movi") + 4]
    return with_field(header, b"strf", 12, "<II", 50_000, 50_000)


def sound_only(_):
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        add_silence(container, 1)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "spoil", "fault"),
    [
        ("cut.mp4", lambda data: data[: len(data) // 2], "is damaged"),
        ("cut.mkv", lambda data: data[: len(data) // 2], "is damaged"),
        ("cut.avi", lambda data: data[: len(data) * 2 // 3], "is damaged"),
        ("zeros.mp4", lambda data: data[:60] + bytes(len(data)), "is damaged"),
        ("sound.mp4", sound_only, "has no picture stream"),
        ("hours.mkv", lambda data: with_field(data, b"\x44\x89\x88", 3, ">d", 9e6), "ends after"),
        ("years.mkv", lambda data: with_field(data, b"\x44\x89\x88", 3, ">d", 9e11), "24 hours"),
        ("vast.avi", with_vast_frames, "is damaged"),
    ],
)
def test_a_bad_video_is_named(tmp_path, name, spoil, fault):
    path = write_video(tmp_path / name, FRAMES, codec="mpeg4")
    path.write_bytes(spoil(path.read_bytes()))
    assert fault in read_file(str(path)).facts.fault


@pytest.mark.parametrize("box", [b"mvhd", b"mdhd"])
def test_a_duration_that_the_packets_contradict_is_ignored(clip, box):
    facts = read_file(with_field(clip.read_bytes(), box, 20, ">I", 36_000_000)).facts
    assert facts.duration == pytest.approx(13, abs=0.3)


def test_frames_past_the_limit_are_refused_by_the_header(clip, monkeypatch):
    monkeypatch.setattr(videos, "MAX_FRAME_PIXELS", 10_000)
    with pytest.raises(InputError, match="more than 10,000 pixels"):
        next(videos.read_video(clip, Fit(64)))


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile clip.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:13\n#EXTINF:13,\nclip.mp4\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_video_cannot_name_another_file_to_be_opened(clip, playlist):
    path = clip.with_name("playlist.mp4")
    path.write_text(playlist)
    assert "not a picture or video" in read_file(str(path)).facts.fault
    with pytest.raises(av.FFmpegError):
        list(videos.read_video(path, Fit(64)))
