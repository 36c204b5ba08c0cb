"""Finding items by their own words, under a model that makes nothing of them."""

from dataclasses import replace

import pytest

from semalign import Searcher
from semalign.index.writer import write_project_index
from semalign.search import fulltext

FIELDS = {
    "hut": {"captions": ("hut house structure",)},
    "garden": {"captions": ("house with garden",)},
    "houses": {"captions": ("houses buildings",)},
    "house": {"captions": ("house building home",)},
    "hands": {"captions": ("heart hands love support thanks",)},
    "heart": {"captions": ("red heart love like valentines",)},
    **{
        name: {"captions": (f"{name} like valentines love heart",)}
        for name in ("kiss", "letter", "couple")
    },
    "pizza": {"captions": ("pizza cheese slice",)},
    "show": {"captions": ("show me the way",)},
    "tea": {"captions": ("un thé vert",)},
    "hare": {"captions": ("ein Hase",)},
    "ears": {"captions": ("it has the ears",)},
    "dog": {"captions": ("개",)},
    "flag": {"captions": ("Paris 🇫🇷",)},
    "second": {"captions": ("a wall", "Ottilie and a wall")},
    "labelled": {"labels": ("Sea-Otter",)},
    "placed": {"columns": {"town": "Łódź"}},
    "phone": {"columns": {"camera": "Apple iPhone 12"}},
    "abroad": {"columns": {"city": "Setúbal"}},
    "receipt": {"printed": "ACME HARDWARE\nHammer 7.25\nTOTAL RM12.50"},
    "dearer": {"printed": "ACME HARDWARE\n12 nails at 50\nTOTAL 1,304.00"},
    "misread": {"printed": "BAKERY B0LT\nTOTAL 3,10"},
    "long": {"captions": ("walrus " + "and so on " * 10_000,)},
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
    write_project_index(folder, index.source, items, *features, index.model.folder)
    return Searcher(folder)


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("show me a pizza", ["pizza"]), ("PIZZAS", ["pizza"]), ("thé", ["tea"]), ("Hase", ["hare"]),
        ("개", ["dog"]), ("🇫🇷", ["flag"]), ("🇩🇪", []), ("lodz", ["placed"]),
        ("apple", []),
        ("ottilie", ["second"]), ("sea otters", ["labelled"]), ("IMG_0042", ["named"]),
        ("img_0042.jpg", ["named"]), ("2019/IMG_0043.JPG", ["neighbour"]),
        ("AB-77/x", ["inventory"]), ('"pizza" (slice*', ["pizza"]),
        ("caption: NEAR(", []), ("-", []), ("walrus", ["long"]),
        ("acme hardware 12.50", ["receipt"]), ("12,50", ["receipt"]), ("acme 1304.00", ["dearer"]),
    ],
)  # fmt: skip
def test_the_matches_are_the_items_that_hold_the_words(searcher, query, names):
    found = searcher.search(query, matches=True)
    rows = [searcher.index.catalogue.row(result.id) for result in found]
    assert rows == [list(FIELDS).index(name) for name in names]


@pytest.mark.parametrize("name", ["house", "houses", "hut", "garden", "heart"])
def test_the_item_that_the_words_name_precedes_those_that_mention_them(searcher, name):
    query = {"garden": "house with garden"}.get(name, name)
    assert searcher.search(query)[0].text == FIELDS[name]["captions"][0]


def test_a_result_tells_its_share_of_the_words(searcher):
    shares = {r.text: r.word_match for r in searcher.search("house with a garden", k=100)}
    assert shares["house with garden"] == 1
    assert 0 < shares["houses buildings"] < 0.5, "the rarer word weighs more"
    assert shares.get("un thé vert", 0) == 0


@pytest.mark.parametrize(
    ("query", "name", "reason"),
    [
        ("pizza", "pizza", "caption"),
        ('"setubal"', "abroad", "place"),
        ("hammer", "receipt", "text"),
        ("bakery bolt 3.10", "misread", "text"),
        ("IMG_0042", "named", "name"),
    ],
)
def test_each_kind_of_text_is_its_own_reason(searcher, query, name, reason):
    first = searcher.search(query)[0]
    assert searcher.index.catalogue.row(first.id) == list(FIELDS).index(name)
    assert first.reason == reason


def test_a_long_caption_or_query_adds_no_work(searcher, monkeypatch):
    read = []
    terms = fulltext.terms
    monkeypatch.setattr(fulltext, "terms", lambda text: read.append(len(text)) or terms(text))
    searcher.search("walruses")
    assert 0 < sum(read) < 1000

    looked_up = []
    levels = fulltext._levels
    monkeypatch.setattr(fulltext, "_levels", lambda *given: looked_up.append(1) or levels(*given))
    searcher.search(" ".join(f"w{number}" for number in range(1500)), method="match")
    assert len(looked_up) == fulltext.MAX_WORDS


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("show me a puppy", "Two Puppies, a pup", ["Puppies"]),
        ("lodz 🇫🇷", "Łódź 🇫🇷", ["Łódź", "🇫🇷"]),
        ("12.50", "12 of 50 at RM12,50.", ["RM12,50"]),
        ("黑猫", "一只黑猫和狗", ["黑猫"]),
    ],
)
def test_the_words_that_matched_can_be_highlighted(query, text, marked):
    assert [text[start:end] for start, end in fulltext.matched_spans(query, text)] == marked
