"""Google Takeout, in any language and in several parts."""

import pytest

NOON = "1600000000"  # 2020-09-13 12:26 UTC


def record(caption="Café", title="", seconds=NOON, **more):
    return {"title": title, "description": caption, "photoTakenTime": {"timestamp": seconds}} | more


@pytest.mark.parametrize(
    ("image", "side_file"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.JPG", "a.JPG.supplemental-metadata.json"),
        ("a.jpg", "a.jpg.suppl.json"),
        ("a.jpg", "a.jpg.métadonnées supplémentaires.json"),
        ("a.MP.jpg", "a.MP.jpg..json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a(1).jpg.json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("a-1-ha editado.jpg", "a-1.HEIC.json"),
        ("a-modifie\u0301(1).jpg", "a.jpg(1).json"),
        ("a-編集済み.jpg", "a.jpg.json"),
        ("cafe\u0301.jpg", "café.jpg.json"),
        ("n" * 47 + ".jpg", "n" * 46 + ".json"),
        ("n" * 44 + ".jpg", "n" * 44 + ".j.json"),
    ],
)
def test_a_record_finds_its_picture(tmp_path, draw, put, scan, image, side_file):
    draw(tmp_path, image)
    put({side_file: record(title="a")})
    (item,) = scan().items.values()
    assert (item.text, item.columns) == ("Café", {"date": "2020-09-13"})


def test_a_record_goes_to_no_other_picture(tmp_path, draw, put, scan):
    long = "n" * 46
    draw(tmp_path, "a.jpg", "a.png", "a(1).jpg", "a-2.jpg", f"{long}1.jpg", f"{long}2.jpg")
    put({"a.json": record("A", "a.png"), f"{long}.json": record("Two", f"{long}2-long.jpg")})
    put({f"{long}(1).json": record("One", f"{long}1-long.jpg")})
    captioned = {name: caption for name, caption in scan().captions.items() if caption}
    assert captioned == {"a.png": "A", f"{long}1.jpg": "One", f"{long}2.jpg": "Two"}


def test_parts_share_their_albums_and_give_no_labels(tmp_path, draw, put, scan):
    one, two = (f"{part}/Google Fotos/Fotos von 2019" for part in ("Takeout", "Takeout 2"))
    draw(tmp_path, f"{one}/1.jpg", f"{two}/2.jpg", f"{one}/2-bearbeitet.jpg", f"{one}/Rom/1.jpg")
    put({f"{two}/1.jpg.json": record("Bus"), f"{two}/2.jpg.json": record("Cat")})
    found = scan()
    assert list(found.captions.values()) == ["Bus", "Cat", "", "Cat"]
    assert not any(found.labels.values())
    assert "passed over" not in found.notes


def test_a_picture_does_not_take_the_record_of_its_namesake(tmp_path, draw, put, scan):
    draw(tmp_path, "mine/2019/1.jpg", "yours/2019/1.jpg")
    put({"mine/2019/1.jpg.json": record()})
    assert list(scan().captions.values()) == ["Café", ""]


@pytest.mark.parametrize("flag", ["trashed", "inLockedFolder"])
def test_locked_and_deleted_pictures_are_left_out_and_counted(tmp_path, draw, put, scan, flag):
    draw(tmp_path, "1/Rom/a.jpg", "1/Papierkorb/b.jpg", "1/Papierkorb/b-bearbeitet.jpg")
    put({"1/Rom/a.jpg.json": record(**{flag: False})})
    put({"2/Papierkorb/b.jpg.json": record(**{flag: True})})
    found = scan()
    assert list(found.items) == ["1/Rom/a.jpg"]
    assert "locked or deleted pictures are left out (2)" in found.notes
    put({"captions.csv": "image,text\n1/Papierkorb/b.jpg,Mine\n"})
    assert list(scan().items) == ["1/Rom/a.jpg"]


def test_the_bin_is_left_out_even_without_its_records(tmp_path, draw, scan):
    found = scan(draw(tmp_path, "Photos from 2020/a.jpg", "Trash/b.jpg"))
    assert list(found.items) == ["Photos from 2020/a.jpg"]
    assert "left out (1)" in found.notes


def test_the_camera_keeps_its_local_date_and_its_caption(tmp_path, draw, put, scan):
    draw(tmp_path, "a.jpg", DateTimeOriginal="2020:09:14 01:26:40", ImageDescription="A bus")
    put({"a.jpg.json": record("")})
    item = scan().items["a.jpg"]
    assert (item.text, item.columns["date"]) == ("A bus", "2020-09-14")


def test_a_record_gives_the_place_and_the_people_but_no_boilerplate(tmp_path, draw, put, scan):
    draw(tmp_path, "a.jpg")
    nowhere, lisbon = {"latitude": 0.0, "longitude": 0.0}, {"latitude": 38.72, "longitude": -9.14}
    people = [{"name": "Ana"}, {"name": "Rex"}]
    put({"a.jpg.json": record("SONY DSC", geoData=nowhere, geoDataExif=lisbon, people=people)})
    item = scan().items["a.jpg"]
    assert (item.text, item.columns["country"], item.columns["people"]) == (
        "",
        "Portugal",
        "Ana|Rex",
    )


@pytest.mark.parametrize(
    "damaged",
    [
        pytest.param('{"trashed": true, "descr', id="cut short"),
        pytest.param(record("n" * 9 * 2**20, inLockedFolder=True), id="oversized"),
    ],
)
def test_a_record_that_cannot_be_read_still_hides_its_picture(tmp_path, draw, put, scan, damaged):
    draw(tmp_path, "a.jpg", "b.jpg")
    put({"a.jpg.json": damaged, "b.jpg.supplemental-metadata.json": '{"trashed": false, "descr'})
    found = scan()
    assert list(found.items) == ["b.jpg"]
    assert "left out (1): a.jpg" in found.notes
    assert "b.jpg.supplemental-metadata.json" in found.notes


def test_a_bin_in_any_language_hides_its_pictures_without_records(tmp_path, draw, put, scan):
    draw(tmp_path, "Rom/a.jpg", "Rom/b.jpg", "Fotos von 2019/c.jpg", "Fotos von 2019/d.jpg")
    draw(tmp_path, "Papierkorb/e.jpg", "Papierkorb/f.jpg", "Papierkorb/g.jpg")
    put({"Rom/a.jpg.json": record(), "Fotos von 2019/c.jpg.json": record(trashed=True)})
    put({"Papierkorb/e.jpg.json": record(trashed=True), "Papierkorb/f.jpg.json": ""})
    assert list(scan().items) == ["Fotos von 2019/d.jpg", "Rom/a.jpg", "Rom/b.jpg"]
