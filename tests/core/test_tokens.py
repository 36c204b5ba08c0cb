import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semalign.core.tokens import tokenise

PLURALS = (
    "cat:cats bus:buses horse:horses glass:glasses box:boxes church:churches puppy:puppies "
    "movie:movies tomato:tomatoes shoe:shoes knife:knives woman:women person:people toy:toys "
    "taxi:taxis house:houses mouse:mice lens:lenses tie:ties cactus:cactuses tv:tvs gas:gases "
    "axe:axes canvas:canvases iris:irises ski:skis eye:eyes"
)


@pytest.mark.parametrize("pair", PLURALS.split())
def test_a_plural_matches_its_singular(pair):
    singular, plural = tokenise(pair)
    assert singular == plural


def test_different_words_stay_apart():
    words = "plan plane car care news new bus busy to toe is i as a rose ross tense ten his hi"
    assert len(set(tokenise(words))) == len(words.split())


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("A dog's red_ball, 42!", ["a", "dog", "red", "ball", "42"]),
        ("Чёрный КОТ", ["чёрный", "кот"]),
        ("काली बिल्ली", ["काली", "बिल्ली"]),
        ("黑猫。iPhone手机", ["黑猫", "黑", "猫", "iphone", "手机", "手", "机"]),
        ("コーヒー", ["コー", "ーヒ", "ヒー"]),
        ("red❤️", ["red", "❤"]),
        ("Acme™ logo", ["acme", "logo"]),
        (" \t—…", []),
    ],
)
def test_tokens(text, tokens):
    assert tokenise(text) == tokens


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Café", "cafe"),
        (unicodedata.normalize("NFD", "naïve 고양이"), "naive 고양이"),
        ("Straße", "STRASSE"),
        ("İstanbul", "istanbul"),
        ("ＣＡＴ ﬁsh", "cat fish"),
        ("photo\u00adgraph", "photograph"),
        ("dog’s", "dog"),
        ("قِطَّة", "قطة"),
        ("γάτος", "ΓΑΤΟΣ"),
    ],
)
def test_spellings_of_one_word_match(written, typed):
    assert tokenise(written) == tokenise(typed)


@pytest.mark.parametrize(
    ("word", "sentence"),
    [
        ("猫", "一只黑猫在睡觉"),
        ("แมว", "แมวดำนอนหลับ"),
        ("고양이", "고양이가 잔다"),
        ("ねこ", "くろいねこです"),
    ],
)
def test_a_word_is_found_without_spaces_around_it(word, sentence):
    assert set() < set(tokenise(word)) < set(tokenise(sentence))


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.characters(codec="ascii")))
def test_the_ascii_shortcut_changes_nothing(text):
    assert tokenise(text + " 猫") == [*tokenise(text), "猫"]
