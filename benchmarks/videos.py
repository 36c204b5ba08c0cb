"""Finding moments in videos, and what reading them costs.

python -m benchmarks.videos finding DATA/pascal-sentences
python -m benchmarks.videos cost DATA/camera-files
"""

import argparse
import hashlib
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from benchmarks.harness import publish
from semalign import Searcher
from semalign.index.update import update_index
from semalign.media.pixels import Fit
from semalign.media.videos import choose_moments, read_video
from semalign.sources.loading import read_collection
from semalign.sources.options import SourceOptions

SCENE_SECONDS = 4
SCENES_PER_VIDEO = 4
FRAME_RATE = 5
FRAME_SIZE = (512, 384)
LONG_VIDEO = "long.mp4"
LONG_VIDEO_CLASSES = ("aeroplane", "boat", "train", "tvmonitor", "pottedplant")
LONG_VIDEO_SCENES = 100


def write_slideshow(path: Path, pictures: list[str]) -> None:
    """Each picture fills the frame for some seconds."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FRAME_RATE, {"preset": "veryfast"})
        stream.width, stream.height = FRAME_SIZE
        for picture in pictures:
            filled = ImageOps.fit(Image.open(picture).convert("RGB"), FRAME_SIZE)
            for _ in range(SCENE_SECONDS * FRAME_RATE):
                container.mux(stream.encode(av.VideoFrame.from_image(filled)))
        container.mux(stream.encode(None))


def finding(pascal: Path, scratch: Path) -> None:
    """One random picture of each class is a scene of a video, and its captions are the queries."""
    items = read_collection(pascal, SourceOptions()).items
    shuffled = [items[row] for row in np.random.default_rng(0).permutation(len(items))]
    scenes = list({item.labels[0]: item for item in shuffled}.values())
    library = scratch / "library"
    library.mkdir()
    for start in range(0, len(scenes), SCENES_PER_VIDEO):
        pictures = [item.path for item in scenes[start : start + SCENES_PER_VIDEO]]
        write_slideshow(library / f"{start // SCENES_PER_VIDEO}.mp4", pictures)
    rows = [["Five videos of four scenes", *score(library, scenes)]]

    for number, item in enumerate(shuffled):
        shutil.copy(item.path, library / f"{number}.jpg")
    rows.append(["Among 1,000 stills", *score(library, scenes)])

    others = [item.path for item in shuffled if item.labels[0] in LONG_VIDEO_CLASSES]
    write_slideshow(library / LONG_VIDEO, others[:LONG_VIDEO_SCENES])
    rows.append(
        ["Also a video of 100 scenes of other classes", *score(library, scenes, LONG_VIDEO_CLASSES)]
    )
    header = ["Library", "Queries", "First video is right", "And its moment", "In the top 10"]
    publish("files.md", "finding", header, rows)


def score(library: Path, scenes: list, unasked: tuple[str, ...] = ()) -> list[str]:
    """The number of queries, and the shares of them with each kind of success."""
    index = library.with_name("index")
    update_index(library, index, read_text=False)
    searcher = Searcher(index)
    counts = Counter()
    for number, item in enumerate(scenes):
        video, scene = divmod(number, SCENES_PER_VIDEO)
        for caption in () if item.labels[0] in unasked else item.captions:
            results = searcher.search(caption, k=len(searcher.index))
            first = next(result for result in results if result.kind == "video")
            is_right = first.id == f"{video}.mp4"
            counts["queries"] += 1
            counts["video"] += is_right
            counts["moment"] += is_right and first.time // SCENE_SECONDS == scene
            counts["top"] += f"{video}.mp4" in [result.id for result in results[:10]]
    shares = [f"{counts[name] / counts['queries']:.0%}" for name in ("video", "moment", "top")]
    return [str(counts["queries"]), *shares]


def cost(camera_files: Path, scratch: Path) -> None:
    """A phone's clips are repeated to a minute, without being encoded again."""
    rows = []
    for name, title in (("hevc.mov", "HEVC, 1280 × 720"), ("live.mov", "H.264, 1440 × 1080")):
        path = scratch / name
        repeat_to_a_minute(camera_files / name, path)
        start = time.process_time()
        hashlib.sha256(path.read_bytes())
        *frames, header = read_video(path, Fit(384, 256))
        moments = choose_moments(frames, header.duration)
        ours = time.process_time() - start
        start = time.process_time()
        with av.open(path) as container:
            for _ in container.decode(video=0):
                pass
        whole = time.process_time() - start
        rows.append([title, str(len(moments)), f"{ours:.1f}", f"{whole:.1f}"])
    header = ["A minute of", "Moments", "CPU seconds to read", "To decode whole"]
    publish("files.md", "video-cost", header, rows)


def repeat_to_a_minute(source: Path, path: Path) -> None:
    """Copy a video's picture packets over and over."""
    with av.open(source) as original, av.open(path, "w") as copy:
        template = original.streams.video[0]
        stream = copy.add_stream_from_template(template)
        packets = [packet for packet in original.demux(template) if packet.size]
        first = min(packet.pts for packet in packets)
        length = sum(packet.duration for packet in packets)
        for offset in range(-first, int(60 / template.time_base) - first, length):
            for packet in packets:
                repeated = av.Packet(bytes(packet))
                repeated.pts = packet.pts + offset
                repeated.dts = packet.dts + offset
                repeated.time_base = template.time_base
                repeated.is_keyframe = packet.is_keyframe
                repeated.stream = stream
                copy.mux(repeated)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=["finding", "cost"])
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"finding": finding, "cost": cost}[options.benchmark](options.data, Path(folder))
