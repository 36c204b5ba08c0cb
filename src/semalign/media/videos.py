"""Decoding videos through PyAV: a few frames that stand for the whole, found without decoding it.

Encoders put a keyframe, or at least a very large packet, where the scene changes, and a keyframe
can be decoded alone. So one pass over the packets decodes only those, and other frames only where
there is none for some seconds.
"""

import io
import math
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image

from semalign.media.dates import timestamp_in
from semalign.media.embedded import Blocks
from semalign.media.formats import UnreadableError, check_size
from semalign.media.metadata import (
    Metadata,
    camera_name,
    clean_keywords,
    first_caption,
    split_keywords,
)
from semalign.media.pixels import Fit, Size, upright, upright_size
from semalign.media.places import parse_position

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

MAX_MOMENTS = 100
MOMENT_SECONDS = 3
"""The usual time between moments. It grows where that would give more than `MAX_MOMENTS`."""
SCENE_CHANGE = 20
"""The mean difference of two frames' levels, at 16 × 16, from which the scene has changed."""
MAX_FRAME_PIXELS = 40_000_000
MAX_HOURS = 24

_OPTIONS = {
    # Playlists and scripts are formats too, and name other files and addresses to open.
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,asf",
    "protocol_whitelist": "none",
    "max_pixels": str(MAX_FRAME_PIXELS),
    "export_xmp": "1",
}
_ORIENTATION_OF_ANGLE = {90: 8, 180: 3, 270: 6}
_TIME_TOLERANCE = 0.002
_UNINDEXED_GOP_SECONDS = 10


class Frame(NamedTuple):
    """An upright RGB picture, and its time in seconds if it is from a video."""

    picture: Image.Image
    time: float | None = None


@dataclass(frozen=True)
class VideoHeader:
    """A video's upright size, its length in seconds, and its metadata."""

    size: Size
    duration: float
    blocks: Blocks


def read_video(source: Path | bytes, fit: Fit) -> Iterator[Frame | VideoHeader]:
    """The frames from which `choose_moments` picks, and last the header."""
    with open_video(source) as (container, stream):
        sampler = _Sampler(container, stream)
        size = None
        for frame in sampler.frames():
            size = size or upright_size(display_size(frame, stream), orientation_of(frame))
            yield Frame(_picture(frame, stream, fit), round(time_of(frame, container), 3))
        stated = _stated_duration(container)
        # Matroska counts its duration from 0, wherever the first packet is.
        if max(_start_of(container), 0) + sampler.duration < 0.95 * stated - 0.5:
            raise UnreadableError(
                f"is damaged: it ends after {sampler.duration:.0f} of {stated:.0f} seconds"
            )
        if size is None:
            raise UnreadableError("is damaged: none of its frames can be decoded")
        yield VideoHeader(size, round(sampler.duration, 3), _blocks(container.metadata))


def read_video_header(source: Path | bytes) -> VideoHeader:
    """What a video's header states, with nothing decoded. Its size is not yet turned."""
    with open_video(source) as (container, stream):
        duration = _stated_duration(container)
        return VideoHeader((stream.width, stream.height), duration, _blocks(container.metadata))


def choose_moments(frames: list[Frame], duration: float) -> list[Frame]:
    """The frames at which the scene changes, and one every few seconds; no blank ones."""
    miniatures = [np.asarray(frame.picture.resize((16, 16)), np.int16) for frame in frames]
    showing = [row for row, levels in enumerate(miniatures) if np.ptp(levels) > SCENE_CHANGE]
    kept = showing[:1] or [0]
    for row in showing[1:]:
        elapsed = (frames[row].time or 0) - (frames[kept[-1]].time or 0)
        change = np.abs(miniatures[row] - miniatures[kept[-1]]).mean()
        if change > SCENE_CHANGE or elapsed >= _interval(duration) - _TIME_TOLERANCE:
            kept.append(row)
    spread = np.linspace(0, len(kept) - 1, min(len(kept), MAX_MOMENTS)).round().astype(int)
    return [frames[kept[place]] for place in spread]


def read_frame(source: Path | bytes, fit: Fit, time: float) -> Image.Image:
    """The frame that shows at a time, or the last one."""
    with open_video(source) as (container, stream):
        seek(container, stream, time)
        frame = None
        for frame in container.decode(stream):
            if time_of(frame, container) + _TIME_TOLERANCE >= time:
                break
        if frame is None:
            raise UnreadableError(f"has no frame at {time:g} seconds")
        return _picture(frame, stream, fit)


@contextmanager
def open_video(source: Path | bytes) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    """The container and its picture stream. FFmpeg gets an open file, and may open nothing."""
    import av

    file = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
    with file, av.open(file, "r", options=_OPTIONS, metadata_errors="ignore") as container:
        cover_art = av.stream.Disposition.attached_pic
        streams = [one for one in container.streams.video if not one.disposition & cover_art]
        if not streams:
            raise UnreadableError("has no picture stream")
        stream = streams[0]
        if stream.codec_context is None:
            raise UnreadableError("has pictures in a codec that cannot be decoded")
        if _stated_duration(container) > MAX_HOURS * 3600:
            raise UnreadableError(f"claims to last more than {MAX_HOURS} hours")
        check_size(stream.width, stream.height, MAX_FRAME_PIXELS)
        stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        yield container, stream


def seek(container: "InputContainer", stream: "VideoStream", time: float) -> None:
    """Go to the last keyframe at or before a time."""
    if container.format.name in ("mpegts", "mpeg"):
        time -= _UNINDEXED_GOP_SECONDS  # These have no index, and land on any frame.
    if time > 0:
        offset = (_start_of(container) + time + _TIME_TOLERANCE) / float(stream.time_base or 1)
        container.seek(int(offset), stream=stream)


