"""Finding items by their own words, under a model that makes nothing of them."""

from dataclasses import replace

import pytest

from semalign import Searcher
from semalign.index.header import Header
from semalign.index.writer import write_index

FIELDS = {
    "hut": {"texts": ("hut house structure",)},
    "garden": {"texts": ("house with garden",)},
    "houses": {"texts": ("houses buildings",)},
    "house": {"texts": ("house building home",)},
    "hands": {"texts": ("heart hands love support thanks",)},
    "heart": {"texts": ("red heart love like valentines",)},
    **{
        name: {"texts": (f"{name} like valentines love heart",)}
        for name in ("kiss", "letter", "couple")
    },
    "pizza": {"texts": ("pizza cheese slice",)},
    "show": {"texts": ("show me the way",)},
    "tea": {"texts": ("un thé vert",)},
    "hare": {"texts": ("ein Hase",)},
    "ears": {"texts": ("it has the ears",)},
    "dog": {"texts": ("개",)},
    "flag": {"texts": ("Paris 🇫🇷",)},
    "second": {"texts": ("a wall", "Ottilie and a wall")},
    "labelled": {"labels": ("Sea-Otter",)},
    "placed": {"columns": {"town": "Łódź"}},
    "named": {"image": "2019/IMG_0042.JPG"},
    "neighbour": {"image": "2019/IMG_0043.JPG"},
    "inventory": {"id": "AB-77/x"},
}


@pytest.fixture(scope="module")
def searcher(trained, tmp_path_factory):
    index, folder = Searcher(trained.folder / "data/index").index, tmp_path_factory.mktemp("words")
    items = index.catalogue.items(range(len(index)))
    for row, fields in enumerate(FIELDS.values()):
        items[row] = replace(items[row], **fields)
    features = trained.items.image.features, trained.items.text.features
    write_index(folder, items, *features, index.model, Header())
    return Searcher(folder)


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("show me a pizza", ["pizza"]), ("PIZZAS", ["pizza"]), ("thé", ["tea"]), ("Hase", ["hare"]),
        ("개", ["dog"]), ("🇫🇷", ["flag"]), ("🇩🇪", []), ("lodz", ["placed"]),
        ("ottilie", ["second"]), ("sea otters", ["labelled"]), ("IMG_0042", ["named"]),
        ("img_0042.jpg", ["named"]), ("2019/IMG_0043.JPG", ["neighbour"]),
        ("AB-77/x", ["inventory"]), ('"pizza" (slice*', ["pizza"]),
        ("caption: NEAR(", []), ("-", []),
    ],
)  # fmt: skip
def test_the_matches_are_the_items_that_hold_the_words(searcher, query, names):
    found = searcher.search(query, matches=True)
    rows = [searcher.index.catalogue.row(result.id) for result in found]
    assert rows == [list(FIELDS).index(name) for name in names]


@pytest.mark.parametrize("name", ["house", "houses", "hut", "garden", "heart"])
def test_the_item_that_the_words_name_precedes_those_that_mention_them(searcher, name):
    query = {"garden": "house with garden"}.get(name, name)
    assert searcher.search(query)[0].text == FIELDS[name]["texts"][0]


def test_a_result_tells_its_share_of_the_words(searcher):
    shares = {r.text: r.word_match for r in searcher.search("house with a garden", k=100)}
    assert (shares["house with garden"], shares["houses buildings"]) == (1, 0.5)
    assert shares["un thé vert"] == 0
