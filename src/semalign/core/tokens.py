"""Splitting text into words, in any script.

Saved vocabularies hold these tokens, so a change here changes what old models understand.
"""

import unicodedata
from functools import lru_cache
from itertools import pairwise

import regex

# Korean has spaces, but its particles join the word before them.
UNSPACED = (
    r"[[\p{L}\p{M}]&&[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
)
_RUN = regex.compile(
    rf"(?V1)({UNSPACED}+)|([[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]+|\p{{Extended_Pictographic}})"
)
_ASCII_WORD = regex.compile(r"[a-z0-9]+")
POSSESSIVE = regex.compile(r"(?<=\w)['’]s\b")
# What people leave out when they type: accents, vowel points and invisible characters.
_OPTIONAL = regex.compile(
    r"(?V1)(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{Mn}+|\u0640"
    r"|[\p{Default_Ignorable_Code_Point}--\u200b]"
)
IRREGULAR = {
    "atlas": "atlas", "canvas": "canvas", "tvs": "tv",
    "calves": "calf", "children": "child", "feet": "foot", "geese": "goose", "halves": "half",
    "knives": "knife", "leaves": "leaf", "lenses": "lens", "lens": "lens", "loaves": "loaf",
    "men": "man", "menus": "menu", "mice": "mouse", "news": "news", "people": "person",
    "scarves": "scarf", "shelves": "shelf", "skis": "ski", "taxis": "taxi", "teeth": "tooth",
    "wives": "wife", "wolves": "wolf", "women": "woman",
}  # fmt: skip


def tokenise(text: str) -> list[str]:
    """Words without case, accents or English plural endings.

    Scripts without spaces give pairs of characters, and each Chinese character alone as well.

    >>> tokenise("Two Cafés, 3 buses; 黑猫")
    ['two', 'cafe', '3', 'bus', '黑猫', '黑', '猫']
    """
    if text.isascii():
        return list(map(_stem, _ASCII_WORD.findall(POSSESSIVE.sub("", text.lower()))))
    tokens = []
    for unspaced, word in _RUN.findall(POSSESSIVE.sub("", fold(text))):
        tokens += _pieces(unspaced) if unspaced else [_stem(word)]
    return tokens


def fold(text: str) -> str:
    """The text without case, and without the marks that people leave out when they type."""
    decomposed = unicodedata.normalize("NFKD", text.replace("™", " ")).casefold()
    return unicodedata.normalize("NFC", _OPTIONAL.sub("", decomposed))


def _pieces(run: str) -> list[str]:
    characters = regex.findall(r"\X", run)
    if len(characters) == 1:
        return characters
    pairs = [first + second for first, second in pairwise(characters)]
    return pairs + regex.findall(r"\p{Han}", run)


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    """One form for an English noun and its plural. It need not be a word.

    Spelling cannot tell "buses" from "horses", or "puppies" from "movies", so the singulars
    lose their endings too.
    """
    word = IRREGULAR.get(word, word)
    if len(word) > 3 and not word.endswith(("ss", "us", "is")) and word not in IRREGULAR:
        word = word.removesuffix("s")
    if len(word) > 3 and word.endswith("ie"):
        return word[:-2] + "y"
    if len(word) > 3 and word.endswith(("se", "xe", "ze", "che", "she", "oe")):
        return word[:-1]
    return word
