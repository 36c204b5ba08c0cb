import numpy as np
import pytest
from search.patterns import catalogue_of

from semalign.search.gallery import word_match
from semalign.sources.items import Item


def shares(texts, query):
    items = [Item(str(row), captions=(text,) if text else ()) for row, text in enumerate(texts)]
    return word_match(catalogue_of(items), query)


def test_word_match_is_the_weighted_share_of_the_query():
    found = shares(["red bus", "", "red red car", "blue car", "red"], "The red buses of Leeds")
    red, bus, leeds = (np.log(1 + (4 - n + 0.5) / (n + 0.5)) for n in (3, 1, 0))
    assert found == pytest.approx(np.array([red + bus, 0, red, 0, red]) / (red + bus + leeds))


def test_words_match_in_unusual_texts():
    assert shares(["白狗在跑", "一只黑猫在睡觉"], "黑猫").tolist() == [0, 1]
    assert shares(["a band", "The Who"], "the who").tolist() == [0, 1]
    assert shares(["", ""], "cat").tolist() == [0, 0]
