"""Texts as shares of topics."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, blocks, sample_rows, shares
from semalign.core.estimator import Count, Positive, Seed
from semalign.core.features import Features
from semalign.core.progress import progress
from semalign.encoders.encoder import given_texts
from semalign.lab.features.vocabulary import Bag, WordCounter, warn_of_unknown_texts

BLOCK = 2000
FIT_STEPS = 15
TRANSFORM_STEPS = 30
BATCH_CELLS = 200_000  # Texts × words × topics that stay in the processor's cache.
TINY = np.float32(1e-30)


class LDA(WordCounter):
    """Latent Dirichlet allocation (Blei, Ng and Jordan 2003), fitted by gensim.

    Args:
        topics: The number of topics.
        alpha: The prior on a text's topics. Short texts need a large one.
        eta: The prior on a topic's words.
        passes: How often each training text is visited.
        max_texts: Topics are learned from a random sample of at most this many texts.
        max_words: The size of the vocabulary, at most. The commonest words are kept.
    """

    topics: Annotated[int, Field(ge=2)] = 100
    alpha: Positive = 0.5
    eta: Positive = 0.1
    passes: Count = 20
    max_texts: Count = 10_000
    seed: Seed = 0

    def fit(self, texts: Sequence[str]) -> Self:
        """Learn the vocabulary and the topics by online variational Bayes."""
        _, given = given_texts(texts)
        chosen = [given[row] for row in sample_rows(len(given), self.max_texts, self.seed)]
        self._learn_words(chosen)
        self.word_topics_ = self._learn_topics([self._bag(text) for text in chosen])
        return self

    def transform(self, texts: Sequence[str]) -> Features:
        """Each text's posterior mean of the topics' shares."""
        present, given = given_texts(texts)
        values = np.zeros((len(texts), self.topics), np.float32)
        unknown = np.zeros(len(texts), bool)
        for rows in progress(list(blocks(len(texts), BLOCK)), "topic shares"):
            bags = [self._bag(text) for text in texts[rows]]
            values[rows] = shares(infer(bags, self.word_topics_, self.alpha, TRANSFORM_STEPS))
            unknown[rows] = [not bag for bag in bags]
        values[~present] = 0
        warn_of_unknown_texts(given, unknown[present])
        return Features(values, "histogram", present)

    def _learn_topics(self, bags: list[Bag]) -> Array:
        """(words, topics): exp E[log p(word | topic)], which is all that inference needs."""
        from gensim.models.ldamodel import LdaModel

        model = LdaModel(
            num_topics=self.topics,
            id2word=dict(enumerate(self.words_)),
            alpha=self.alpha,
            eta=self.eta,
            passes=self.passes,
            chunksize=BLOCK,
            eval_every=0,
            random_state=self.seed,
        )

        def inference(chunk: list[Bag], collect_sstats: bool) -> tuple[Array, Any]:
            word_topics = np.ascontiguousarray(model.expElogbeta.T)
            counts = np.zeros_like(word_topics)
            return infer(chunk, word_topics, self.alpha, FIT_STEPS, counts), counts.T

        # gensim's own E-step takes one text at a time from a random start. It is three times as
        # slow on Pascal, and would differ from the one in `transform`.
        model.inference = inference
        model.update(bags)
        return np.ascontiguousarray(model.expElogbeta.T)


def infer(
    bags: Sequence[Bag], word_topics: Array, alpha: float, steps: int, expected: Array | None = None
) -> Array:
    """(texts, topics): the parameters γ of each text's posterior over topics.

    This is variational inference (Hoffman, Blei and Bach 2010), for many texts at a time. Every
    text starts from equal shares and takes the same number of steps, so its result depends on
    nothing else. With θ = exp ψ(γ) and β = `word_topics`, a step over the word counts n is

        γ_k = α + θ_k Σ_w n_w β_wk / (θ · β_w).

    Each word's expected count in each topic is added to `expected`, if given.
    """
    gamma = np.ones((len(bags), word_topics.shape[1]), np.float32)
    for rows, words, counts in _batches(bags, BATCH_CELLS // word_topics.shape[1]):
        beta = word_topics[words]  # (texts, words, topics)
        batch = gamma[rows, None]
        for _ in range(steps):
            theta = exp_digamma(batch)
            ratios = counts / (theta @ beta.mT + TINY)
            batch = alpha + theta * (ratios @ beta)
        gamma[rows] = batch[:, 0]
        if expected is not None:
            for text_words, text_counts in zip(words, ratios.mT * theta * beta, strict=True):
                expected[text_words] += text_counts
    return gamma


def exp_digamma(x: Array) -> Array:
    """exp ψ(x) to five digits, several times faster than through SciPy."""
    # ψ(x) = ψ(x + 2) - 1/x - 1/(x + 1), and exp ψ(y + ½) ≈ y + 1/(24 y) - 37/(5760 y³).
    y = x + 1.5
    return (y + y / (24 * y * y + 3.7)) * np.exp(-1 / x - 1 / (x + 1))


def _batches(bags: Sequence[Bag], size: int) -> Iterator[tuple[list[int], Array, Array]]:
    """Texts of like length, padded with counts of zero to about `size` words in all."""
    order = sorted(range(len(bags)), key=lambda row: -len(bags[row]))
    start = 0
    while start < len(order):
        width = max(len(bags[order[start]]), 1)
        rows = order[start : start + max(size // width, 1)]
        # Padding comes first, so that a real word 0 is the one that an indexed sum keeps.
        padded = np.array([[(0, 0)] * (width - len(bags[row])) + bags[row] for row in rows])
        words = padded[:, :, 0]
        counts = padded[:, None, :, 1].astype(np.float32)
        yield rows, words, counts
        start += len(rows)
