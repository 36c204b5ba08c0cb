import json
import shutil

import numpy as np
import pytest
import tiny
from PIL import Image, ImageDraw

from semalign.core.features import Features
from semalign.index.index import Index
from semalign.media.facts import look_at
from semalign.media.likeness import look_distances
from semalign.media.perceptual_hash import HASH_BYTES
from semalign.search.duplicates import WINDOW, alike_pairs, copies, duplicate_groups
from semalign.sources.items import Item
from semalign.sources.loading import read_collection
from semalign.sources.options import SourceOptions


def index_of(items):
    nothing = Features.blank(np.zeros(len(items), bool))
    return Index.of(items, nothing, nothing, None)


def groups_in(folder):
    items = read_collection(folder, SourceOptions()).items
    return [[items[row].id for row in group] for group in duplicate_groups(index_of(items))]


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


def test_the_command_groups_identical_and_shrunk_files(tmp_path, tiny_model, run):
    for seed in range(4):
        tiny.draw("red", "circle", seed, side=300).save(tmp_path / f"{seed}.png")
    flags = ["duplicates", "--in", tmp_path, "--encoder", tiny_model]
    assert json.loads(run(*flags, "--json").out) == []
    halve(tmp_path / "1.png", tmp_path / "small.jpg")
    shutil.copy(tmp_path / "1.png", tmp_path / "twin.png")
    shutil.copy(tmp_path / "2.png", tmp_path / "same.png")
    groups = [["1.png", "small.jpg", "twin.png"], ["2.png", "same.png"]]
    assert json.loads(run(*flags, "--json").out) == groups
    assert run(*flags).out == "1.png\nsmall.jpg\ntwin.png\n\n2.png\nsame.png\n"


@pytest.mark.parametrize(
    "pictures",
    [
        [face(), face(mouth=-1), face(dot="green"), face(skin="orange")],
        [page("Invoice 1041"), page("Receipt 7788"), page("")],
        [page("Dear Ann", ink="#ddd"), page("Call Bob", ink="#ddd")],
        [page("", paper=shade) for shade in ("#fff", "#eee", "#ffd", "#000", "#111")],
        [page("Dear Ann, hello", bar="navy"), page("Call Bob at six", bar="navy")],
    ],
    ids=["faces", "nearly blank", "faint", "flat", "screenshots"],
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


def test_texts_without_pictures_are_no_duplicates():
    assert (
        duplicate_groups(index_of([Item("a", captions=("x",)), Item("b", captions=("y",))])) == []
    )


def test_hashing_finds_what_comparing_all_pairs_finds():
    random = np.random.default_rng(0)
    looks = random.integers(20, 236, (600, HASH_BYTES))
    looks = np.vstack([looks, looks[:200] + random.integers(-3, 4, (200, HASH_BYTES))])
    looks = looks.astype(np.uint8)
    every = {
        (row, int(other))
        for row in range(len(looks))
        for other in np.flatnonzero(np.isfinite(look_distances(looks, looks[[row]])))
        if row < other
    }
    assert len(every) == 200
    assert set(map(tuple, alike_pairs(looks).tolist())) == every


def test_thousands_of_copies_are_one_group_through_few_pairs():
    look = bytes(range(144)) * 2
    items = [
        Item(str(n), path="gone.jpg", digest=str(n // 2), perceptual_hash=look) for n in range(3000)
    ]
    index = index_of(items)
    assert duplicate_groups(index) == [list(range(3000))]
    assert len(alike_pairs(index.catalogue.perceptual_hashes())) <= WINDOW * 3000


def test_the_very_file_comes_before_its_copies(tmp_path):
    face().save(tmp_path / "c.png")
    face().save(tmp_path / "b.bmp")
    halve(tmp_path / "c.png", tmp_path / "a.jpg")
    face(skin="orange").save(tmp_path / "d.png")
    items = read_collection(tmp_path, SourceOptions()).items
    found = copies(index_of(items), look_at(tmp_path / "c.png"), items[2].digest, range(4))
    assert [items[row].id for row in found] == ["c.png", "b.bmp", "a.jpg"]
