"""Nothing outside a source becomes a caption or a download."""

import os
from dataclasses import replace

import pytest

from semalign.core.errors import InputError
from semalign.sources.originals import open_original


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "secret"),
        ("a.png.json", {"description": "secret", "photoTakenTime": {}}),
        ("captions.csv", "image,text\na.png,secret\n"),
        ("manifest.csv", "image,text\na.png,secret\n"),
        ("CREDIT.txt", "secret"),
    ],
)
def test_a_text_that_links_out_is_named_and_not_read(tmp_path, draw, put, scan, name, content):
    source = draw(tmp_path / "in", "a.png")
    put({f"private/{name}": content})
    (source / name).symlink_to(tmp_path / "private" / name)
    found = scan(source)
    assert (found.captions, found.credit) == ({"a.png": ""}, "")
    assert f"links lead out of the source (1): {name}" in found.notes


def test_a_linked_namesake_does_not_vouch_for_a_text(tmp_path, draw, put, scan):
    source = draw(tmp_path / "in", "a.png")
    put({"secret.txt": "secret"})
    for suffix in ("txt", "mov"):
        (source / f"a.{suffix}").symlink_to(tmp_path / f"secret.{suffix}")
    assert scan(source).captions == {"a.png": ""}


def test_a_linked_picture_keeps_its_own_caption(tmp_path, draw, put, scan):
    draw(tmp_path, "disk/a.png", "more/b.png", "in/c.png")
    put({"disk/a.txt": "A", "more/b.txt": "B", "in/texts/words": "C"})
    links = {
        "x.png": "../disk/a.png",
        "x.txt": "../disk/a.txt",
        "m": "../more",
        "c.txt": "texts/words",
    }
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(target)
    found = scan(tmp_path / "in")
    assert found.captions == {"c.png": "C", "m/b.png": "B", "x.png": "A"}
    assert "links lead out of the source (3): m, x.png, x.txt" in found.notes


def test_rows_that_lead_out_are_counted_and_named(tmp_path, draw, put, scan):
    draw(tmp_path, "in/a.png", "b.png")
    (tmp_path / "in/c.png").symlink_to("../b.png")
    put({"in/manifest.csv": "image\na.png\n../b.png\nc.png\n"})
    assert "outside the source (2): ../b.png, c.png" in scan(tmp_path / "in/manifest.csv").notes


@pytest.mark.parametrize("change", ["link", "other picture", "pipe", "gone"])
def test_only_the_indexed_picture_is_opened(tmp_path, draw, put, scan, change):
    path = draw(tmp_path / "in", "a.png") / "a.png"
    item = scan(path.parent).items["a.png"]
    path.touch()
    with open_original(item) as file:
        assert file.read() == path.read_bytes()
    path.unlink()
    if change == "link":
        put({"secret.txt": "secret"})
        path.symlink_to(tmp_path / "secret.txt")
    elif change == "other picture":
        (draw(tmp_path, "b.png") / "b.png").rename(path)
        scan(path.parent)
    elif change == "pipe" and hasattr(os, "mkfifo"):
        os.mkfifo(path)
    with pytest.raises(InputError, match=r"^a\.png "):
        open_original(item)


@pytest.mark.parametrize("target", ["private/b.mov", "in/notes.txt"])
def test_a_companion_is_opened_unless_it_became_a_link_elsewhere(tmp_path, draw, put, scan, target):
    source = draw(tmp_path / "in", "a.png")
    video = source / "a.mov"
    item = replace(scan(source).items["a.png"], companions=(str(video),), source=str(source))
    put({"in/a.mov": "video", target: "secret"})
    with open_original(item, str(video)) as file:
        assert file.read() == b"video"
    video.unlink()
    video.symlink_to(tmp_path / target)
    with pytest.raises(InputError, match="has changed"):
        open_original(item, str(video))
