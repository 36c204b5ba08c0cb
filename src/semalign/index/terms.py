"""The terms that the full-text index stores, and the words that a query looks for among them.

A text is stored as it is spelt, less case and accents, and a query tries each word's singular and
plural. A stemmer would make one word of "Julie" and "July", or of "train" and "training".
"""

import re
from functools import lru_cache
from typing import TypeAlias

import regex
from anyascii import anyascii

from semalign.core.tokens import IRREGULAR, fold, is_unspaced, split_words
from semalign.media.formats import MEDIA_SUFFIXES

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a about also an and are as at be been being but by for from had has have he her his in "
        "into is it its me my of on onto or our she so some such than that the their them then "
        "there these they this those to was were which while who with",
    )
)

_AMOUNT = re.compile(r"(?<![\d.,])(\d{1,3}(?:[.,]\d{3})+|\d+)[.,](\d\d)(?![.,]?\d)")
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
_SUFFIXES = "|".join(map(re.escape, sorted(MEDIA_SUFFIXES)))
_SUFFIX = re.compile(rf"(?<=\S)({_SUFFIXES})\b", re.IGNORECASE)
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
    """What a text can be found by: its words in their order, and then its amounts.

    No term holds ASCII space or punctuation, but for the point in an amount.

    >>> terms("Łódź: redBus_0042, 黑猫"), terms("RM1,234.50")[-1]
    (['lodz', 'redbus', 'red', 'bus', '0042', '黑猫', '黑', '猫'], '1234.50')
    """
    return [term for word in split_words(text) for term in _spellings(word)] + _amounts(text)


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
    sought = [_sought(word) for word in split_words(_AMOUNT.sub(" ", query))] + _amounts(query)
    found = {term: _forms(term) for term in sought if term}
    return [word for term, word in found.items() if term not in STOP_WORDS] or list(found.values())


def _amounts(text: str) -> list[str]:
    """Each number with two decimals, in one spelling: "12,50" and "12.50" are the same."""
    return [f"{re.sub('[.,]', '', whole)}.{cents}" for whole, cents in _AMOUNT.findall(text)]


@lru_cache(maxsize=2**16)
def _spellings(word: str) -> tuple[str, ...]:
    """A word's terms: itself, and its parts if it is like "redBus" or "IMG0042".

    A bigram's characters are terms too, since a query may be a single one.
    """
    if is_unspaced(word):
        syllables = [one for one in regex.findall(r"\X", word) if not regex.match(r"\p{Han}", one)]
        return tuple(dict.fromkeys([word, *syllables]))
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
    if is_unspaced(word) or not word[0].isalnum():  # Folding would spoil a flag's emoji.
        return word
    # Letters such as ł and ø are not a base and an accent to Unicode.
    latin = _LATIN.sub(lambda letter: anyascii(letter[0]).lower(), fold(word))
    return regex.sub(r"[\x00-/:-`{-\x7f]", "", latin).replace("ё", "е")


def _forms(term: str) -> Word:
    """The term, and what its English singular or plural may be. A form need not be a word."""
    if len(term) < 2 or term in _UNINFLECTED or not (term.isascii() and term.isalpha()):
        return (term,)
    others = [_PAIRED_FORMS.get(term, term), *(re.sub(*change, term) for change in _ENDINGS)]
    return tuple(dict.fromkeys([term, *(form for form in others if form not in _UNINFLECTED)]))
