import subprocess
import sys

import numpy as np
import pytest
from gensim.models.ldamodel import LdaModel
from scipy.special import digamma
from sklearn.feature_extraction.text import TfidfVectorizer

from semalign.core.arrays import dense
from semalign.core.errors import InputError
from semalign.encoders.encoder import TextEncoder
from semalign.lab.features.lda import LDA, exp_digamma, infer
from semalign.lab.features.tfidf import TfIdf

THEMES = [
    ["cat", "dog", "paw", "fur", "tail"],
    ["bus", "car", "road", "wheel", "lorry"],
    ["cake", "bread", "oven", "flour", "jam"],
]


@pytest.fixture(scope="module")
def texts():
    random = np.random.default_rng(0)
    return [" ".join(random.choice(THEMES[row % 3], random.integers(3, 30))) for row in range(60)]


@pytest.fixture(scope="module", params=[LDA(topics=3), TfIdf()], ids=["lda", "tfidf"])
def encoder(request, texts):
    return request.param.fit(texts)


def test_a_row_depends_on_its_text_alone(encoder, texts):
    alone = np.vstack([dense(encoder.transform([text]).values) for text in texts])
    np.testing.assert_allclose(dense(encoder.transform(texts * 40).values)[-60:], alone, atol=1e-5)


def test_blank_and_unknown_texts_keep_their_rows(encoder, caplog):
    features = encoder.transform([" \n", "the xylophone", "Buses"])
    assert features.present.tolist() == [False, True, True]
    assert not dense(features.values)[0].any()
    assert np.isfinite(dense(features.euclidean())).all()
    assert "1 of 2 texts have no known word" in caplog.text
    assert encoder.knows("Buses")
    assert not encoder.knows("the xylophone")
    assert encoder.transform([]).values.shape == (0, features.values.shape[1])


def test_a_one_word_plural_finds_its_theme(encoder, texts):
    queries = encoder.transform(["cats", "lorries", "cakes"]).euclidean()
    scores = dense(queries @ encoder.transform(texts).euclidean().T)
    assert (scores.argmax(axis=1) % 3).tolist() == [0, 1, 2]


def test_fitting_again_saves_the_same_bytes(encoder, texts, tmp_path):
    encoder.save(tmp_path / "first.npz")
    type(encoder)(**encoder.get_params()).fit(["", *texts]).save(tmp_path / "second.npz")
    assert (tmp_path / "first.npz").read_bytes() == (tmp_path / "second.npz").read_bytes()
    loaded = TextEncoder.load(tmp_path / "first.npz").transform(texts)
    np.testing.assert_array_equal(dense(loaded.values), dense(encoder.transform(texts).values))


def test_a_saved_encoder_needs_no_heavy_library(encoder, tmp_path):
    encoder.save(tmp_path / "encoder.npz")
    script = (
        "import sys; from semalign.encoders.encoder import TextEncoder;"
        "TextEncoder.load(sys.argv[1]).transform(['cat']); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "encoder.npz"])
    assert not {b"gensim", b"sklearn", b"torch", b"cv2", b"distributed"} & set(loaded.split())


@pytest.mark.parametrize("kind", [LDA, TfIdf])
def test_texts_without_words_cannot_be_fitted(kind):
    with pytest.raises(InputError, match="no words"):
        kind().fit(["", "..."])


def test_the_vocabulary_keeps_the_commonest_words():
    encoder = TfIdf(max_words=2).fit(["the cat dog", "the cat eel eel eel", "the dog cat"])
    assert list(encoder.words_) == ["cat", "dog"]


def test_tfidf_is_scikit_learns(texts):
    ours = TfIdf().fit(texts)
    theirs = TfidfVectorizer(sublinear_tf=True, vocabulary=ours.words_).fit_transform(texts)
    np.testing.assert_allclose(ours.transform(texts).values.toarray(), theirs.toarray(), atol=1e-6)


def test_lda_recovers_planted_topics(texts):
    topics = LDA(topics=3).fit(texts).transform(texts).values.argmax(axis=1).reshape(-1, 3)
    assert sorted(topics[0]) == [0, 1, 2]
    assert (topics == topics[0]).all()


def test_inference_is_gensims():
    random = np.random.default_rng(0)
    bags = [
        [(int(word), int(random.integers(1, 4))) for word in np.unique(random.integers(0, 30, n))]
        for n in range(40)
    ]
    model = LdaModel(bags, 4, alpha=0.9, iterations=500, gamma_threshold=1e-7, random_state=0)
    gamma, statistics = model.inference(bags, collect_sstats=True)
    expected = np.zeros((30, 4), np.float32)
    np.testing.assert_allclose(infer(bags, model.expElogbeta.T, 0.9, 500, expected), gamma, 2e-3)
    np.testing.assert_allclose(expected, statistics.T, atol=5e-3)


def test_exp_digamma_is_scipys():
    x = np.geomspace(0.05, 1e6, 200)
    np.testing.assert_allclose(exp_digamma(x), np.exp(digamma(x)), rtol=2e-4)
