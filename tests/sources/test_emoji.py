from itertools import islice

import pytest

from semalign.lab.datasets import emoji
from semalign.media import decoding
from semalign.sources.loading import load_dataset


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("emoji")
    emoji.build_emoji_corpus(folder)
    return load_dataset(folder)


def test_the_corpus_is_complete_and_credited(corpus):
    assert 1200 < len(corpus) < 1400
    assert len(corpus.classes) == 8
    assert (corpus.items["text"] != "").all()
    assert decoding.decode(corpus.image_paths[0]).size == (128, 128)
    assert "OpenMoji" in corpus.credit
    assert "CC BY-SA 4.0" in corpus.credit


def test_nothing_gives_the_class_away(corpus):
    words = set(" ".join(corpus.items["text"]).split())
    assert words.isdisjoint([*" ".join(corpus.classes).lower().split(), "animal", "symbol"])
    characters = {chr(int(code, 16)) for code in corpus.items["id"]}
    assert len(characters.intersection("❤🧡💛💚💙💜")) == 1
    assert characters.isdisjoint("🕐🏁🏻")
    assert len(set(corpus.groups)) == len(corpus)


def test_a_second_build_has_the_same_bytes(corpus, tmp_path, monkeypatch):
    first_rows = list(islice(emoji._rows(), 60))
    monkeypatch.setattr(emoji, "_rows", lambda: first_rows)
    emoji.build_emoji_corpus(tmp_path)
    again = load_dataset(tmp_path)
    assert again.digests == corpus.digests[: len(again)]
    assert again.items.equals(corpus.items[: len(again)])
