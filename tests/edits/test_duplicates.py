"""A duplicate is safe to delete."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import tiny
from edits.library import invoice, label, photo, retag
from PIL import ExifTags, Image, ImageDraw, ImageFilter

from semalign.core.features import Features
from semalign.index.index import Index
from semalign.media.copies import WINDOW, PictureFile, alike_pairs, copies_among, copy_groups
from semalign.media.perceptual_hash import HASH_BYTES, hash_distances
from semalign.media.reading import facts_of
from semalign.search.duplicates import copies, duplicate_groups, picture_file
from semalign.sources.items import Item


def items_in(folder):
    facts = facts_of(sorted(map(str, folder.iterdir())))
    return [
        Item(Path(path).name, "", path, known.digest, known.perceptual_hash)
        for path, known in sorted(facts.items())
    ]


def index_of(items):
    nothing = Features.blank(np.zeros(len(items), bool))
    return Index.of(items, nothing, nothing)


def groups_of(items):
    return [[items[row].id for row in group] for group in duplicate_groups(index_of(items))]


def groups_in(folder):
    return groups_of(items_in(folder))


def halve(path, out):
    with Image.open(path) as picture:
        picture.reduce(2).save(out, quality=60)


def page(text, ink="black", paper="white", bar=None):
    picture = Image.new("RGB", (600, 400), paper)
    pen = ImageDraw.Draw(picture)
    pen.rectangle([0, 0, 600, 60], bar or paper)
    pen.text((50, 200), text, ink, font_size=16)
    return picture


def face(mouth=1, dot="red", skin="gold"):
    picture = Image.new("RGB", (128, 128), "white")
    pen = ImageDraw.Draw(picture)
    pen.ellipse([10, 10, 118, 118], skin, "black", 3)
    pen.line([52, 90, 64, 90 + 3 * mouth, 76, 90], "black", 3)
    pen.ellipse([58, 58, 70, 70], dot)
    return picture


def stars(seed):
    random = np.random.default_rng(seed)
    sky = np.full((600, 800), 8, np.uint8)
    sky[random.integers(0, 600, 150), random.integers(0, 800, 150)] = random.integers(60, 255, 150)
    return Image.fromarray(sky)


def white_logo(shape):
    logo = Image.new("RGBA", (256, 256))
    getattr(ImageDraw.Draw(logo), shape)((40, 40, 216, 216), fill="white", width=16)
    return logo


def test_the_command_puts_the_best_file_first_and_prints_sizes(scan, run):
    for number in range(4):
        photo(f"photos/{number}.png", number, side=300)
    photo("disk/other.png", 5)
    scan("photos", "disk")
    assert json.loads(run("duplicates", "--in", "photos", "--json").out) == []
    halve("photos/1.png", "photos/0-small.jpg")
    photo("photos/0-lossy.jpg", 1, side=300)
    shutil.copy("photos/1.png", "photos/twin.png")
    group = ["1.png", "twin.png", "0-lossy.jpg", "0-small.jpg"]
    assert json.loads(run("duplicates", "--in", "photos", "--json").out) == [group]
    size = Path("photos/1.png").stat().st_size
    assert run("duplicates", "--in", "photos").out.startswith(
        f"1.png\t300 x 300\t{size:,} bytes\tkeep\ntwin.png\t300 x 300\t{size:,} bytes\tidentical\n"
    )

    halve("photos/2.png", "disk/2.jpg")
    printed = run("duplicates", "--in", "photos", "--in", "disk", "--json", "--details").out
    assert [(r["id"], r["width"], r["keep"]) for r in json.loads(printed)[1]] == [
        ("photos:2.png", 300, True),
        ("disk:2.jpg", 150, False),
    ]


def dated(path, side=160):
    """Picture 1, with the day and the place at which it was taken."""
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2019:06:01 12:00:00"
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (38, 43, 0), 3: "W", 4: (9, 8, 0)})
    tiny.draw(*tiny.KINDS[1], seed=1).resize((side, side)).save(path, quality=90, exif=exif)


def details(run):
    [group] = json.loads(run("duplicates", "--in", "photos", "--details").out)
    return [(record["id"], record["only_here"]) for record in group]


@pytest.mark.parametrize(
    ("labelled", "name", "kept"),
    [
        ("b.jpg", "Holiday", "b.jpg"),
        ("b.jpg", "Trash art", "b.jpg"),
        ("b.jpg", "To delete", "a.jpg"),
        ("a.jpg", "To delete", "b.jpg"),
    ],
)
def test_among_equals_the_file_with_the_users_label_is_kept(scan, run, labelled, name, kept):
    photo("photos/a.jpg", 1)
    photo("photos/b.jpg", 1)
    retag("photos/a.jpg")
    label(scan(), [labelled], name)
    assert details(run)[0] == (kept, [])


def test_metadata_outweighs_idle_bytes_but_not_pixels(scan, run):
    Path("photos").mkdir()
    dated("photos/b.jpg")
    tiny.draw(*tiny.KINDS[1], seed=1).resize((160, 160)).save("photos/a.jpg", quality=90)
    retag("photos/a.jpg", "0" * 5000)
    scan()
    assert details(run) == [("b.jpg", []), ("a.jpg", [])]
    dated("photos/b.jpg", side=80)
    label(scan(), ["b.jpg"], "Holiday")
    assert details(run) == [("a.jpg", []), ("b.jpg", ["date", "labels", "place"])]


@pytest.mark.parametrize(
    "pictures",
    [
        [face(), face(mouth=-1), face(dot="green"), face(skin="orange")],
        [page("Invoice 1041"), page("Receipt 7788"), page("")],
        [page("Dear Ann", ink="#ddd"), page("Call Bob", ink="#ddd")],
        [page("", paper=shade) for shade in ("#fff", "#eee", "#ffd", "#000", "#111")],
        [page("Dear Ann, hello", bar="navy"), page("Call Bob at six", bar="navy")],
        [page(f"Your code is {code}", bar="navy") for code in (481516, 481576, 431516)],
        [invoice(total) for total in ("1,238.50", "1,236.50", "1,233.50")],
    ],
    ids=["faces", "nearly blank", "faint", "flat", "screenshots", "codes", "invoices"],
)
def test_a_detail_or_a_colour_makes_another_picture(tmp_path, pictures):
    for number, picture in enumerate(pictures):
        picture.save(tmp_path / f"{number}.png")
    halve(tmp_path / "0.png", tmp_path / "copy.jpg")
    assert groups_in(tmp_path) == [["0.png", "copy.jpg"]]


def test_a_lone_pair_is_found(tmp_path):
    tiny.draw("blue", "bar", side=200).save(tmp_path / "a.png")
    halve(tmp_path / "a.png", tmp_path / "b.jpg")
    assert groups_in(tmp_path) == [["a.png", "b.jpg"]]


@pytest.mark.parametrize(
    "pictures",
    [
        [stars(0), stars(1)],
        [white_logo(shape) for shape in ("ellipse", "rectangle", "line")],
        [face(), face().filter(ImageFilter.GaussianBlur(1))],
        [Image.new("RGB", size, "grey") for size in [(200, 100), (100, 200)]],
    ],
    ids=["stars", "white logos", "blurred", "shapes"],
)
def test_look_alikes_are_no_copies(tmp_path, pictures):
    for number, picture in enumerate(pictures):
        picture.save(tmp_path / f"{number}.png")
    pictures[0].save(tmp_path / "copy.tif")
    assert list(map(sorted, groups_in(tmp_path))) == [["0.png", "copy.tif"]]


@pytest.mark.parametrize("suffix", ["gif", "tif"])
def test_every_frame_counts(tmp_path, suffix):
    endings = {"a": [face(-1)], "b": [face(dot="green")], "c": [], "d": [face(-1)]}
    for name, frames in endings.items():
        path = tmp_path / f"{name}.{suffix}"
        face().save(path, save_all=True, append_images=frames, comment=name, description=name)
    assert groups_in(tmp_path) == [[f"a.{suffix}", f"d.{suffix}"]]


def test_a_thumbnail_does_not_join_two_pages(tmp_path):
    invoice("1,238.50").save(tmp_path / "a.png")
    invoice("1,236.50").save(tmp_path / "b.png")
    invoice("1,238.50").resize((100, 140)).save(tmp_path / "small.jpg")
    assert [len(group) for group in groups_in(tmp_path)] == [2]


def test_a_link_is_no_copy(tmp_path):
    path = photo(tmp_path / "c.jpg", 1)
    (tmp_path / "a.jpg").symlink_to(path)
    (tmp_path / "d.jpg").hardlink_to(path)
    assert groups_in(tmp_path) == []
    shutil.copy(path, tmp_path / "e.jpg")
    assert groups_in(tmp_path) == [["c.jpg", "e.jpg"]]


@pytest.mark.parametrize("spoil", [os.remove, lambda path: photo(path, 2)], ids=["gone", "changed"])
def test_a_file_that_is_not_as_indexed_is_in_no_group(tmp_path, spoil):
    for name in "abc":
        photo(tmp_path / f"{name}.jpg", 1)
    items = items_in(tmp_path)
    spoil(tmp_path / "a.jpg")
    assert groups_of(items) == [["b.jpg", "c.jpg"]]


def test_videos_and_unreadable_files_are_copies_only_by_their_digests(tmp_path):
    face().save(tmp_path / "a.png")
    face().save(tmp_path / "b.bmp")
    one, other = map(picture_file, items_in(tmp_path))
    assert copies_among(one, [other._replace(file=b"damaged"), other]) == [1]
    videos = [file._replace(kind="video") for file in (one, other, one)]
    assert copy_groups(videos) == [[0, 2]]


def test_texts_without_pictures_are_no_duplicates():
    assert groups_of([Item("a", captions=("x",)), Item("b", captions=("y",))]) == []


def test_hashing_finds_what_comparing_all_pairs_finds():
    random = np.random.default_rng(0)
    hashes = random.integers(20, 236, (600, HASH_BYTES))
    hashes = np.vstack([hashes, hashes[:200] + random.integers(-3, 4, (200, HASH_BYTES))])
    hashes = hashes.astype(np.uint8)
    every = {
        (row, int(other))
        for row in range(len(hashes))
        for other in np.flatnonzero(np.isfinite(hash_distances(hashes, hashes[[row]])))
        if row < other
    }
    assert len(every) == 200
    assert set(map(tuple, alike_pairs(hashes).tolist())) == every


def test_thousands_of_copies_are_one_group_through_few_pairs():
    tiny_image = bytes(range(144)) * 2
    files = [PictureFile("a.jpg", "digest", tiny_image)] * 3000
    assert copy_groups(files) == [list(range(3000))]
    hashes = np.tile(np.frombuffer(tiny_image, np.uint8), (3000, 1))
    assert len(alike_pairs(hashes)) <= WINDOW * 3000


def test_the_very_file_comes_before_its_copies(tmp_path):
    page("Total 1,238.50").save(tmp_path / "c.png")
    page("Total 1,238.50").save(tmp_path / "b.bmp")
    halve(tmp_path / "c.png", tmp_path / "a.jpg")
    page("Total 1,236.50").save(tmp_path / "d.png")
    items = items_in(tmp_path)
    found = copies(index_of(items), picture_file(items[2]), range(4))
    assert [items[row].id for row in found] == ["c.png", "b.bmp", "a.jpg"]
