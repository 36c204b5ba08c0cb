"""The oracle of the compact search is a product with all the vectors."""

import numpy as np
import pytest

from semalign.core.arrays import unit_rows
from semalign.core.features import Features
from semalign.core.parts import Parts
from semalign.index import vector_table, vectors
from semalign.index.encoders import Encoders
from semalign.index.header import Header
from semalign.index.index import Index
from semalign.index.writer import Writer
from semalign.sources.items import Item

RANDOM = np.random.default_rng(0)
VALUES = unit_rows(RANDOM.normal(size=(6000, 64)) + 2).astype(np.float32)
PRESENT = RANDOM.random(6000) < 0.9
DIRECTIONS = RANDOM.normal(size=(5, 64)).astype(np.float32)


def parts_of(row):
    """From none to three."""
    return VALUES[row // 2 :][: row % 4]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """Two segments with codes and one without, whose rows are interleaved."""
    items = [Item(str(row)) for row in range(len(VALUES))]
    folder = tmp_path_factory.mktemp("index")
    encoders = Encoders()
    encoders.rival_directions = DIRECTIONS
    writer = Writer(folder, items, encoders)
    features = Features(VALUES, "signed", np.ones_like(PRESENT), "space").keeping(PRESENT)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vector_table, "CODED_FROM", 1000)
        for rows in np.split(RANDOM.permutation(len(VALUES)), [4200, 5800]):
            parts = Parts.joined([Parts.of(parts_of(row)) for row in rows])
            writer.add(rows, features[rows], Features.blank(np.zeros(len(rows), bool)), parts)
    header, segments = writer.commit(Header())
    index = Index.over(segments, encoders, folder, header)
    coded = [segment.images.codes is not None for segment in segments.tables]
    assert coded == [True, True, False]
    return index


def test_rows_come_back_in_the_order_asked_for(index):
    rows = RANDOM.choice(len(VALUES), 300)
    features = index.images.features(rows)
    np.testing.assert_array_equal(features.values, VALUES[rows] * PRESENT[rows, None])
    np.testing.assert_array_equal(features.present, PRESENT[rows])
    assert [item.id for item in index.catalogue.items(rows)] == list(map(str, rows))


@pytest.mark.parametrize("is_vocabulary_new", [False, True])
def test_parts_and_rivals_come_back_in_the_order_asked_for(index, monkeypatch, is_vocabulary_new):
    monkeypatch.setattr(index.images, "has_rivals", not is_vocabulary_new)
    rows = RANDOM.choice(np.flatnonzero(PRESENT), 300)
    parts, rivals = index.images.parts_with_rivals(rows)
    expected = np.vstack([parts_of(row) for row in rows])
    np.testing.assert_array_equal(parts.counts, rows % 4)
    np.testing.assert_allclose(parts.vectors(), expected, atol=0.002)
    np.testing.assert_allclose(rivals.parts, (expected @ DIRECTIONS.T).max(axis=1), atol=0.03)
    np.testing.assert_allclose(rivals.whole, (VALUES[rows] @ DIRECTIONS.T).max(axis=1), atol=1e-5)


@pytest.mark.parametrize("share", [1, 0.5, 0.04])
def test_a_shortlist_holds_the_exact_best_and_only_allowed_rows(index, monkeypatch, share):
    monkeypatch.setattr(vectors, "EXACT_ROWS", 0)
    random, found = np.random.default_rng(1), []
    allowed = random.random(len(VALUES)) < share
    for direction in random.normal(size=(50, 64)):
        rows = index.images.shortlist(direction, 150, allowed)
        best = np.argsort(np.where(allowed & PRESENT, -VALUES @ direction, np.inf))[:10]
        assert len(rows) == 150
        assert (allowed & PRESENT)[rows].all()
        found.append(np.isin(best, rows))
    assert np.mean(found) >= 0.99


def test_a_small_collection_is_searched_whole(index):
    assert len(index.images.shortlist(VALUES[0], 10)) == PRESENT.sum()
