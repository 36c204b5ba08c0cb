"""Texts as weighted word counts."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from semalign.core.arrays import Array, Matrix, blocks
from semalign.core.features import Features
from semalign.core.progress import progress
from semalign.encoders.encoder import given_texts
from semalign.lab.features.vocabulary import WordCounter, warn_of_unknown_texts

BLOCK = 1000


class TfIdf(WordCounter):
    """Rows of (1 + log count) × (1 + log((1 + texts) / (1 + texts with the word))), of length one.

    These are the rows of scikit-learn's `TfidfVectorizer`, whose import alone would add 1.5 s to
    every search, ten times the work on all of Pascal.

    Args:
        max_words: The size of the vocabulary, at most. The commonest words are kept.
    """

    def fit(self, texts: Sequence[str]) -> Self:
        """Learn the vocabulary and each word's inverse document frequency."""
        _, given = given_texts(texts)
        text_counts = np.array(self._learn_words(progress(given, "vocabulary")))
        self.weights_: Array = 1 + np.log((1 + len(given)) / (1 + text_counts))
        return self

    def transform(self, texts: Sequence[str]) -> Features:
        """A sparse row for each text. Words outside the vocabulary are ignored."""
        from scipy.sparse import vstack

        present, given = given_texts(texts)
        row_blocks = progress(list(blocks(len(texts), BLOCK)), "TF-IDF")
        values = vstack([self._weigh(texts[rows]) for rows in row_blocks], format="csr")
        warn_of_unknown_texts(given, np.diff(values.indptr)[present] == 0)
        return Features(values, "sparse", present)

    def _weigh(self, texts: Sequence[str]) -> Matrix:
        from scipy.sparse import csr_array

        entries = [(row, *pair) for row, text in enumerate(texts) for pair in self._bag(text)]
        rows, words, counts = np.array(entries, np.int32).reshape(-1, 3).T
        weights = (1 + np.log(counts)) * self.weights_[words]
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        return csr_array((weights, (rows, words)), (len(texts), len(self.words_)), np.float32)