def time_of(frame: Any, container: "InputContainer") -> float:
    """When a player shows a frame of picture or sound, in seconds."""
    return max(0.0, (frame.time or 0) - _start_of(container))


def display_size(frame: "VideoFrame", stream: "VideoStream") -> Size:
    """A frame's size in square pixels, before it is turned."""
    aspect = stream.sample_aspect_ratio or 1
    width = round(frame.width * aspect) if 1 / 4 <= aspect <= 4 else frame.width
    return max(width, 1), frame.height


def orientation_of(frame: "VideoFrame") -> int:
    """The EXIF orientation that stands for the rotation of a frame's display matrix."""
    return _ORIENTATION_OF_ANGLE.get(frame.rotation % 360, 1)


def _interval(duration: float) -> float:
    return max(MOMENT_SECONDS, duration / MAX_MOMENTS)


def _start_of(container: "InputContainer") -> float:
    return (container.start_time or 0) / 1e6


def _stated_duration(container: "InputContainer") -> float:
    return (container.duration or 0) / 1e6


class _Sampler:
    """Decodes a few of a stream's frames, each with just the packets that it depends on.

    Attributes:
        duration: The end of the last packet of any stream, whatever the header states.
    """

    def __init__(self, container: "InputContainer", stream: "VideoStream") -> None:
        self.duration = 0.0
        self._container = container
        self._stream = stream
        self._decoder = stream.codec_context
        self._decoder.skip_frame = "NONREF"  # No other frame depends on those.
        self._last_time = -math.inf
        self._last_cut_time = -math.inf
        self._keyframe_size = 0
        self._recent_sizes: deque[int] = deque([0], maxlen=15)

    def frames(self) -> Iterator["VideoFrame"]:
        """The chosen frames, in the order in which they are shown."""
        chosen: set[int | None] = set()
        undecoded: list[Any] = []
        for packet, time in self._packets():
            if packet.is_keyframe:
                yield from self._drain(chosen)
                undecoded.clear()
            undecoded.append(packet)
            if self._is_chosen(packet, time):
                chosen.add(packet.pts)
                for needed in undecoded:
                    yield from (one for one in self._decoder.decode(needed) if one.pts in chosen)
                undecoded.clear()
        yield from self._drain(chosen)

    def _packets(self) -> Iterator[tuple[Any, float]]:
        """The picture stream's packets from its first keyframe on, with their times."""
        start = _start_of(self._container)
        for packet in self._container.demux():
            if packet.pts is None:
                packet.pts = packet.dts
            if packet.pts is None:
                continue
            tick = float(packet.time_base)
            time = packet.pts * tick - start
            self.duration = max(self.duration, time + (packet.duration or 0) * tick)
            if packet.size and packet.stream.index == self._stream.index:
                if packet.is_keyframe:
                    self._keyframe_size = packet.size
                if self._keyframe_size:
                    yield packet, time

    def _is_chosen(self, packet: Any, time: float) -> bool:
        """Take a possible cut up to four times in an interval, and any frame after a whole one."""
        cut_size = max(self._keyframe_size / 4, 4 * median(self._recent_sizes))
        self._recent_sizes.append(packet.size)
        may_be_cut = packet.is_keyframe or packet.size > cut_size
        interval = _interval(max(self.duration, _stated_duration(self._container)))
        due = self._last_cut_time + interval / 4 if may_be_cut else self._last_time + interval
        # A trimmed video keeps frames before its start, which are not shown.
        if time + _TIME_TOLERANCE < max(due, 0):
            return False
        self._last_time = time
        if may_be_cut:
            self._last_cut_time = time
        return True

    def _drain(self, chosen: set[int | None]) -> Iterator["VideoFrame"]:
        """Take the frames that the decoder holds back, and reset it."""
        if chosen:
            yield from (frame for frame in self._decoder.decode(None) if frame.pts in chosen)
            self._decoder.flush_buffers()
            chosen.clear()


def _picture(frame: "VideoFrame", stream: "VideoStream", fit: Fit) -> Image.Image:
    width, height = fit(display_size(frame, stream))
    picture = frame.to_image(width=width, height=height, interpolation="AREA")  # type: ignore[no-untyped-call]
    return upright(picture, orientation_of(frame))


def _blocks(metadata: Mapping[str, Any]) -> Blocks:
    """Apple and Android put their own prefixes before the usual names."""
    tags = {
        re.sub(r"^com\.(apple\.quicktime|android)\.", "", name.lower()): value
        for name, value in metadata.items()
    }

    def text(*names: str) -> str:
        return next((tags[name] for name in names if tags.get(name)), "")

    camera = camera_name(text("make", "manufacturer"), text("model"))
    # ISO 6709, as in "+38.7139-009.1394+045.000/"
    location = re.match(r"([+-][\d.]+)([+-][\d.]+)", text("location.iso6709", "location"))
    native = Metadata(
        description=first_caption([text("description"), text("comment")], camera) or None,
        title=first_caption([text("title")], camera),
        keywords=clean_keywords(split_keywords(text("keywords"))) or None,
        taken=timestamp_in(text("creationdate")) or timestamp_in(text("date")),
        created=timestamp_in(text("creation_time")),
        position=parse_position(location[1], location[2]) if location else None,
        camera=camera,
        live_id=text("content.identifier"),
    )
    return Blocks(xmp=text("xmp").encode(), native=native)
