import re

import pytest

from semalign.index.terms import subject, terms, words

ENGLAND = "🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f"
WALES = "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"


def finds(query, text):
    sought = words(subject(query))
    return bool(sought) and all(set(word) & set(terms(text)) for word in sought)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("lodz", "Łódź"), ("cafe", "CAFÉ"), ("café", "cafe\u0301"), ("strasse", "Straße"),
        ("Tromso", "Tromsø"), ("istanbul", "İstanbul"), ("ΟΔΟΣ", "οδός"), ("ёлка", "елка"),
        ("bus", "buses"), ("horse", "horses"), ("puppy", "puppies"), ("movie", "movies"),
        ("child", "children"), ("glass", "glasses"), ("potato", "potatoes"), ("tv", "TVs"),
        ("person", "persons"), ("person", "people"), ("emu", "emus"), ("iphone", "iPhone"),
        ("dog", "dog’s"), ("ｃａｔ", "cat"), ("❤️", "❤"), ("sun\xadset", "sunset"),
    ],
)  # fmt: skip
def test_spellings_find_each_other(one, other):
    assert finds(one, other)
    assert finds(other, one)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("thé", "un thé vert"), ("the", "un thé vert"), ("Hase", "ein Hase"),
        ("개", "개가 달린다"), ("고양이", "고양이가 잔다"),
        ("猫", "一只黑猫"), ("ねこ", "くろねこです"),
        ("แมว", "แมวดำ"), ("🇫🇷", "Paris🇩🇪🇫🇷"), (WALES, f"rugby {WALES}"), ("👍", "👍🏽"),
        ("IMG_0042", "IMG_0042.jpg"), ("0042", "IMG0042.JPG"), ("red bus", "redBus.png"),
        ("show me a pizza", "pizza"), ("photos of my dog", "dog"), ("The Who", "the who, live"),
    ],
)  # fmt: skip
def test_a_query_finds(query, text):
    assert finds(query, text)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("thé", "the dog"), ("Hase", "it has ears"), ("thé vert", "the vert"), ("Julie", "July"),
        ("train", "training"), ("new", "news"), ("🇫🇷", "🇷🇫 fr"), (WALES, ENGLAND),
        ("dog show", "dog"), ("picture frame", "frame"), ("?!", "what?!"),
    ],
)  # fmt: skip
def test_a_query_does_not_find(query, text):
    assert not finds(query, text)


def test_no_term_is_empty_or_holds_ascii_punctuation():
    found = terms(" ".join(map(chr, range(0x3400))))
    assert len(found) > 5000
    assert all(term and not re.search(r"[\x00-/:-`{-\x7f]", term) for term in found)
