"""The terms that the full-text index stores, and the words that a query looks for among them.

A text is stored as it is spelt, less case and accents, and a query tries each word's singular and
plural. A stemmer would make one word of "Julie" and "July", or of "train" and "training".
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias

import regex
from anyascii import anyascii

from semalign.core.tokens import IRREGULAR, POSSESSIVE, UNSPACED, fold
from semalign.sources.tree import PICTURE_SUFFIXES

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a about also an and are as at be been being but by for from had has have he her his in "
        "into is it its me my of on onto or our she so some such than that the their them then "
        "there these they this those to was were which while who with",
    )
)

_FLAG = r"\p{Regional_Indicator}{2}|\U0001f3f4[\U000e0020-\U000e007f]+"
_RUN = regex.compile(
    rf"(?V1)({_FLAG}|\p{{Extended_Pictographic}})|({UNSPACED}+)"
    rf"|([\p{{L}}\p{{N}}][[\p{{L}}\p{{M}}\p{{N}}\xad\u200c\u200d]--{UNSPACED}]*)"
)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_PART = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\d+")
_LATIN = regex.compile(r"\p{Latin}")
_REQUEST = re.compile(
    r"(please )?((can|could) you )?"
    r"((show|find|get|give) (me|us) |(search|look|i'm looking|i am looking|looking) for "
    r"|i (want|need|would like)( to see)? |find |where (is|are) |show (?=(an?|the|all) ))?"
    r"((all |some |any )?(an? |the |my )?"
    r"(photo|photograph|picture|pic|image)s? (of|with|showing) )?",
    re.IGNORECASE,
)
_SUFFIX = re.compile(rf"(?<=\S)({'|'.join(map(re.escape, PICTURE_SUFFIXES))})\b", re.IGNORECASE)
_ENDINGS = (
    (r"(?<=[^s])$", "s"),
    (r"(?<=..[sxzo]|.[cs]h)$", "es"),
    (r"(?<=[^aeiou])y$", "ies"),
    (r"(?<=..[^s])s$", ""),
    (r"(?<=..[sxzo]|.[cs]h)es$", ""),
    (r"(?<=..)ies$", "y"),
)
_UNINFLECTED = STOP_WORDS | {"news"}
_PAIRED_FORMS = {**IRREGULAR, **{singular: plural for plural, singular in IRREGULAR.items()}}


Word: TypeAlias = tuple[str, ...]
"""The terms that stand for a word of a query, its own first."""


def terms(text: str) -> list[str]:
    """What a text can be found by, in its order. No term holds ASCII space or punctuation.

    >>> terms("Łódź: redBus_0042, 黑猫")
    ['lodz', 'redbus', 'red', 'bus', '0042', '黑猫', '黑', '猫']
    """
    found: list[str] = []
    for symbol, unspaced, word in _runs(text):
        if word:
            found += _spellings(word)
        else:
            found += [symbol] if symbol else _pairs(unspaced) + _characters(unspaced)
    return found


def subject(query: str) -> str:
    """A query without the words that only ask, or a file's suffix, which is not stored.

    >>> subject("Show me pictures of a pizza"), subject("show jumping")
    ('a pizza', 'show jumping')
    """
    query = _SUFFIX.sub("", " ".join(query.split()))
    return _REQUEST.sub("", query, count=1) or query


def words(query: str) -> list[Word]:
    """The distinct words of a query. Stop words count only if it has no others.

    >>> [word[0] for word in words("the dog's thé")]
    ['dog', 'thé']
    """
    found: dict[str, Word] = {}
    for symbol, unspaced, word in _runs(query):
        if word:
            found.setdefault(term := _sought(word), _forms(term))
            continue
        # A Chinese character is a word by itself; a syllable of another script seldom is.
        pieces = _pairs(unspaced) + regex.findall(r"\p{Han}", unspaced) or _characters(unspaced)
        found |= {piece: (piece,) for piece in pieces or [symbol]}
    found.pop("", None)
    return [word for term, word in found.items() if term not in STOP_WORDS] or list(found.values())


def _runs(text: str) -> list[tuple[str, str, str]]:
    """Each emoji, run of a script without spaces, or word, in its own place of three."""
    if "'" in text or "’" in text:
        text = POSSESSIVE.sub("", text)
    if text.isascii():
        return [("", "", word) for word in _ASCII_WORD.findall(text)]
    return _RUN.findall(unicodedata.normalize("NFKC", text.replace("™", " ")))


@lru_cache(maxsize=2**16)
def _spellings(word: str) -> tuple[str, ...]:
    """A word's terms: itself, and its parts if it is like "redBus" or "IMG0042"."""
    is_simple = word.isdigit() or (word.isalpha() and word[1:] == word[1:].lower())
    parts = [] if is_simple else [part for part in _PART.findall(word) if len(part) > 1]
    spellings = dict.fromkeys([_plain(word), _sought(word), *map(_plain, parts)])
    return tuple(filter(None, spellings))


def _sought(word: str) -> str:
    """The term that a typed word looks for. "thé" keeps its accent, or it would be "the"."""
    plain = _plain(word)
    return word.casefold() if plain in STOP_WORDS else plain


def _plain(word: str) -> str:
    if word.isascii():
        return word.lower()
    # Letters such as ł and ø are not a base and an accent to Unicode.
    latin = _LATIN.sub(lambda letter: anyascii(letter[0]).lower(), fold(word))
    return regex.sub(r"[\x00-/:-`{-\x7f]", "", latin).replace("ё", "е")


def _characters(run: str) -> list[str]:
    return regex.findall(r"\X", run)


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(_characters(run))]


def _forms(term: str) -> Word:
    """The term, and what its English singular or plural may be. A form need not be a word."""
    if len(term) < 2 or term in _UNINFLECTED or not (term.isascii() and term.isalpha()):
        return (term,)
    others = [_PAIRED_FORMS.get(term, term), *(re.sub(*change, term) for change in _ENDINGS)]
    return tuple(dict.fromkeys([term, *(form for form in others if form not in _UNINFLECTED)]))
