"""Transcoding a video as it is played, for a browser that lacks its codec."""

from collections.abc import Generator, Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from semalign.media import isolation
from semalign.media.decoding import open_media
from semalign.media.formats import UnreadableError
from semalign.media.pixels import Fit, upright, upright_size
from semalign.media.videos import display_size, open_video, orientation_of, seek, time_of

PLAYED_SIDE = 1280
MAX_FRAME_RATE = 30

_MILLISECOND = Fraction(1, 1000)
_MUXER_OPTIONS = {"live": "1", "cluster_time_limit": "500"}
_ENCODER_OPTIONS = {"deadline": "realtime", "cpu-used": "-8", "crf": "10", "b": "2500k"}


def transcode(path: str | Path, start: float = 0) -> Generator[bytes, None, None]:
    """A WebM stream (VP8 and Opus) of a video from `start` seconds on, which is its 0:00.

    It is made as fast as it is read, and closing the generator stops the work.

    Raises:
        UnreadableError: The file is no video that can be decoded.
    """
    with open_media(path) as media:
        if not media.video_type:
            raise UnreadableError("is not a video")
        with closing(isolation.iterate(_chunks, media.source, start)) as chunks:
            yield from filter(None, chunks)


def _chunks(source: Path, start: float) -> Iterator[bytes]:
    """What the muxer has written after each frame, which is often nothing."""
    import av

    written: list[bytes] = []
    sink: Any = SimpleNamespace(write=written.append)
    with (
        open_video(source) as (container, stream),
        av.open(sink, "w", format="webm", options=_MUXER_OPTIONS) as output,
    ):
        stream.thread_type = "AUTO"
        sounds = [sound for sound in container.streams.audio if sound.codec_context][:1]
        encoder = _Encoder(output, stream, has_sound=bool(sounds))
        seek(container, stream, start)
        for frame in container.decode(stream, *sounds):
            time = time_of(frame, container) - start
            if time >= 0 and isinstance(frame, av.VideoFrame):
                encoder.add_picture(frame, time)
            elif time >= 0:
                encoder.add_sound(frame, time)
            yield b"".join(written)
            written.clear()
        encoder.flush()
    yield b"".join(written)


class _Encoder:
    """The output's streams. They start with the first picture, which tells their size."""

    def __init__(self, output: Any, source_stream: Any, has_sound: bool) -> None:
        self._output = output
        self._source_stream = source_stream
        self._video = output.add_stream("libvpx", MAX_FRAME_RATE, _ENCODER_OPTIONS)
        self._video.codec_context.time_base = _MILLISECOND
        self._video.thread_count = 1  # libvpx's threads spin while they wait for a busy core.
        self._audio = output.add_stream("libopus", 48_000) if has_sound else None
        self._last_time: float | None = None

    def add_picture(self, frame: Any, time: float) -> None:
        import av

        if self._last_time is not None and time - self._last_time < 0.9 / MAX_FRAME_RATE:
            return
        size = Fit(PLAYED_SIDE)(display_size(frame, self._source_stream))
        orientation = orientation_of(frame)
        if self._last_time is None:
            self._video.width, self._video.height = upright_size(size, orientation)
        self._last_time = time
        picture = upright(frame.to_image(width=size[0], height=size[1]), orientation)
        turned = av.VideoFrame.from_image(picture)  # type: ignore[no-untyped-call]
        turned.time_base = _MILLISECOND
        turned.pts = round(time / _MILLISECOND)
        self._output.mux(self._video.encode(turned))

    def add_sound(self, frame: Any, time: float) -> None:
        if self._audio and self._last_time is not None:
            frame.pts = round(time / frame.time_base)
            self._output.mux(self._audio.encode(frame))

    def flush(self) -> None:
        if self._last_time is None:
            raise UnreadableError("has no frames from that time on")
        for stream in self._output.streams:
            self._output.mux(stream.encode(None))
