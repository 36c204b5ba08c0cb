"""The vocabulary, and the vectors of it that come with the package."""

import numpy as np

from semalign.encoders.pretrained import DEFAULT_MODEL, pretrained_encoders
from semalign.index import vocabulary


def test_the_shipped_vectors_are_those_of_todays_words_and_default_model():
    words = vocabulary.vocabulary()
    with np.load(vocabulary.SHIPPED_VECTORS) as shipped:
        space, digest = str(shipped["identity"]).split()
        assert len(shipped["vectors"]) == len(set(words)) == len(words)
    assert (space.partition("@")[0], digest) == (DEFAULT_MODEL, vocabulary.vocabulary_digest())


def test_another_model_encodes_its_own(tiny_model):
    _, encoder = pretrained_encoders(str(tiny_model))
    own = vocabulary.word_vectors(encoder, vocabulary.vocabulary())
    assert np.array_equal(vocabulary.vocabulary_vectors(encoder), own)
