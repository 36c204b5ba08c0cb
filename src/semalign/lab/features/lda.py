"""Texts as shares of topics."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from semalign.core.arrays import Array, blocks, sample_rows, shares
from semalign.core.estimator import Count, Positive, Seed
from semalign.core.features import Features
from semalign.core.progress import progress
from semalign.encoders.encoder import given_texts
from semalign.lab.features.topic_inference import infer
from semalign.lab.features.vocabulary import Bag, WordCounter, warn_of_unknown_texts

BLOCK = 2000
FIT_STEPS = 15
TRANSFORM_STEPS = 30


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
