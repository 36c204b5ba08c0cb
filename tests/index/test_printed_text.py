"""Which pictures an update reads. Here red ones look like writing, and reading is a stand-in."""

import shutil

import numpy as np
import pytest
import tiny

from semalign import Searcher
from semalign.core.errors import InputError
from semalign.core.features import Features
from semalign.core.parts import Parts
from semalign.encoders.pretrained import pretrained_encoders
from semalign.index import printed_text
from semalign.index.encoders import Encoders
from semalign.index.index import Index
from semalign.index.update import update_index
from semalign.sources.items import Item


@pytest.fixture
def read_pictures(monkeypatch, tmp_path):
    """The pictures that were read so far. The nth holds "Invoice n.50"."""
    pictures = []

    def read(picture):
        pictures.append(picture)
        return f"Invoice {len(pictures)}.50"

    monkeypatch.setenv("SEMALIGN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SEMALIGN_WORKERS", "1")
    monkeypatch.setattr(printed_text, "printed_text", read)
    monkeypatch.setattr(printed_text, "WRITING", ("red",))
    monkeypatch.setattr(printed_text, "OTHER_SUBJECTS", ("green", "blue", "yellow"))
    return pictures


@pytest.fixture
def update(tmp_path, tiny_model):
    """Indexes twelve pictures, the first three of them red, and gives those that have text."""
    tiny.draw_collection(tmp_path / "photos", 12)

    def run(name="index", **options):
        update_index(tmp_path / "photos", tmp_path / name, encoder=str(tiny_model), **options)
        fields = Index.open(tmp_path / name).catalogue.field("id", "printed")
        return {name: printed for name, printed in fields if printed}

    return run


def test_only_pictures_that_suggest_text_are_read_and_only_once(update, read_pictures, tmp_path):
    texts = update()
    assert texts == {f"00{n}.png": f"Invoice {n + 1}.50" for n in range(3)}
    assert update() == update("another index") == texts
    assert len(read_pictures) == 3
    [best] = Searcher(tmp_path / "index").search("invoice 2.50", k=1)
    assert (best.id, best.reason) == ("001.png", "text")


def test_one_region_like_writing_is_enough(tiny_model, read_pictures):
    encoders = Encoders(*pretrained_encoders(str(tiny_model)))
    red, blue = encoders.text.transform(["red", "blue"]).values
    parts = [Parts.of(np.array([blue, blue])), Parts.none(), Parts.of(np.array([blue, red]))]
    images = encoders.image.features(np.array([blue] * 3))
    items = [Item(id=name) for name in "abc"]
    index = Index.of(
        items, images, Features.blank(np.zeros(3, bool)), encoders, Parts.joined(parts)
    )
    assert printed_text.suggests_text(index, np.arange(3)).tolist() == [False, False, True]


def test_text_that_was_left_unread_is_read_later(update, read_pictures):
    assert update(read_text=False) == {}
    assert read_pictures == []
    assert len(update()) == 3


def test_an_interrupted_run_keeps_what_it_read(update, read_pictures, tmp_path):
    def interrupt(phase, done, total):
        if phase == "reading text":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        update(on_progress=interrupt)
    assert len(Index.open(tmp_path / "index")) == 12
    texts = update()
    assert len(texts) == 3
    assert texts["000.png"] == "Invoice 1.50"


def test_a_disk_that_is_unplugged_midway_is_read_when_it_returns(
    update, read_pictures, tmp_path, monkeypatch
):
    suggests_text = printed_text.suggests_text

    def unplug(*arguments):
        shutil.move(tmp_path / "photos", tmp_path / "away")
        return suggests_text(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(printed_text, "suggests_text", unplug)
        with pytest.raises(InputError, match="went offline"):
            update()
    shutil.move(tmp_path / "away", tmp_path / "photos")
    assert len(update()) == 3


def test_no_drawn_shape_looks_like_writing(update, monkeypatch):
    monkeypatch.setattr(printed_text, "printed_text", None)
    assert update() == {}
