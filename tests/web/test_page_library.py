"""A whole library on the page: videos, printed text, duplicates, and disks that come and go."""

import shutil

import pytest
from controls import button, choose_filter, message, tile
from media_files import write_video
from PIL import Image
from playwright.sync_api import expect
from tiny import draw, draw_collection
from web.serving import client_of, get, rescan

from semalign.web.session import Session

PLAYS = "video => new Promise((resolve) => video.requestVideoFrameCallback(resolve))"
COLOUR = """video => {
    const canvas = new OffscreenCanvas(9, 9).getContext("2d");
    canvas.drawImage(video, 0, 0, 9, 9);
    return [...canvas.getImageData(4, 4, 1, 1).data];
}"""


@pytest.mark.parametrize(
    ("name", "codec", "route"),
    [("clip.webm", "libvpx", "original"), ("clip.avi", "mpeg4", "playback")],
)
def test_a_video_shows_its_best_moment_and_plays_from_there(
    visit, scanned, tmp_path, name, codec, route
):
    source = tmp_path / "photos"
    draw_collection(source, 6)
    frames = [draw("red", "circle")] * 50 + [draw("blue", "circle")] * 100
    write_video(source / name, frames, codec=codec)
    session = scanned(source)
    page = visit(session, "text=blue")
    expect(tile(page, name).locator(".badge")).to_contain_text("/ 0:15")
    thumbnail = tile(page, name).locator("img")
    expect(thumbnail).to_have_js_property("naturalWidth", 64)
    red, _, blue, _ = thumbnail.evaluate(COLOUR)
    assert blue > red

    tile(page, name).get_by_role("link").click()
    video = page.locator("video")
    page.wait_for_function("() => document.querySelector('video').readyState >= 2")
    video.evaluate(PLAYS)
    red, _, blue, _ = video.evaluate(COLOUR)
    assert blue > red
    assert f"api/{route}" in video.get_attribute("src")


def test_printed_text_shows_the_words_that_matched(visit, tmp_path, tiny_model, monkeypatch):
    source = tmp_path / "photos"
    draw_collection(source, 3)

    def read_printed_text(index, *_):
        return {index.catalogue.digests()[0]: "Thank you for shopping\nACME Hardware\nTotal 12.50"}

    monkeypatch.setattr("semalign.index.update.read_printed_text", read_printed_text)
    session = Session.of_sources([source], encoder=str(tiny_model))
    page = visit(session, "text=hardware+12.50")
    expect(tile(page, "000.png").locator("mark")).to_have_text(["Hardware", "12.50"])
    expect(tile(page, "000.png").locator(".why")).to_have_text("Text in picture")


def test_places_people_cameras_kinds_and_sources_are_facets(visit, scanned, tmp_path, audit):
    draw_collection(tmp_path / "phone", 4)
    write_video(tmp_path / "phone/clip.mp4", [draw("red", "bar")] * 3)
    draw_collection(tmp_path / "camera", 4, start=4)
    (tmp_path / "camera/manifest.csv").write_text(
        "image,city,people,camera\n004.png,Lisbon,Ana|Rui,X100\n005.png,Lisbon,Ana,X100\n"
        "006.png,Porto,,X100\n007.png,,,\n"
    )
    page = visit(scanned(tmp_path / "phone", tmp_path / "camera"))
    expect(page.locator("#summary")).to_have_text("9 pictures")
    for column, value, count in [
        ("Source", "camera", "4 pictures"),
        ("Camera", "X100", "3 pictures"),
        ("City", "Lisbon", "2 pictures"),
        ("People", "Rui", "1 picture"),
    ]:
        choose_filter(page, column, value)
        expect(page.locator("#summary")).to_have_text(count)
    audit(page)
    page.get_by_role("link", name="semalign").click()
    choose_filter(page, "Kind", "video")
    expect(tile(page, "phone:clip.mp4")).to_be_visible()
    expect(page.locator(".tile")).to_have_count(1)


def test_an_unplugged_disk_is_marked_and_loses_nothing(visit, scanned, tmp_path):
    draw_collection(tmp_path / "laptop", 3)
    draw_collection(tmp_path / "disk", 3)
    draw("blue", "bar").save(tmp_path / "disk/only.png")
    scanned(tmp_path / "disk")
    (tmp_path / "disk").rename(tmp_path / "drawer")
    session = scanned(tmp_path / "laptop", tmp_path / "disk")

    page = visit(session, "text=blue")
    expect(page.locator("#offline")).to_contain_text(f"plug in {tmp_path / 'disk'}")
    expect(tile(page, "disk:only.png").get_by_title("Offline: plug in disk")).to_be_visible()
    expect(tile(page, "disk:only.png").locator("img")).to_have_js_property("naturalWidth", 64)
    tile(page, "disk:only.png").get_by_role("link").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"Plug in {tmp_path / 'disk'}")
    page.get_by_label("Add a label").fill("keep")
    page.keyboard.press("Enter")
    expect(message(page)).to_contain_text("Added “keep”")

    client = client_of(session)
    assert rescan(client)["error"] == ""
    (tmp_path / "drawer").rename(tmp_path / "disk")
    expect(page.locator("#media .full")).to_have_js_property("naturalWidth", 64)
    expect(page.locator("#offline")).to_be_empty()
    assert rescan(client)["changes"].get("encoded", 0) == 0
    assert get(client, "ids", where="label=keep") == ["disk:only.png"]


def test_a_file_that_has_gone_keeps_its_thumbnail_and_says_so(visit, album):
    (album.source / "000.png").unlink()
    page = visit(album.session, "item=000.png")
    expect(page.get_by_role("dialog")).to_contain_text("moved, changed or deleted")
    expect(page.locator("#media img").first).to_have_js_property("naturalWidth", 64)


def test_duplicates_stand_at_one_scale_after_the_one_to_keep(visit, album, audit):
    picture = draw("red", "cross", seed=50, side=512)
    picture.resize((256, 256), Image.Resampling.LANCZOS).save(album.source / "a-small.png")
    picture.save(album.source / "b-large.png")
    shutil.copy(album.source / "b-large.png", album.source / "c-same.png")
    rescan(album.client)
    page = visit(album.session, "view=duplicates")
    expect(page.locator(".copy p")).to_have_text(["b-large.png", "c-same.png", "a-small.png"])
    expect(page.locator(".verdict")).to_have_text(["Keep", "Identical file", "Smaller copy, 50%"])
    frames = [frame.bounding_box() for frame in page.locator(".copy .frame").all()]
    assert len({(frame["y"], frame["width"], frame["height"]) for frame in frames}) == 1
    audit(page)
    button(page, "Select 2 extra copies").click()
    expect(page.get_by_label("Select b-large.png")).not_to_be_checked()
    expect(page.locator("#selected")).to_have_text("2 selected")
    (album.source / "b-large.png").unlink()
    page.reload()
    expect(page.locator(".copy p")).to_have_text(["c-same.png", "a-small.png"])
