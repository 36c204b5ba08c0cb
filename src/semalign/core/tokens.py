"""The tokeniser: splitting text into words, in any script.

Saved vocabularies hold these tokens, so a change here changes what old models understand.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

import regex

# Korean has spaces, but its particles join the word before them.
_UNSPACED = (
    r"[[\p{L}\p{M}]&&[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
)
_UNSPACED_RUN = regex.compile(rf"(?V1){_UNSPACED}+")
_FLAG = r"\p{Regional_Indicator}{2}|\U0001f3f4[\U000e0020-\U000e007f]+"
_RUN = regex.compile(
    rf"(?V1){_FLAG}|\p{{Extended_Pictographic}}|{_UNSPACED}+"
    rf"|[\p{{L}}\p{{N}}][[\p{{L}}\p{{M}}\p{{N}}\xad\u200c\u200d\u2060\ufeff]--{_UNSPACED}]*"
)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_POSSESSIVE = regex.compile(r"(?<=\w)['’][sS]\b")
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


def split_words(text: str) -> list[str]:
    """A text's words and emoji, as they are spelt.

    A script without spaces gives character bigrams, and each Chinese character alone as well.

    >>> split_words("Zoë's 2 cats; 黑猫")
    ['Zoë', '2', 'cats', '黑猫', '黑', '猫']
    """
    if "'" in text or "’" in text:
        text = _POSSESSIVE.sub("", text)
    if text.isascii():
        return _ASCII_WORD.findall(text)
    words: list[str] = []
    for run in _RUN.findall(unicodedata.normalize("NFKC", text.replace("™", " "))):
        words += _bigrams(run) if is_unspaced(run) else [run]
    return words


def is_unspaced(word: str) -> bool:
    """Whether it is in a script that does not part its words by spaces."""
    return bool(_UNSPACED_RUN.fullmatch(word))


def tokenise(text: str) -> list[str]:
    """Words without case, accents or English plural endings, as LDA and TF-IDF count them.

    >>> tokenise("Two Cafés, 3 buses")
    ['two', 'cafe', '3', 'bus']
    """
    return list(filter(None, map(_stem, split_words(text))))


def fold(text: str) -> str:
    """The text without case, and without the marks that people leave out when they type."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", _OPTIONAL.sub("", decomposed))


def _bigrams(run: str) -> list[str]:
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
    word = fold(word)
    word = IRREGULAR.get(word, word)
    if len(word) > 3 and not word.endswith(("ss", "us", "is")) and word not in IRREGULAR:
        word = word.removesuffix("s")
    if len(word) > 3 and word.endswith("ie"):
        return word[:-2] + "y"
    if len(word) > 3 and word.endswith(("se", "xe", "ze", "che", "she", "oe")):
        return word[:-1]
    return word
