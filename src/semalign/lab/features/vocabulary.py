"""The base of the text encoders that count words."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from semalign.core.arrays import Array
from semalign.core.errors import InputError
from semalign.core.estimator import Count
from semalign.core.tokens import tokenise
from semalign.encoders.encoder import TextEncoder

Bag: TypeAlias = list[tuple[int, int]]
"""A text as (word number, count) pairs in order of number, which is gensim's form."""

STOP_WORDS = frozenset(
    tokenise(
        "a about also an and are as at be been being but by for from had has have he her his in "
        "into is it its of on onto or she so some such than that the their them then there these "
        "they this those to was were which while who with"
    )
)


class WordCounter(TextEncoder):
    """An encoder with a vocabulary, `words_`, which maps each token to its number."""

    max_words: Count = 50_000

    def knows(self, text: str) -> bool:
        """Whether the text holds a word of the vocabulary."""
        return any(token in self.words_ for token in tokenise(text))

    def _learn_words(self, texts: Iterable[str]) -> list[int]:
        """Keep the words that most texts use, and return how many texts use each."""
        text_counts: Counter[str] = Counter()
        for text in texts:
            text_counts.update(set(tokenise(text)) - STOP_WORDS)
        if not text_counts:
            raise InputError("the training texts hold no words: check the source's text column")
        kept = sorted(text_counts, key=lambda word: (-text_counts[word], word))[: self.max_words]
        self.words_ = {word: number for number, word in enumerate(kept)}
        return [text_counts[word] for word in kept]

    def _bag(self, text: str) -> Bag:
        counts = Counter(map(self.words_.get, tokenise(text)))
        return sorted((word, count) for word, count in counts.items() if word is not None)


def warn_of_unknown_texts(texts: Sequence[str], unknown: Array) -> None:
    """Log how many texts the mask `unknown` marks as having no word of the vocabulary."""
    if unknown.any():
        logging.getLogger(__name__).warning(
            "%d of %d texts have no known word, so their features say nothing; the first is %.60r",
            unknown.sum(),
            len(texts),
            texts[int(unknown.argmax())],
        )
